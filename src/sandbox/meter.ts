// Measures what a command's processes use together. The kernel's own limit on memory counts reserved addresses, of
// which JVMs, Go, V8 and sanitizers take terabytes, and most users have no right to make a control group.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import type { Limit, Limits, Shared } from '../core/sandbox.ts';

/** A process, with its resident memory in kilobytes. */
interface Reading {
  parent: number;
  session?: number;
  threads: number;
  kilobytes: number;
}

/** The processes that exist, and how to read one. */
export interface ProcessTable {
  everyMs: number;
  list(): Map<number, () => Reading | undefined>;
  /** The processes that began before one that has only just begun, where that is cheap to tell. */
  olderThan?(pid: number): number[];
  /** A process's memory, with each page that it shares divided among those who share it. */
  share?(pid: number): number | undefined;
}

function procFile(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'latin1');
  } catch {
    return ''; // The process has ended.
  }
}

const fieldOf = (text: string, name: string): number => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(text)?.[1]);

function readProcess(pid: string): Reading | undefined {
  const status = procFile(`${pid}/status`);
  if (!status) return undefined;
  return {
    parent: fieldOf(status, 'PPid'),
    session: fieldOf(status, 'NSsid'),
    threads: fieldOf(status, 'Threads'),
    // Pages of mapped files are left out, since the system takes them back when it needs room.
    kilobytes: fieldOf(status, 'RssAnon') + fieldOf(status, 'RssShmem') || 0,
  };
}

const PROC: ProcessTable = {
  everyMs: 200,
  list() {
    const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
    return new Map(pids.map((pid) => [Number(pid), () => readProcess(pid)]));
  },
  olderThan(pid) {
    try {
      return [...PROC.list().keys()].filter((each) => each < pid);
    } catch {
      return []; // The machine is short of descriptors.
    }
  },
  share(pid) {
    const rollup = procFile(`${pid}/smaps_rollup`);
    return fieldOf(rollup, 'Pss_Anon') + fieldOf(rollup, 'Pss_Shmem') || undefined;
  },
};

export const PS: ProcessTable = {
  everyMs: 1000,
  list() {
    const lines = execFileSync('/bin/ps', ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'rss='], { encoding: 'utf8' });
    const rows = [...lines.matchAll(/(\d+) +(\d+) +(\d+)/g)].map((row) => row.map(Number));
    return new Map(
      rows.map(([, pid = 0, parent = 0, kilobytes = 0]) => [pid, () => ({ parent, kilobytes, threads: 1 })]),
    );
  },
};

/**
 * Gives a function that reads all that a session's leader has started. Any other process is read only once, and the
 * `strangers` are not read at all.
 */
function familyOf(leader: number, table: ProcessTable, strangers: readonly number[] = []): () => Map<number, Reading> {
  let known = new Map([[leader, true], ...strangers.map((pid) => [pid, false] as const)]);
  return () => {
    const readers = table.list();
    const family = new Map<number, Reading>();
    const judged = new Map<number, boolean>();
    function belongs(pid: number): boolean {
      if (judged.has(pid)) return judged.get(pid) === true;
      judged.set(pid, false);
      const reading = known.get(pid) === false ? undefined : readers.get(pid)?.();
      if (!reading || !(known.get(pid) || reading.session === leader || belongs(reading.parent))) return false;
      judged.set(pid, true);
      family.set(pid, reading);
      return true;
    }
    for (const pid of readers.keys()) belongs(pid);
    known = judged;
    return family;
  };
}

const TABLE = process.platform === 'linux' ? PROC : PS;

/** A session's leader and all that it has started. */
export const processesOf = (leader: number): number[] => [...familyOf(leader, TABLE)().keys()];

type Usage = NonNullable<Shared['usage']>;

/** Where several commands are over a limit together, it is the one that uses the most that has exceeded it. */
function exceeded(
  leader: number,
  family: Map<number, Reading>,
  limits: Limits,
  table: ProcessTable,
  usage: Usage,
): Limit | undefined {
  const total = (amountOf: (pid: number, reading: Reading) => number): number =>
    [...family].reduce((sum, [pid, reading]) => sum + amountOf(pid, reading), 0);
  const own = {
    processes: total((_, { threads }) => threads),
    memoryMb: total((_, { kilobytes }) => kilobytes) / 1024,
  };
  usage.set(leader, own);
  const amounts = (limit: keyof typeof own): number[] => [...usage.values()].map((each) => each[limit]);
  const isOver = (limit: keyof typeof own): boolean =>
    amounts(limit).reduce((sum, amount) => sum + amount) > (limits[limit] ?? Number.POSITIVE_INFINITY);
  // That sum counts a page once for each fork that shares it. The exact one takes longer to read.
  if (isOver('memoryMb')) own.memoryMb = total((pid, { kilobytes }) => table.share?.(pid) ?? kilobytes) / 1024;
  return (['processes', 'memoryMb'] as const).find(
    (limit) => isOver(limit) && own[limit] === Math.max(...amounts(limit)),
  );
}

/** Calls `stop` if a process and all that it starts go over a limit, until the function that this returns is called. */
export function meter(
  leader: number,
  limits: Limits,
  stop: (limit: Limit) => void,
  table = TABLE,
  usage: Usage = new Map(),
): () => void {
  const readFamily = familyOf(leader, table, table.olderThan?.(leader));
  const timer = setInterval(() => {
    try {
      const limit = exceeded(leader, readFamily(), limits, table, usage);
      if (limit) stop(limit);
    } catch {
      // A machine that is short of processes or descriptors cannot list them. The next try may.
    }
  }, table.everyMs);
  return () => {
    clearInterval(timer);
    usage.delete(leader);
  };
}

/**
 * The limit that the kernel holds on processes, for a command that forks faster than it is measured. The kernel may
 * count all of the user's threads against it, so it lies well above those that exist.
 */
export function processCeiling({ processes }: Limits): number | undefined {
  const existing = Number(/\/(\d+)/.exec(procFile('loadavg'))?.[1]);
  return processes && existing ? existing + processes + Math.max(processes, 1024) : undefined;
}
