import { statSync } from 'node:fs';
import * as z from 'zod';
import { ToolError } from '../core/errors.ts';
import type { Exit } from '../core/sandbox.ts';
import { Capture } from './capture.ts';
import { type Place, readable } from './reach.ts';
import { type ToolContext, tool } from './tool.ts';

const DEFAULT_SECONDS = 120;
const MOST_SECONDS = 3600;

/** How programs say that there is no network, or that they may not write outside the workspace. */
const BLOCKED = new RegExp(
  [
    'read-only file system',
    'network is unreachable',
    'failure in name resolution',
    "could(n't| not) resolve (host|proxy)",
    'name or service not known',
    'failed to (lookup address|establish a new connection)',
    'dial (tcp|udp)',
    'UnknownHostException',
    '\\b(EROFS|EAI_AGAIN|ENOTFOUND|ENETUNREACH)\\b',
  ].join('|'),
  'i',
);
const BLOCKED_NOTE = 'The sandbox seems to have blocked it: it limits the network, and writing outside the workspace';

const NOT_RUN = 'Nothing of this command was run: it downloads packages, and the sandbox has no network.';
const HOST_INSTALLS =
  'Edit the manifest instead. The host then installs and updates the lock file before your next command';

/** Without these, an install that a script starts would retry for minutes before it fails. */
const NO_RETRIES = { npm_config_fetch_retries: '0', PIP_RETRIES: '0', UV_HTTP_RETRIES: '0', CARGO_NET_RETRY: '0' };

/** Evaluates $1. Only this shell knows its own jobs; descriptor 19 reaches the model even after `exec >log`. */
const SCRIPT = [
  'exec 19>&1',
  `trap '{ [[ -z $(jobs -pr) ]] || echo "[Background processes were stopped.]" >&19; } 2>/dev/null' EXIT`,
  'belay_line=$1',
  'shift',
  'eval -- "$belay_line"',
].join('; ');

export const run = tool({
  description:
    `Run a bash command. timeout is in seconds (default ${DEFAULT_SECONDS}, max ${MOST_SECONDS}). ` +
    'Background processes end with it.',
  parameters: z.object({
    command: z.string().min(1),
    timeout: z.number().positive().optional(),
    cwd: z.string().optional(),
  }),
  effect({ command, cwd }, context) {
    const { path, name } = folder(cwd, context);
    const title = name === '.' ? 'Run a command' : `Run a command in ${name}`;
    return { kind: 'command', line: command, cwd: path, title, detail: command };
  },
  async execute({ command, timeout = DEFAULT_SECONDS, cwd }, context, { signal, spoolFile }) {
    const seconds = Math.min(timeout, MOST_SECONDS);
    const sandbox = await context.sandbox();
    const { needs, news } = (await context.install?.()) ?? {};
    const isOffline = sandbox.confined && sandbox.network === 'none';
    if (isOffline && (await import('./commands/downloads.ts')).downloadsPackages(command)) {
      const text = [news, NOT_RUN, context.install && `${HOST_INSTALLS}.`].filter(Boolean).join('\n');
      return { text, failed: true, blocked: true };
    }

    const capture = new Capture(spoolFile, context.redact);
    if (news) capture.add(Buffer.from(`[${news}]\n`));
    const added = needs?.mounts.filter(({ path }) => !context.mounts.some((mount) => mount.path === path)) ?? [];
    const exit = await sandbox.exec({
      argv: ['bash', '--norc', '--noprofile', '-c', SCRIPT, 'bash', command],
      cwd: folder(cwd, context).path,
      mounts: [...context.mounts, ...added],
      env: { ...(isOffline && NO_RETRIES), ...(needs?.env ?? context.env) },
      timeoutMs: seconds * 1000,
      signal,
      onOutput: (chunk) => capture.add(chunk),
    });
    const output = capture.close();
    const failed = exit.kind !== 'exited' || exit.code !== 0;
    const blocked = failed && sandbox.confined && !signal.aborted && BLOCKED.test(output.text);
    return {
      ...output,
      failed,
      blocked,
      note: [
        ...(blocked ? [BLOCKED_NOTE] : []),
        ...(blocked && context.install ? [HOST_INSTALLS] : []),
        describe(exit, seconds),
      ].join('; '),
    };
  },
});

function folder(cwd: string | undefined, context: ToolContext): Place {
  const place = readable(cwd ?? '.', context);
  if (statSync(place.path).isDirectory()) return place;
  throw new ToolError(`cwd must be a folder, and ${place.name} is not.`);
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
