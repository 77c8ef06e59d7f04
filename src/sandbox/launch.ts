import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import type { Duplex, Readable } from 'node:stream';
import { isatty } from 'node:tty';
import { codeOf, messageOf } from '../core/errors.ts';
import type { Command, Exit, Limit } from '../core/sandbox.ts';
import { meter, processCeiling, processesOf } from './meter.ts';
import supervisor from './supervisor.sh?raw';
import { packed, UNPACK } from './variables.ts';

/** How long the last output may take, should something out of reach hold the pipe open. */
const DRAIN_MS = 2000;
const KILLED = 128 + constants.signals.SIGKILL;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** bubblewrap fails to start if any mount of the host goes away just then, as one does when a container stops. */
const MOST_STARTS = 10;
/** The first thing to run inside says so on descriptor 5. What ends without that has not run the command. */
const ENTER = 'echo >&5; exec 5>&-';
/** Also hands over this process's own streams, which come that far as descriptors 6 to 8. */
const ENTER_ATTACHED = `${ENTER} <&6 >&7 2>&8 6<&- 7>&- 8>&-`;

export interface Launch {
  /** The program that confines the command, with its arguments. */
  through: readonly string[];
  /** What opens the command's ports inside. */
  bridge?: readonly string[];
  /** The command's own variables are added only inside, where `PATH` or `LD_PRELOAD` can steer nothing of the host. */
  env: Record<string, string>;
  /** Where nothing else gathers them: the number by which to find processes that left the command's group. */
  mark?: number | undefined;
}

/** The confining program ended before it came to the command, so its status is not the command's. */
interface FalseStart {
  kind: 'false-start';
  complaint: string;
}

/** The ending of a command that could not start, as a shell would report it. */
export function notStarted(command: Command, reason: string): Exit {
  command.onOutput(Buffer.from(`The command could not start: ${reason}\n`));
  return { kind: 'exited', code: 126 };
}

/** The ending of a command that is not worth starting. */
export function endedEarly(command: Command): Exit | undefined {
  if (command.signal.aborted) return { kind: 'cancelled' };
  return existsSync(command.cwd) ? undefined : notStarted(command, `the folder ${command.cwd} does not exist.`);
}

export const spawnFailed = (command: Command, error: unknown): Exit =>
  notStarted(command, codeOf(error) === 'E2BIG' ? 'it is too long. Put it in a file.' : messageOf(error));

export const exitStatus = (code: number | null, signal: NodeJS.Signals | null): number =>
  signal ? 128 + constants.signals[signal] : (code ?? 0);

export const wantsTerminal = ({ attached }: Command): boolean => attached === true && isatty(0) && isatty(1);

/** Calls `stop` when a command times out or is cancelled, until the function that this returns is called. */
export function watch({ timeoutMs, signal }: Command, stop: (how: Exit) => void): () => void {
  const timer = setTimeout(() => stop({ kind: 'timed-out' }), Math.min(timeoutMs, LONGEST_TIMER_MS));
  const cancel = (): void => stop({ kind: 'cancelled' });
  signal.addEventListener('abort', cancel);
  if (signal.aborted) queueMicrotask(cancel);
  return () => {
    clearTimeout(timer);
    signal.removeEventListener('abort', cancel);
  };
}

/** Job control needs a controlling terminal. Given the user's, a command could type into their own shell. */
function inNewTerminal(argv: readonly string[]): string[] {
  if (process.platform === 'darwin') return ['script', '-q', '/dev/null', ...argv];
  const line = argv.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
  return ['script', '-qec', `exec ${line}`, '/dev/null'];
}

/** Runs a command under supervisor.sh, which keeps the promises of `Sandbox.exec`. */
export async function launch(command: Command, how: Launch): Promise<Exit> {
  for (let starts = 1; ; starts++) {
    const ending = endedEarly(command) ?? (await start(command, how));
    if (ending.kind !== 'false-start') return ending;
    if (starts === MOST_STARTS) return notStarted(command, ending.complaint);
  }
}

async function start(command: Command, { through, bridge = [], env, mark }: Launch): Promise<Exit | FalseStart> {
  const { cwd, attached, limits = {} } = command;
  const argv = wantsTerminal(command) ? inNewTerminal(command.argv) : command.argv;
  const bash = existsSync('/bin/bash') ? '/bin/bash' : 'bash';
  // Unlike dash, `bash -p` passes on every variable, and it acts on none.
  const shell = (script: string): string[] => [bash, '--norc', '-pc', script, 'belay'];
  const enter = attached ? ENTER_ATTACHED : ENTER;
  // A bridge must start without the command's variables.
  const inside =
    bridge.length > 0 ? [...shell(`${enter}; exec "$@"`), ...bridge, ...shell(UNPACK)] : shell(`${enter}; ${UNPACK}`);
  const line = [...through, ...inside, ...argv];
  const numbers = [mark, processCeiling(limits), limits.fileSizeMb].map((number) => String(number ?? ''));

  let child: ChildProcess;
  try {
    child = spawn(bash, ['--norc', '--noprofile', '-c', supervisor, 'belay', ...numbers, ...line], {
      cwd,
      env: { ...env, ...packed(command.env ?? {}) },
      // A session of its own has no terminal to read from or type into.
      detached: true,
      stdio: ['ignore', 'pipe', 'ignore', 'pipe', 'ignore', 'pipe', ...(attached ? [0, 1, 2] : [])],
    });
    if (!child.pid) await new Promise((_, reject) => child.once('error', reject));
  } catch (error) {
    return spawnFailed(command, error);
  }
  return supervise(child, command);
}

function supervise(child: ChildProcess, command: Command): Promise<Exit | FalseStart> {
  const lifeline = child.stdio[3] as Duplex;
  const entry = child.stdio.at(5) as Readable;
  /** The output so far, until the command is known to have started. */
  let held: Buffer[] | undefined = [];
  let exit: Exit | undefined;
  let timer: NodeJS.Timeout | undefined;
  const unwatch = watch(command, end);
  const leader = child.pid as number;
  const stopAt = (limit: Limit): void => end({ kind: 'exited', code: KILLED, limit });
  const unmeter = meter(leader, command.limits ?? {}, stopAt, undefined, command.shared?.usage);

  function end(how: Exit): void {
    if (exit) return;
    exit = how;
    lifeline.destroy();
    unwatch();
    unmeter();
    timer = setTimeout(abandon, DRAIN_MS);
  }

  function abandon(): void {
    try {
      process.kill(-leader, 'SIGKILL');
    } catch {
      // It ended just now.
    }
    child.stdout?.destroy();
    entry.destroy();
  }

  entry.once('data', () => {
    for (const chunk of held ?? []) command.onOutput(chunk);
    held = undefined;
    entry.destroy();
    command.onStarted?.(async () => (exit ? [] : (await import('./ports.ts')).portsOf(processesOf(leader))));
  });
  child.stdout?.on('data', (chunk: Buffer) => (held ? held.push(chunk) : command.onOutput(chunk)));
  lifeline.on('data', (status: Buffer) => end({ kind: 'exited', code: Number(status) }));
  lifeline.on('error', () => lifeline.destroy());
  // The supervisor goes first only if something killed it.
  child.on('exit', (code, by) => end({ kind: 'exited', code: exitStatus(code, by) || 126 }));
  return new Promise((resolve) => {
    child.on('close', () => {
      clearTimeout(timer);
      if (!held || exit?.kind !== 'exited' || exit.limit) return resolve(exit as Exit);
      const complaint = Buffer.concat(held).toString().trim() || `the sandbox ended with status ${exit.code}.`;
      resolve({ kind: 'false-start', complaint });
    });
  });
}
