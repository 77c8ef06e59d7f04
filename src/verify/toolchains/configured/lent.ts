// What the config lends to checks from outside the tree: variables, ignored files, ports and sockets.
import { mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hashOf } from '../../../core/hash.ts';
import type { Mount, Port } from '../../../core/sandbox.ts';
import { readExactly } from '../../../sandbox/exact.ts';
import { SetupError } from '../../site.ts';
import type { Verifier } from '../../verifier.ts';

/** A name that the host lacks is left out, as it would be in the user's own shell. */
export function lentVariables({ settings, env }: Pick<Verifier, 'settings' | 'env'>): Record<string, string> {
  const entries = (settings.env ?? []).map((entry) => {
    const [name = '', ...value] = entry.split('=');
    return [name, value.length > 0 ? value.join('=') : env[name]];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function lentFiles({ settings, folder }: Verifier): { path: string; content: Buffer; mode: number }[] {
  return (settings.copy ?? []).map((path) => {
    const stats = statSync(join(folder, path), { throwIfNoEntry: false });
    if (!stats?.isFile()) throw new SetupError(`\`verify.copy\` names ${path}, which is not a file in ${folder}.`);
    // An agent in a chat can make a link, and would then choose which of the host's files the checks can print.
    const file = join(realpathSync(folder), path);
    if (realpathSync(file) !== file) {
      throw new SetupError(`\`verify.copy\` names ${path}, which is reached through a link. Put a copy in its place.`);
    }
    return { path, content: readExactly(file), mode: stats.mode };
  });
}

/** Lays the lent files out in an empty folder. */
export function stageFiles(verifier: Verifier, folder: string): void {
  for (const { path, content, mode } of lentFiles(verifier)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { mode });
  }
}

export function lentServices({ settings: { ports = [], sockets = [] } }: Verifier): { ports: Port[]; mounts: Mount[] } {
  for (const path of sockets) {
    if (statSync(path, { throwIfNoEntry: false })?.isSocket()) continue;
    throw new SetupError(`\`verify.sockets\` names ${path}, which is not a socket. Start its service.`);
  }
  return { ports: ports.map((port) => ({ port })), mounts: sockets.map((path) => ({ path, writable: false })) };
}

/** Covers all that is lent. There is none for a service of the host's, whose state may change unseen. */
export function hashOfLent(verifier: Verifier): string | undefined {
  const { ports = [], sockets = [] } = verifier.settings;
  if (ports.length + sockets.length > 0) return undefined;
  try {
    return hashOf(JSON.stringify([lentVariables(verifier), lentFiles(verifier).map(({ content }) => hashOf(content))]));
  } catch (error) {
    if (error instanceof SetupError) return undefined; // The trial reports it.
    throw error;
  }
}
