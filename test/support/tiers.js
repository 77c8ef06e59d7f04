// Sorts the test files into tiers by what they need. A file needs whatever the files that it imports from test/ do.
//
// - `quick` starts neither Belay, a sandbox nor a program other than git. Whatever starts one learns from programs.ts
//   whether it can, so a quick file does not import that.
// - `programs` asks for a program other than bubblewrap, which CI may still be installing.
// - `private` gets a process of its own, where the other tiers share theirs. It mocks a module, or it points the process's
//   environment at a container engine, and nothing that it leaves behind may go on to ask the machine's own engine.
// - `plain` is all others.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const PROGRAMS = 'test/support/programs.ts';
const ASKS_FOR_A_PROGRAM = /\bworks\(|\bneeding\((?!'(bubblewrap|bwrap)', hasBubblewrap\))|\.ci\/cache/;

const files = new Map();

function read(path) {
  if (!files.has(path)) {
    const text = readFileSync(path, 'utf8');
    const named = [...text.matchAll(/'(\.[^']+\.ts)'/g)].map(([, name]) => join(dirname(path), name));
    files.set(path, { text, imports: named.filter((each) => each.startsWith('test/') && existsSync(each)) });
  }
  return files.get(path);
}

function tierOf(file) {
  if (/vi\.mock\(|useEngines\(/.test(read(file).text)) return 'private';
  const reached = new Set([file]);
  for (const each of reached) for (const imported of read(each).imports) reached.add(imported);
  if (!reached.delete(PROGRAMS)) return 'quick';
  return [...reached].some((each) => ASKS_FOR_A_PROGRAM.test(read(each).text)) ? 'programs' : 'plain';
}

export const filesIn = (tier) =>
  readdirSync('test', { recursive: true })
    .flatMap((path) => (path.endsWith('.test.ts') ? join('test', path) : []))
    .filter((file) => tierOf(file) === tier);
