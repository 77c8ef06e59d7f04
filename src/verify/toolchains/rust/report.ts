// Reads what `cargo test` prints. Stable Rust has no format for machines, so test results come from the text.
import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import type { TestOutcome } from '../../receipt.ts';
import { jsonOn } from '../../shim.ts';
import type { Report, Test } from '../toolchain.ts';
import { exampleAt, includedExamples, locator } from './code.ts';
import { crateAt } from './crate.ts';
import { isSource } from './manifest.ts';

/** A folder above the program may end in a hash too. */
const PROGRAM = /^ +Running .*[/\\]([\w-]+-[\da-f]{16})\b(?![/\\])/;
const DOCS = /^ +Doc-tests (\S+)/;
/** Not anchored, as a test's child process may have left half a line. */
const RESULT = /test (\S+|[^\n]+? \(line \d+\))(?: - [a-z ]+)? +\.\.\. (\w*)/g;
const EXAMPLE = /^(.+?) - (.*?) ?\(line (\d+)\)$/;

interface Target {
  /** Its root file, relative to the project. */
  root: string;
  isIntegration: boolean;
}

type Result = Pick<Test, 'outcome' | 'detail'> & { name: string };

/** `texts` are the project's Rust files. */
export function parseRun(log: string, checkout: string, texts: ReadonlyMap<string, string>): Report {
  const text = stripVTControlCharacters(log);
  const targets = targetsIn(text, checkout);
  const reports = text.split(/^(?= +(?:Running|Doc-tests) )/m).flatMap((section): Report | [] => {
    const library = DOCS.exec(section)?.[1]?.replaceAll('-', '_');
    const target = targets.get(library ?? PROGRAM.exec(section)?.[1] ?? '');
    if (!target) return [];
    const lastStart = [...section.matchAll(/^running \d+ tests?$/gm)].at(-1)?.index ?? -1;
    const finished = section.lastIndexOf('\ntest result: ') >= lastStart;
    const results = resultsIn(section, finished);
    const tests = library ? docTests(results, target, texts) : codeTests(results, target, texts);
    // It crashed, or has a harness of its own.
    if (/^error: \w*test failed/m.test(section) && !results.some(({ outcome }) => outcome === 'failed')) {
      tests.push({ file: target.root, path: [], outcome: 'failed', detail: section.trim(), inline: true });
    }
    return { tests, finished };
  });
  return { tests: reports.flatMap(({ tests }) => tests), finished: reports.every(({ finished }) => finished) };
}

/** The project's test programs by file name, and its libraries by crate name. */
function targetsIn(text: string, checkout: string): Map<string, Target> {
  const artifact = z.object({
    target: z.object({ name: z.string(), kind: z.array(z.string()), src_path: z.string(), doctest: z.boolean() }),
    executable: z.string().nullable(),
  });
  const targets = new Map<string, Target>();
  for (const line of text.split('\n')) {
    const { target, executable } = artifact.safeParse(jsonOn(line)).data ?? {};
    if (!target?.src_path.startsWith(`${checkout}/`)) continue;
    const found = { root: posix.relative(checkout, target.src_path), isIntegration: target.kind.includes('test') };
    if (executable) targets.set(posix.basename(executable), found);
    if (target.doctest) targets.set(target.name.replaceAll('-', '_'), found);
  }
  return targets;
}

/** What a test prints may come between its name and its result, so the closing list of failures decides. */
function resultsIn(section: string, finished: boolean): Result[] {
  const lists = [...section.matchAll(/^failures:\n((?: {4}.+\n)+)/gm)];
  const failed = new Set(lists.flatMap(([, names = '']) => names.split('\n').map((name) => name.trim())));
  const outputs = section.split(/^(?:---- (.+) stdout ----|failures:)$/m);
  const details = new Map(outputs.map((name, at) => [name, outputs[at + 1]?.trim()]));
  const said = new Map([...section.matchAll(RESULT)].map(([, name = '', word]) => [name, word]));
  return [...said].map(([name, word]) => {
    const hasFailed = failed.has(name) || word === 'FAILED' || (!finished && word !== 'ok');
    const outcome: TestOutcome = word === 'ignored' ? 'skipped' : hasFailed ? 'failed' : 'passed';
    return { name, outcome, detail: outcome === 'failed' ? details.get(name) : undefined };
  });
}

function codeTests(results: Result[], { root, isIntegration }: Target, texts: ReadonlyMap<string, string>): Test[] {
  const locate = locator(crateAt(root, texts));
  return results.map(({ name, ...result }) => {
    const path = name.split('::');
    const { file, code } = locate(path);
    return { ...result, file, path, ...((!isIntegration || isSource(file)) && { inline: true, code }) };
  });
}

/** An example is named by its item, without the line, which any edit moves. */
function docTests(results: Result[], { root }: Target, texts: ReadonlyMap<string, string>): Test[] {
  const lines = new Map<string, string[]>();
  return results.map(({ name, ...result }) => {
    const [, printed = '', item = name, line] = EXAMPLE.exec(name) ?? [];
    // The path is relative to the workspace, which is some folder above the crate's root.
    const folders = root.split('/').map((_, at, parts) => parts.slice(0, -1 - at).join('/'));
    const file = folders.map((folder) => posix.join(folder, printed)).find((path) => texts.has(path));
    const path = [...item.split('::').filter(Boolean), 'doc test'];
    if (!file) return { ...result, file: root, path, inline: true };
    if (!lines.has(file)) lines.set(file, texts.get(file)?.split('\n') ?? []);
    return {
      ...result,
      file,
      path,
      inline: true,
      code: exampleAt(file, lines.get(file) ?? [], Number(line)) ?? includedExamples(file, texts),
    };
  });
}
