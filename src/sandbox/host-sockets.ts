// A read-only mount does not keep a command from connecting to a Unix socket, and the daemon behind one may do anything
// for it. Most lie in folders that are hidden anyway, but those of Nix, LXD and some databases do not.
import { readFileSync, realpathSync, statSync } from 'node:fs';

/** A line of Linux's table ends in the path, if the socket has one. */
const PATH = /^\S+: (?:\S+ +){6}(\/.*)$/gm;

/** The real paths of the sockets that programs of this Linux machine have open now. */
export function hostSockets(): string[] {
  const paths = [...readFileSync('/proc/net/unix', 'utf8').matchAll(PATH)].map(([, path = '']) => path);
  return [...new Set([...new Set(paths)].flatMap(socketAt))];
}

function socketAt(path: string): string[] {
  try {
    return statSync(path).isSocket() ? [realpathSync.native(path)] : [];
  } catch {
    return []; // No command could reach it either.
  }
}
