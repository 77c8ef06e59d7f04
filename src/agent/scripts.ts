// Runs the shell lines of hooks and command files. Each is recorded, so that a replay reads its result and runs nothing.
import { valuesIn } from '../config/secret-files.ts';
import type { ScriptResult } from '../core/events.ts';
import { hashOf } from '../core/hash.ts';
import type { Command, Mount, Sandbox } from '../core/sandbox.ts';
import { redactor } from '../core/secrets.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { NO_RETRIES } from '../tools/command.ts';
import { MIB } from '../tools/output.ts';
import type { ToolContext } from '../tools/tool.ts';
import { requireSandbox } from '../workspace/sandboxes.ts';

const MOST_BYTES = MIB;

/** A sandbox gives one stream, so the errors follow the output, after the mark in $3. $1 is the line and $2 its input. */
const WITH_ERRORS_LAST = `
  { errors=$(bash --norc --noprofile -c "$1" "\${@:4}" <"$2" 2>&1 >&3 3>&-); } 3>&1
  status=$?
  printf %s%s "$3" "$errors"
  exit $status`;

export interface Script {
  /** The same whenever a replay comes to this script. */
  key: string;
  /** A hook's event, or the name of a command file. */
  purpose: string;
  line: string;
  /** The line's `$0`, `$1` and so on. */
  words?: string[];
  /** The file that is its standard input. */
  input?: string;
  cwd: string;
  env: Record<string, string>;
  mounts?: Mount[];
  seconds: number;
  /** Runs it with all of the user's rights, and not in the workspace's sandbox. */
  isOutside?: boolean;
}

/** `isNew` is false where the result was read from the journal, and so has been acted on before. */
export async function runScript(
  live: LiveRun,
  context: ToolContext,
  script: Script,
): Promise<ScriptResult & { isNew: boolean }> {
  const { journal } = live.run;
  const { key, purpose, line } = script;
  const recorded = journal.all('script-finished').findLast((entry) => entry.key === key);
  if (recorded) return { ...recorded.result, isNew: false };

  let result: ScriptResult = { status: 'interrupted', output: '', errors: '' };
  if (!journal.all('script-started').some((entry) => entry.key === key)) {
    const sandbox = await (script.isOutside ? requireSandbox(live.host, { name: 'none' }) : context.sandbox());
    await journal.append({ type: 'script-started', key, purpose, text: line });
    const mayRun = sandbox.confined || script.isOutside || context.policy.unconfinedByChoice;
    result = mayRun ? await execute(sandbox, script, context, live.run.signal) : { ...result, status: 'no-sandbox' };
  }
  return { ...(await journal.append({ type: 'script-finished', key, result })).result, isNew: true };
}

async function execute(
  sandbox: Sandbox,
  script: Script,
  context: ToolContext,
  signal: AbortSignal,
): Promise<ScriptResult> {
  const { key, line, words = ['bash'], input = '/dev/null', cwd, env, mounts = [], seconds } = script;
  const secret = (await context.secretFiles?.list()) ?? [];
  const { needs } = (!script.isOutside && (await context.install?.())) || {};
  const installed = needs?.mounts.filter(({ path }) => !context.mounts.some((mount) => mount.path === path)) ?? [];
  const mark = `<errors ${hashOf(key).slice(0, 16)}>`;
  const chunks: Buffer[] = [];
  let size = 0;
  const command: Command = {
    argv: ['bash', '--norc', '--noprofile', '-c', WITH_ERRORS_LAST, 'bash', line, input, mark, ...words],
    cwd,
    mounts: [...mounts, ...context.mounts, ...installed, ...(context.secretFiles?.covers(secret) ?? [])],
    env: {
      ...(sandbox.network === 'none' && NO_RETRIES),
      ...(!script.isOutside && (needs?.env ?? context.env)),
      ...env,
    },
    timeoutMs: seconds * 1000,
    signal,
    onOutput(chunk) {
      size += chunk.length;
      if (size <= MOST_BYTES) chunks.push(chunk);
    },
  };
  const exit = await sandbox.exec(command);
  const text = context.redact(redactor(secret.flatMap(valuesIn))(Buffer.concat(chunks).toString()));
  const [output = '', errors = ''] = text.split(mark);
  const status = exit.kind === 'exited' ? exit.code : exit.kind === 'cancelled' ? 'interrupted' : exit.kind;
  return { status, output: output.trim(), errors: errors.trim() };
}

/** How a script that did not succeed ended, to follow its name in a sentence. */
export function failureOf({ status }: ScriptResult): string {
  switch (status) {
    case 'interrupted':
      return 'was interrupted, and was not run again';
    case 'timed-out':
      return 'timed out';
    case 'no-sandbox':
      return 'was not run, because there is no sandbox';
    default:
      return `ended with status ${status}`;
  }
}
