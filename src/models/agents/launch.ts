// Starts a CLI in the sandbox, with its own home, its one credential, and network to its relay or its provider alone.
import { closeSync, fstatSync, mkdirSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import type { Exit, Mount } from '../../core/sandbox.ts';
import type { Agent } from './agent.ts';
import type { Invocation } from './cli.ts';
import { installationOf, requireProgram } from './program.ts';
import start from './start.sh?raw';

const MAX_OUTPUT_MEBIBYTES = 128;
const ERROR_BYTES = 4000;
/** How the sandbox's proxy begins what it adds to a command's output. */
const REFUSAL = "Belay's sandbox refused";

/** Where a CLI works. */
export interface Place {
  root: string;
  mounts: readonly Mount[];
  env?: Readonly<Record<string, string>> | undefined;
}

interface Launch {
  /** Default: an empty folder. */
  place?: Place | undefined;
  /** Of silence, after which it is stopped. */
  seconds: number | undefined;
  signal?: AbortSignal | undefined;
  /** Whether standard error counts as output. */
  joinsErrors?: boolean;
  onOutput(text: string): void;
}

export interface AgentExit {
  /** Absent where it exited with 0. */
  problem: string | undefined;
  /** The end of its standard error, and the connections that it was refused. */
  errors: string;
}

export async function launch(agent: Agent, invocation: Invocation, how: Launch): Promise<AgentExit> {
  for (const path of [agent.home, agent.scratch]) mkdirSync(path, { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(agent.scratch, 'agent-'));
  // Opened first, since the CLI could leave a link to any file in its place.
  const errors = openSync(join(folder, 'errors'), 'w+');
  try {
    writeFileSync(join(folder, 'input'), invocation.input ?? '');
    if (agent.key) writeFileSync(join(folder, 'key'), agent.key.value, { mode: 0o600 });
    const outcome = await watch({ ...agent, home: homeFor(agent, folder) }, invocation, how, folder);
    return { ...outcome, errors: stripVTControlCharacters(`${endOf(errors)}\n${outcome.errors}`).trim() };
  } finally {
    closeSync(errors);
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A copy of the user's own login lasts for one start, and nothing that the CLI does to it is kept. */
function homeFor({ cli, home, borrowed }: Agent, folder: string): string {
  if (!cli.login || !borrowed) return home;
  const file = join(folder, 'home', cli.login.file);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, borrowed, { mode: 0o600 });
  return join(folder, 'home');
}

async function watch(agent: Agent, { argv, env }: Invocation, how: Launch, folder: string): Promise<AgentExit> {
  const { cli, key, home, sandbox, relayPort } = agent;
  const { place = emptyPlace(folder), seconds, signal } = how;
  const [name = '', ...rest] = argv;
  const program = requireProgram(name, agent.env);
  const installed = [program, ...(cli.paths ?? [installationOf(program)])];
  const variable = key ? cli.variableFor(key) : '';

  const stop = new AbortController();
  const silence = seconds ? setTimeout(() => stop.abort(`it was silent for ${seconds} s`), seconds * 1000) : undefined;
  const decoder = new StringDecoder();
  let bytes = 0;
  let errors = '';
  const exit = await sandbox
    .exec({
      argv: ['/bin/sh', '-c', start, 'belay', folder, variable, how.joinsErrors ? 'joined' : 'apart', program, ...rest],
      cwd: place.root,
      mounts: [
        ...installed.map((path) => ({ path, writable: false })),
        ...place.mounts,
        ...[home, folder].map((path) => ({ path, writable: true })),
      ],
      env: { ...place.env, ...env, HOME: home },
      ...(relayPort ? { network: 'none', ports: [{ port: relayPort }] } : { network: { allow: hostsOf(agent) } }),
      timeoutMs: Number.POSITIVE_INFINITY,
      signal: AbortSignal.any([stop.signal, ...(signal ? [signal] : [])]),
      onOutput(chunk) {
        silence?.refresh();
        bytes += chunk.length;
        if (bytes > MAX_OUTPUT_MEBIBYTES * 2 ** 20) stop.abort(`it printed over ${MAX_OUTPUT_MEBIBYTES} MiB`);
        else if (chunk.toString('utf8', 0, REFUSAL.length) === REFUSAL) errors += chunk;
        else how.onOutput(decoder.write(chunk));
      },
    })
    .finally(() => clearTimeout(silence));
  return { problem: stop.signal.reason ?? problemOf(exit), errors };
}

function emptyPlace(folder: string): Place {
  const root = join(folder, 'empty');
  mkdirSync(root);
  return { root, mounts: [] };
}

function hostsOf({ route, cli }: Agent): readonly string[] {
  if (!route.url) return cli.hosts;
  const { hostname, port, protocol } = new URL(route.url);
  return [`${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`];
}

function problemOf(exit: Exit): string | undefined {
  if (exit.kind !== 'exited') return 'it was stopped';
  return exit.code === 0 ? undefined : `it exited with ${exit.code}`;
}

/** Whole lines only, since half of a secret would not be redacted. */
function endOf(file: number): string {
  const from = Math.max(fstatSync(file).size - ERROR_BYTES, 0);
  const buffer = Buffer.alloc(ERROR_BYTES);
  const text = buffer.toString('utf8', 0, readSync(file, buffer, 0, ERROR_BYTES, from));
  return from > 0 ? text.replace(/^.*/, '') : text;
}
