// Which TCP ports a command's processes listen on.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { promisify } from 'node:util';

const LISTENING = '0A';

/** Reads the ports from a text that has Linux's links for some processes' descriptors, and its tables of sockets. */
export function portsIn(listing: string): number[] {
  const own = new Set([...listing.matchAll(/socket:\[(\d+)\]/g)].map(([, inode]) => inode));
  const ports = listing.split('\n').flatMap((row) => {
    const [, address = '', , state, , , , , , inode] = row.trim().split(/\s+/);
    return state === LISTENING && own.has(inode) ? Number.parseInt(address.split(':')[1] ?? '', 16) : [];
  });
  return sorted(ports);
}

const sorted = (ports: number[]): number[] => [...new Set(ports)].sort((a, b) => a - b);

/** A process may end at any moment, and what it had is then gone. */
function orNothing<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

function socketsOf(pid: number): string[] {
  const links = orNothing(() => readdirSync(`/proc/${pid}/fd`))
    .flatMap((descriptor) => orNothing(() => [readlinkSync(`/proc/${pid}/fd/${descriptor}`)]))
    .filter((link) => link.startsWith('socket:'));
  const tables = links.length > 0 ? ['tcp', 'tcp6'] : [];
  return [...links, ...tables.flatMap((name) => orNothing(() => [readFileSync(`/proc/${pid}/net/${name}`, 'latin1')]))];
}

/** The ports of these processes of the host. */
export async function portsOf(pids: readonly number[]): Promise<number[]> {
  if (process.platform === 'linux') return portsIn(pids.flatMap(socketsOf).join('\n'));
  const args = ['-nP', '-a', '-iTCP', '-sTCP:LISTEN', '-Fn', '-p', pids.join(',')];
  // lsof fails when one of the processes has no port.
  const { stdout = '' } = await promisify(execFile)('/usr/sbin/lsof', args).catch(
    (error: { stdout?: string }) => error,
  );
  return sorted([...stdout.matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => Number(port)));
}
