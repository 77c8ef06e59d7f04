// Runs the shell lines of hooks and command files. Each is recorded, so that a replay reads its result and runs nothing.
import { valuesIn } from '../config/secret-files.ts';
import type { ScriptResult } from '../core/events.ts';
import { hashOf } from '../core/hash.ts';
import type { Command, Exit, Mount, Sandbox } from '../core/sandbox.ts';
import { redactor } from '../core/secrets.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { NO_RETRIES } from '../tools/command.ts';
import { Exposure } from '../tools/exposure.ts';
import { MIB } from '../tools/output.ts';
import type { ToolContext } from '../tools/tool.ts';
import { requireSandbox } from '../workspace/sandboxes.ts';

const MOST_BYTES = MIB;
const WITHHELD: ScriptResult = {
  status: 'interrupted',
  output: '',
  errors: 'Its output is withheld, because a secret file was saved while it or another command ran.',
};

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
  /** A program, with its arguments, that starts the line's shell. */
  through?: string[];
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
  const { key, line, words = ['bash'], input = '/dev/null', cwd, env, mounts = [], seconds, through = [] } = script;
  const { needs } = (!script.isOutside && (await context.install?.())) || {};
  const installed = needs?.mounts.filter(({ path }) => !context.mounts.some((mount) => mount.path === path)) ?? [];
  const exposure = context.secretFiles && (await Exposure.begin(context.secretFiles));
  exposure?.expect(line);
  const mark = `<errors ${hashOf(key).slice(0, 16)}>`;
  const chunks: Buffer[] = [];
  let size = 0;
  const command: Command = {
    argv: [...through, 'bash', '--norc', '--noprofile', '-c', WITH_ERRORS_LAST, 'bash', line, input, mark, ...words],
    cwd,
    mounts: [...mounts, ...context.mounts, ...installed, ...(exposure?.covers ?? [])],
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
  let exit: Exit;
  try {
    exit = await sandbox.exec(command);
    const exposed = (sandbox.confined && (await exposure?.find())) || [];
    if (exposure && exposed.length > 0) {
      (await context.secretFiles?.noteExposed(exposed, exposure.safeUntil))?.announce();
      return WITHHELD;
    }
  } finally {
    exposure?.close();
  }
  // What it prints may list names that no person has looked over yet.
  const names = size > mark.length ? context.secretFiles?.newNames() : undefined;
  if (names?.paths.length) {
    names.announce();
    return WITHHELD;
  }
  const text = context.redact(redactor(exposure?.files.flatMap(valuesIn) ?? [])(Buffer.concat(chunks).toString()));
  const [output = '', errors = ''] = text.split(mark);
  const status = exit.kind === 'exited' ? exit.code : exit.kind === 'cancelled' ? 'interrupted' : exit.kind;
  // Spaces at the start can have a meaning, as in `git status --short`.
  return { status, output: output.trimEnd(), errors: errors.trim() };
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
