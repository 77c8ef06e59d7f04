import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import prelude from './shim.sh?raw';
import type { Listener, Report } from './toolchains/toolchain.ts';

const MAX_LOG_BYTES = 256 * 1024 * 1024;

export interface Shim {
  program: string;
  /** Follows shim.sh, and calls `record` where the program is asked to run tests. */
  script: string;
  parse(log: string): Promise<Report>;
}

/** Hears a runner that reports only on its output, however a command comes to start it. */
export function listenThrough(folder: string, { program, script, parse }: Shim): Listener {
  const [bin, logs] = [join(folder, 'bin'), join(folder, 'logs')];
  for (const path of [bin, logs]) mkdirSync(path, { recursive: true });
  writeFileSync(join(bin, program), prelude + script, { mode: 0o755 });

  async function readLog(path: string): Promise<Report> {
    const stats = lstatSync(path);
    if (!stats.isFile() || stats.size > MAX_LOG_BYTES) return { tests: [], finished: false };
    const { tests, finished } = await parse(readFileSync(path, 'utf8'));
    return { tests, finished: finished && existsSync(`${path}.status`) };
  }

  return {
    env: {},
    mounts: [
      { path: folder, writable: false },
      { path: logs, writable: true },
    ],
    bin,
    async read() {
      const reports: Report[] = [];
      for (const name of readdirSync(logs))
        if (!name.endsWith('.status')) reports.push(await readLog(join(logs, name)));
      if (reports.length === 0) return undefined;
      return { tests: reports.flatMap(({ tests }) => tests), finished: reports.every(({ finished }) => finished) };
    },
  };
}

/** The object on a line of a log, if it is one that a tool could have written. */
export function jsonOn(line: string): unknown {
  try {
    return line.startsWith('{"') ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}
