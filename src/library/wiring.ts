import * as z from 'zod';
import { AUTO_ACCEPT_LEVELS } from '../config/choices.ts';
import { loadConfig } from '../config/config.ts';
import { projectFolder } from '../config/folders.ts';
import { type Host, openHost } from '../config/host.ts';
import { UsageError } from '../core/errors.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { newSettings, type Settings } from '../execution/settings.ts';
import { SANDBOX_NAMES } from '../sandbox/open.ts';
import { note } from '../stdio/screen.ts';
import { requireSandbox } from '../workspace/sandboxes.ts';
import type { Options, Receipt, Verification } from './api.d.ts';

/** Where a harness works, and with what. */
export interface Wiring {
  host: Host;
  folder: string;
  warn(text: string): void;
  /** Without a model, which a workflow may never need. */
  settings: Settings;
  settingsWithModel(): Promise<Settings>;
  /** With `askedBy`, what differs from the base is that run's work, and its installs are guarded. */
  verify(request: Verification, signal: AbortSignal, askedBy?: LiveRun): Promise<Receipt>;
}

/** An empty one is absent, as a variable of the environment often is. */
const text = z
  .string()
  .transform((value) => value || undefined)
  .optional();
const count = z.int().positive().optional();

const optionsSchema = z.strictObject({
  folder: text,
  backend: text,
  model: text,
  url: text,
  apiKey: text,
  contextLimit: count,
  maxRounds: count,
  maxTokens: count,
  maxCost: z.number().positive().optional(),
  autoAccept: z.enum(AUTO_ACCEPT_LEVELS).optional(),
  sandbox: z.enum(SANDBOX_NAMES).optional(),
  stateDir: text,
  config: text,
  onWarning: z.custom<(text: string) => void>((value) => typeof value === 'function').optional(),
} satisfies Record<keyof Options, z.ZodType>);

export async function wire(options: Options): Promise<Wiring> {
  const parsed = optionsSchema.safeParse(options);
  if (!parsed.success) throw new UsageError(`openHarness cannot use its options:\n${z.prettifyError(parsed.error)}`);
  const { onWarning = note, ...flags } = parsed.data;
  const folder = projectFolder(flags.folder, 'Check the option "folder".');
  const host = await openHost({ ...flags, path: folder });
  const warn = (text: string): void => onWarning(host.redact(text));
  const sources = { flags, config: loadConfig(host.places, folder, warn), env: host.env, note: warn };
  const settings = await newSettings([], sources);
  let withModel: Settings | undefined;

  return {
    host,
    folder,
    warn,
    settings,
    // A failure is not kept, since a daemon may start before its model's server does.
    async settingsWithModel() {
      withModel ??= await newSettings(['chat'], sources);
      return withModel;
    },
    async verify(
      { base, commands = settings.verify.commands, mustPass, proof = settings.verify.proof },
      signal,
      askedBy,
    ) {
      const { verifyWorkingTree } = await import('../workspace/working-tree.ts');
      const sandbox = await requireSandbox(host, settings.sandbox);
      const request = { folder, sandbox, revision: base, mustPass, signal, askedBy, onProgress() {} };
      return verifyWorkingTree(host, { ...request, settings: { ...settings.verify, commands, proof } }).finally(() =>
        sandbox.close?.(),
      );
    },
  };
}
