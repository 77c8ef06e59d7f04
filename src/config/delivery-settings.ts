import * as z from 'zod';
import { repositoryName } from '../git/clone.ts';
import { among } from './folders.ts';
import { type VerifySettings, verifySettings } from './verify-settings.ts';

/** What git refuses in the name of a branch. */
const NOT_A_BRANCH = /^[-/]|(^|\/)\.|\.\.|\/\/|@\{|[./]$|\.lock(\/|$)|[\s~^:?*[\\\p{Cc}]/u;

const text = z.string().trim().min(1);
const login = text.transform((name) => name.replace(/^@/, ''));

const repoSettings = z.lazy(() =>
  z.strictObject({
    poll: z.boolean().default(true),
    label: text.regex(/^[^,]*$/, 'GitHub cannot search for a label with a comma').default('agent'),
    owner: login.optional(),
    includeCollaborators: z.array(login).default([]),
    base: text.refine((name) => !NOT_A_BRANCH.test(name), "Give a branch's name").optional(),
    branchPrefix: z
      .string()
      .trim()
      .refine((prefix) => !NOT_A_BRANCH.test(`${prefix}x`), "Give the start of a branch's name, such as belay/")
      .default('belay/'),
    reviewers: z.array(login).default([]),
    leaveOut: z.array(text.regex(/[^./]/, 'Give a path or a glob, such as docs/theme')).default([]),
    maxFollowUps: z.int().min(0).default(3),
    verify: z.union([text, z.array(text), verifySettings]).optional(),
  }),
);

/** The config's keys that concern pull requests and the daemon. */
export const deliverySettings = z.lazy(() =>
  z.strictObject({
    repos: z.record(z.string(), repoSettings).optional(),
    daemon: z
      .lazy(() =>
        z
          .strictObject({
            concurrency: z.int().positive(),
            pollSeconds: z.number().positive().max(86_400),
            maxDailyCost: z.number().positive(),
          })
          .partial(),
      )
      .optional(),
  }),
);

export interface Repo extends Omit<z.infer<typeof repoSettings>, 'verify'> {
  /** `owner/name` */
  name: string;
  owner: string;
  verify: VerifySettings | undefined;
}

type RepoConfig = z.infer<typeof deliverySettings> & Partial<Pick<Repo, 'verify'>>;

/** A repository's settings. One that the config does not list has the defaults. */
export function repoIn({ repos = {}, verify: usual }: RepoConfig, typed: string): Repo {
  const name = repositoryName(typed);
  const listed = Object.keys(repos);
  const { verify = {}, ...settings } = repos[among(listed, name) ?? typed] ?? repoSettings.parse({});
  const own = typeof verify === 'string' || Array.isArray(verify) ? { commands: [verify].flat() } : verify;
  return { ...settings, name, owner: settings.owner ?? name.replace(/\/.*/, ''), verify: { ...usual, ...own } };
}

/** Whether someone's words may enter a prompt. */
export const trusts = ({ owner, includeCollaborators }: Repo, user: { login: string } | null | undefined): boolean =>
  among([owner, ...includeCollaborators], user?.login ?? '') !== undefined;
