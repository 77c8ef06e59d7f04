import { once } from 'node:events';
import { type Host, openHost } from '../../config/host.ts';
import { UsageError } from '../../core/errors.ts';
import { addProject } from '../../runs/projects.ts';
import { EXIT } from '../../stdio/exit.ts';
import type { Flags } from '../../stdio/flags.ts';
import { interruptibly } from '../../stdio/interruption.ts';
import { note, stderr, stdout, toned } from '../../stdio/screen.ts';
import { devShellOf } from '../../workspace/dev-shell.ts';
import { type Server, serve } from './server.ts';

const DEFAULT_PORT = 8765;

export async function web({ repo, nixFlake, ...flags }: Flags & { repo?: string; nixFlake?: string }): Promise<number> {
  if (nixFlake && !repo) throw new UsageError('--nix-flake is for one project. Name it with --repo.');
  const host = await openHost({ ...flags, path: repo });
  const project = repo && (await addProject(host, repo));
  if (project && nixFlake) flags.devShell = { folder: project.folder, env: await devShellOf(nixFlake, host.env) };
  return serveUntilStopped(host, flags, async () => (project ? `/projects/${project.id}` : '/'));
}

/** `prepare` gives the path of the page to open first. */
export function serveUntilStopped(
  host: Host,
  flags: Flags,
  prepare: (server: Server) => Promise<string>,
): Promise<number> {
  return interruptibly(async (signal) => {
    const server = await serve(host, flags, flags.port ?? DEFAULT_PORT, note);
    try {
      printAddresses(server, await prepare(server));
      stderr.print(toned('faint', `State: ${host.places.state}. Ctrl+C pauses the work that is under way.`));
      if (!signal.aborted) await once(signal, 'abort');
    } finally {
      await server.close();
    }
    return EXIT.done;
  });
}

/** A terminal and a browser's history are seen and kept, so a person gets a code. A program reads the token here. */
function printAddresses({ flags, port, token, codes, phone }: Server, path: string): void {
  const page = `http://127.0.0.1:${port}${path}`;
  const origin = phone?.origin;
  if (flags.json) stdout.json({ url: `${page}?token=${token}`, phone: origin && `${origin}/?code=${codes.offer()}` });
  else if (process.stdout.isTTY) codes.keepPrinted((code) => stdout.print(`${page}?code=${code}`));
  else stdout.print(`${page}?token=${token}`);
  if (origin) codes.keepPrinted((code) => stderr.print(`Phone: ${origin}/?code=${code}`));
}
