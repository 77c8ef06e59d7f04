// What the measures of growth share.
import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openSqliteStore } from '../src/store/sqlite.ts';
import { commitAll, writeFiles } from './files.js';
import { median } from './median.js';

const SAMPLES = 5;
export const LAUNCHER = join(import.meta.dirname, '../bin/belay.js');
export const root = mkdtempSync(join(tmpdir(), 'belay-growth-'));

/** A new home with a small project, and a way to run the scripted model there. */
export function place(script, files = 1) {
  const home = mkdtempSync(join(root, 'home-'));
  const cwd = join(home, 'project');
  const sources = Array.from({ length: files }, (_, n) => [`src/${n % 400}/${n}.js`, `export default ${n};\n`]);
  writeFiles(cwd, Object.fromEntries(sources));
  commitAll(cwd);
  writeFiles(home, { 'script.json': JSON.stringify(script) });
  const options = { cwd, env: { PATH: process.env.PATH, HOME: home }, maxBuffer: Number.POSITIVE_INFINITY };
  const belay = (...args) => execFileSync(process.execPath, [LAUNCHER, ...args], { ...options, stdio: 'pipe' });
  const model = ['--model', `scripted/${home}/script.json`, '--max-rounds', '100000'];
  return { belay, model, options, openStore: () => openSqliteStore(join(home, '.local/state/belay')) };
}

export const timeOf = (work) =>
  median(
    Array.from({ length: SAMPLES }, () => {
      const start = performance.now();
      work();
      return performance.now() - start;
    }),
  );

export const calling = (name, input) => ({ calls: [{ name, arguments: input }] });
export const ANSWER = { text: 'Scripted.' };
