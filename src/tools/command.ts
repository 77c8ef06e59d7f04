// Runs a shell line for the `run` tool.
import type { Command, Exit, Sandbox } from '../core/sandbox.ts';
import { Capture } from './capture.ts';
import { wasBlocked } from './commands/blocked.ts';
import { downloadsIn } from './commands/downloads.ts';
import type { Leeway } from './leeway.ts';
import { latestLines, SHOWN_CHARACTERS } from './plain-output.ts';
import type { Drafts } from './repositories.ts';
import { chatOf, type Execution, type Output, type ToolContext } from './tool.ts';

const SHOW_EVERY_MS = 100;

const BLOCKED_NOTE = 'The sandbox seems to have blocked it: it limits the network, and writing outside the workspace';
const GIT_NOTE =
  'Only a foreground command that itself calls git can change the repository, and never its settings or hooks';
const OTHERS_NOTE = 'A command sees only its own processes. For those in the background, run `jobs` or `kill %N`';
const WITHHELD = 'It may have recorded a secret file.';
const NOT_RUN = 'Nothing of this command was run: it downloads packages, and the sandbox has no network.';
const HOST_INSTALLS =
  'Edit the manifest instead. The host then installs and updates the lock file before your next command';

/** How a registry refuses a download for want of a login, which the sandbox never has. */
const WANTS_LOGIN = /\b(E40[13]|ENEEDAUTH|40[13] (Unauthorized|Forbidden|Client Error))\b/i;

/** Without these, an install that a script starts would retry for minutes before it fails. */
export const NO_RETRIES = {
  npm_config_fetch_retries: '0',
  PIP_RETRIES: '0',
  UV_HTTP_RETRIES: '0',
  CARGO_NET_RETRY: '0',
};

/** Evaluates $1, with the folder in $2 first on the PATH. */
// biome-ignore lint/suspicious/noTemplateCurlyInString: this is shell text.
const EVALUATE = 'belay_line=$1; PATH=${2:+$2:}$PATH; set --; eval -- "$belay_line"';
/** Only this shell knows its own jobs. Descriptor 19 reaches the model even after `exec >log`. */
const IN_FOREGROUND = [
  'exec 19>&1',
  `trap '{ [[ -z $(jobs -pr) ]] || echo "[Background processes were stopped. Set background to leave one running.]" >&19; } 2>/dev/null' EXIT`,
  EVALUATE,
].join('; ');
/** A line that ends in `&` is meant to stay too. */
const IN_BACKGROUND = `${EVALUATE}; belay_status=$?; wait; exit $belay_status`;

interface Order {
  line: string;
  cwd: string;
  leeway: Leeway;
}

interface Ready {
  sandbox: Sandbox;
  command: Pick<Command, 'cwd' | 'mounts' | 'env' | 'network'>;
  /** What the model should know of an install by the host. */
  news: string;
}

/** Where and with what a line runs, or else the reason why it does not. */
async function prepare({ line, cwd, leeway }: Order, context: ToolContext): Promise<Ready | Output> {
  const sandbox = await (leeway.install === 'outside' ? chatOf(context).unconfined() : context.sandbox());
  const { needs, news = '' } = (await context.install?.()) ?? {};
  const online =
    leeway.install === 'network' && sandbox.confined ? await chatOf(context).registrySettings() : undefined;
  const isOffline = sandbox.confined && sandbox.network === 'none' && !online;
  if (isOffline && downloadsIn(line)) {
    const text = [news, NOT_RUN, context.install && `${HOST_INSTALLS}.`].filter(Boolean).join('\n');
    return { text, failed: true, blocked: true };
  }
  const added = needs?.mounts.filter(({ path }) => !context.mounts.some((mount) => mount.path === path)) ?? [];
  const command: Ready['command'] = {
    cwd,
    mounts: [...context.mounts, ...added, ...(leeway.mounts ?? []), ...(online?.mounts ?? [])],
    env: { ...(isOffline && NO_RETRIES), ...online?.env, ...(needs?.env ?? context.env) },
    ...(online && { network: 'unrestricted' }),
  };
  return { sandbox, command, news: news && `[${news}]\n` };
}

const bash = (script: string, ...args: string[]): string[] => [
  'bash',
  '--norc',
  '--noprofile',
  '-c',
  script,
  'bash',
  ...args,
];

/** A line gets drafts only if it names git, so that a rule for the tests does not let them rewrite branches. */
async function draftsFor(
  { line, cwd }: Order,
  { sandbox, command }: Ready,
  context: ToolContext,
): Promise<Drafts | undefined> {
  const repositories = sandbox.confined && /\bgit\b/.test(line) ? await context.repositories?.() : undefined;
  if (!repositories) return undefined;
  const { onlyReads, folders } = (await import('./commands/git.ts')).gitUseIn(line, cwd);
  if (onlyReads) return undefined;
  const secret = command.mounts.flatMap(({ path, hidden, standIn }) => (hidden && !standIn ? path : []));
  return repositories.draft(folders, [...secret, ...(context.lentSecrets ?? [])], sandbox);
}

export async function runInForeground(
  order: Order,
  seconds: number,
  context: ToolContext,
  { signal, spoolFile }: Execution,
): Promise<Output> {
  const ready = await prepare(order, context);
  if (!('command' in ready)) return ready;
  const { sandbox, command, news } = ready;
  const commands = await context.background.open();
  const capture = new Capture(spoolFile, context.redact);
  const screen = showing(context);
  if (news) capture.add(Buffer.from(news));

  const drafts = await draftsFor(order, ready, context);
  const running = commands.exec(sandbox, {
    ...command,
    argv: bash(IN_FOREGROUND, order.line, drafts?.programs ?? ''),
    mounts: [...command.mounts, ...(drafts?.mounts ?? [])],
    env: { ...command.env, ...drafts?.env },
    timeoutMs: seconds * 1000,
    signal,
    onOutput(chunk) {
      capture.add(chunk);
      screen.add(chunk);
    },
  });
  await running.catch(() => {}).finally(screen.close);
  const kept = await drafts?.close((await context.isWithheld?.()) ? WITHHELD : undefined);
  const exit = await running;

  const output = capture.close();
  const failed = exit.kind !== 'exited' || exit.code !== 0 || kept?.failed === true;
  const seesNoOthers =
    sandbox.confined && commands.running.length > 0 && /\b(jobs|ps|pgrep|p?kill(all)?|lsof|fuser)\b/.test(order.line);
  const notes = [...(kept?.notes ?? []), ...(seesNoOthers ? [OTHERS_NOTE] : []), describe(exit, seconds)];
  const result = { ...output, failed, note: notes.join('; ') };
  return signal.aborted ? result : explained(result, order, ready, context);
}

export async function runInBackground(
  order: Order,
  seconds: number | undefined,
  context: ToolContext,
  { signal }: Execution,
): Promise<Output> {
  const ready = await prepare(order, context);
  if (!('command' in ready)) return ready;
  const { line } = order;
  const commands = await context.background.open();
  const command = { ...ready.command, argv: bash(IN_BACKGROUND, line) };
  const job = await commands.start(ready.sandbox, command, { line, redact: context.redact, lent: context.lentSecrets });
  const screen = setInterval(() => context.onOutput?.(job.latest), SHOW_EVERY_MS);
  const started = await (await import('./jobs.ts'))
    .startOf(job, commands, seconds, signal)
    .finally(() => clearInterval(screen));
  const result = { ...started, text: ready.news + started.text };
  return job.ending ? explained(result, order, ready, context) : result;
}

/** Says so at once where the sandbox is the cause of a failure. */
function explained(output: Output, { line, leeway }: Order, { sandbox, command }: Ready, context: ToolContext): Output {
  const text = output.text + (output.overflow?.tail ?? '');
  const isOffline = (command.network ?? sandbox.network) === 'none';
  const lacksLogin = leeway.install !== undefined && WANTS_LOGIN.test(text);
  if (!sandbox.confined || !(lacksLogin || wasBlocked(line, text, { failed: output.failed === true, isOffline })))
    return output;
  const advice = [
    lacksLogin ? "The sandbox lacks the user's login for the registry" : BLOCKED_NOTE,
    ...(context.repositories && /\.git\/.*read-only file system/i.test(text) ? [GIT_NOTE] : []),
    ...(context.install ? [HOST_INSTALLS] : []),
  ];
  return { ...output, blocked: true, note: [...advice, output.note].join('; ') };
}

/** Passes a running command's last lines to the screen, a few times a second. */
function showing({ onOutput, redact }: ToolContext): { add(chunk: Buffer): void; close(): void } {
  let tail: Buffer = Buffer.alloc(0);
  let timer: NodeJS.Timeout | undefined;
  return {
    add(chunk) {
      if (!onOutput) return;
      const kept = 4 * SHOWN_CHARACTERS + 4;
      tail = (chunk.length >= kept ? chunk : Buffer.concat([tail, chunk])).subarray(-kept);
      timer ??= setTimeout(() => {
        timer = undefined;
        onOutput(latestLines(tail.toString(), redact));
      }, SHOW_EVERY_MS);
    },
    close: () => clearTimeout(timer),
  };
}

function describe(exit: Exit, seconds: number): string {
  switch (exit.kind) {
    case 'exited':
      return `exit status ${exit.code}`;
    case 'timed-out':
      return `timed out after ${seconds} s and was stopped; give a longer timeout if it needs one`;
    case 'cancelled':
      return 'interrupted before it finished';
  }
}
