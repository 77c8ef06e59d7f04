import { readFileSync } from 'node:fs';
import { codeOf } from '../core/errors.ts';
import type { Owner } from '../core/events.ts';

/** The boot and the clock tick at which Linux started a process, unless it has ended. */
function birthOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    return fields[0] === 'Z' ? undefined : `${boot}/${fields[19]}`;
  } catch {
    return undefined;
  }
}

const ownBirth = birthOf(process.pid);

export const thisProcess = (): Owner => ({ pid: process.pid, birth: ownBirth });

/** Whether an owner on this machine still runs. */
export function isRunning({ pid, birth }: Owner): boolean {
  if (birth) return birthOf(pid) === birth;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
