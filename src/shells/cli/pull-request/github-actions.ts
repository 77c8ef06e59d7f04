// `belay verify --github`: a receipt as a job of GitHub Actions shows it.
import { randomUUID } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
import * as z from 'zod';
import type { Host } from '../../../config/host.ts';
import { clip, oneLine } from '../../../core/clip.ts';
import { UsageError, UserError } from '../../../core/errors.ts';
import { read } from '../../../git/files.ts';
import { placeOf } from '../../../git/place.ts';
import { commitOf } from '../../../git/revision.ts';
import { type GitHub, openGitHub } from '../../../services/github/client.ts';
import {
  acceptedBy,
  hasLabel,
  isStillHead,
  type PullRequestEvent,
  putReceipt,
  removeLabel,
} from '../../../services/github/receipt-comment.ts';
import { stdout } from '../../../stdio/screen.ts';
import { type Annotation, annotationsOf } from '../../../verify/annotations.ts';
import { receiptAsMarkdown } from '../../../verify/markdown.ts';
import type { Concern } from '../../../verify/policy.ts';
import type { Receipt } from '../../../verify/receipt.ts';

const USUAL_LABEL = 'tests-accepted';
/** GitHub shows no more of one level in a step. */
const MOST_ANNOTATIONS = 10;
const MOST_IN_ANNOTATION = 2000;

const named = z.object({ name: z.string() });
const eventSchema = z.object({
  action: z.string().optional(),
  label: named.optional(),
  sender: z.object({ login: z.string() }).optional(),
  pull_request: z.object({ number: z.int(), head: z.object({ sha: z.string() }), labels: z.array(named).default([]) }),
});

export interface Job {
  /** The receipt, with a maintainer's acceptance of its changed tests where the label gives one. */
  withAcceptance(receipt: Receipt): Promise<Receipt>;
  report(receipt: Receipt, concerns: readonly Concern[]): Promise<void>;
}

function readEvent({ GITHUB_EVENT_PATH: path, GITHUB_REPOSITORY: repository }: NodeJS.ProcessEnv): PullRequestEvent {
  const { data } = eventSchema.safeParse(path && JSON.parse(readFileSync(path, 'utf8')));
  if (!data || !repository) throw new UsageError('--github works in a job of GitHub Actions for a pull request.');
  const { action, label, sender, pull_request: pull } = data;
  const added = action === 'labeled' && label && sender ? { label: label.name, by: sender.login } : undefined;
  return { repository, number: pull.number, commit: pull.head.sha, labels: pull.labels.map(({ name }) => name), added };
}

/** From here until its report, the runner takes no printed line for a command. The caller must join stderr to stdout. */
export async function openJob(host: Host, folder: string, label = USUAL_LABEL): Promise<Job> {
  const event = readEvent(host.env);
  // The usual checkout is a merge of the head commit into the base branch.
  if (!(await Promise.all(['HEAD', 'HEAD^2'].map((each) => commitOf(folder, each)))).includes(event.commit)) {
    throw new UsageError(`The checkout is not of the pull request's commit ${event.commit}. Give that as its \`ref\`.`);
  }
  const token = randomUUID();
  stdout.exactly(`::stop-commands::${token}`);

  /** A fork's pull request gets a token that only reads. What cannot be done is said, and the verdict stands. */
  async function tryTo<T>(what: string, work: (github: GitHub) => Promise<T>): Promise<T | undefined> {
    try {
      return await work(await openGitHub(host));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return void stdout.print(`Could not ${what}. ${error.message}`);
    }
  }
  let maintainer: string | undefined;

  return {
    async withAcceptance(receipt) {
      if (receipt.verdict !== 'tests-changed') return receipt;
      maintainer = await tryTo('check who added the label', (github) => acceptedBy(github, event, label));
      if (!maintainer) return receipt;
      const note = `${maintainer} added the label at commit ${event.commit.slice(0, 8)}.`;
      return { ...receipt, approved: [{ cause: 'tests-changed', reason: receipt.reason, tree: receipt.tree, note }] };
    },

    async report(receipt, concerns) {
      const isWaiting = concerns.some(({ cause }) => cause === 'tests-changed');
      const sentences = [
        `For commit ${event.commit}.`,
        ...concerns.flatMap(({ cause }) =>
          cause === 'unproven' ? 'Its proof is below the level that is required.' : [],
        ),
        ...(isWaiting ? [`To accept its changed tests, a maintainer adds the label \`${label}\`.`] : []),
        ...(maintainer ? [`\`${maintainer}\` accepted its changed tests.`] : []),
      ];
      const text = `${receiptAsMarkdown(receipt)}\n\n${sentences.join(' ')}\n`;
      const { GITHUB_STEP_SUMMARY: summary, GITHUB_OUTPUT: output } = host.env;
      if (summary) appendFileSync(summary, text);
      if (output) appendFileSync(output, `verdict=${receipt.verdict}\nproof=${receipt.proof?.level ?? 'unknown'}\n`);
      await tryTo('update the comment', async (github) => {
        if (!(await isStillHead(github, event))) return;
        await putReceipt(github, event, text, maintainer);
        // It was for an earlier commit, and can only be added again once it is off.
        if (isWaiting && hasLabel(event.labels, label)) await removeLabel(github, event, label);
      });

      stdout.exactly(`::${token}::`);
      const { prefix = '' } = (await placeOf(folder)) ?? {};
      const textAt = (path: string): string | undefined => read(folder, path)?.content.toString();
      for (const each of annotationsOf(receipt, textAt, MOST_ANNOTATIONS)) {
        stdout.exactly(commandFor({ ...each, path: each.path && prefix + each.path }, isWaiting));
      }
    },
  };
}

const encoded = (text: string, marks: RegExp): string => text.replace(marks, encodeURIComponent);

function commandFor({ kind, path, line, endLine, title, text }: Annotation, isWaiting: boolean): string {
  const levels = {
    failure: 'error',
    suspicion: 'error',
    'changed-test': isWaiting ? 'error' : 'notice',
    gap: 'warning',
  };
  const properties = Object.entries({ file: path, line, endLine, title: oneLine(title, 200) }).flatMap(
    ([name, value]) => (value === undefined ? [] : `${name}=${encoded(String(value), /[%\r\n:,]/g)}`),
  );
  return `::${levels[kind]} ${properties.join(',')}::${encoded(clip(text, MOST_IN_ANNOTATION), /[%\r\n]/g)}`;
}
