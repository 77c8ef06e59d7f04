// Reads the events of `go test -json`. They name packages and tests; the source says in which files those are.
import { posix } from 'node:path';
import * as z from 'zod';
import type { TestOutcome } from '../../receipt.ts';
import { jsonOn } from '../../shim.ts';
import { type Source, textOf } from '../../source.ts';
import type { Report, Test } from '../toolchain.ts';
import { filesNamed, moduleFolders } from './modules.ts';

const OUTCOMES = new Map<string, TestOutcome>([
  ['pass', 'passed'],
  ['fail', 'failed'],
  ['skip', 'skipped'],
]);
const DECLARATION = /^func\s+((?:Test|Example|Fuzz)[\p{L}\p{N}_]*)\s*\(/gmu;
const FRAMING = /^\s*(=== [A-Z]+ |--- (PASS|FAIL|SKIP): )/;

/** A test, or a package where it has no name. Without an outcome, it began and never ended. */
interface Heard {
  name: string;
  outcome?: TestOutcome | undefined;
  output: string;
  saidPass?: boolean;
}

export async function parseEvents(log: string, source: Source): Promise<Report> {
  const packages = packagesIn(log);
  const modules = await moduleFolders(source);
  const declared = await declaredTests(source);
  const tests = [...packages].flatMap(([importPath, heard]) => {
    const folder = folderOf(importPath, modules);
    return testsOf(heard, folder, declared.get(folder) ?? new Map());
  });
  return { tests, finished: [...packages.values()].flat().every(({ outcome }) => outcome) };
}

function packagesIn(log: string): Map<string, Heard[]> {
  const text = z.string().default('');
  const schema = z.object({
    Action: text,
    Package: text,
    Test: text,
    Output: text,
    ImportPath: text,
    FailedBuild: text,
  });
  const packages = new Map<string, Heard[]>();
  const latest = new Map<string, Heard>();
  const builds = new Map<string, string>();
  for (const line of log.split('\n')) {
    // Older versions of Go tell of a failed build in plain text.
    const [, unbuilt] = /^FAIL\t(\S+) \[(?:build|setup) failed\]$/.exec(line) ?? [];
    const event = schema.safeParse(unbuilt ? { Action: 'fail', Package: unbuilt } : jsonOn(line)).data;
    if (!event || event.Test.startsWith('Benchmark')) continue;
    if (!event.Package) {
      builds.set(event.ImportPath, (builds.get(event.ImportPath) ?? '') + event.Output);
      continue;
    }
    const key = `${event.Package} ${event.Test}`;
    let heard = latest.get(key);
    // With -count, or in two packages of one folder, a name runs again.
    if (!heard || event.Action === 'run') {
      heard = { name: event.Test, output: '' };
      latest.set(key, heard);
      if (!packages.has(event.Package)) packages.set(event.Package, []);
      packages.get(event.Package)?.push(heard);
    }
    if (event.FailedBuild) heard.output += builds.get(event.FailedBuild) ?? '';
    if (!FRAMING.test(event.Output)) heard.output += event.Output;
    if (event.Output.includes('--- PASS: ')) heard.saidPass = true;
    // When a test ends the process with 0, Go credits it with the package's pass.
    const isUnearned = event.Action === 'pass' && event.Test && !heard.saidPass;
    if (!isUnearned) heard.outcome = OUTCOMES.get(event.Action) ?? heard.outcome;
  }
  return packages;
}

function testsOf(heard: readonly Heard[], folder: string, declared: ReadonlyMap<string, string>): Test[] {
  const anyFile = posix.join(folder, '*.go');
  const tests = heard.flatMap(({ name, outcome = 'failed', output }): Test | [] => {
    const path = name.split('/');
    const detail = outcome === 'failed' ? output.trim() : undefined;
    return name ? { file: declared.get(path[0] as string) ?? anyFile, path, outcome, detail } : [];
  });
  const whole = heard.find(({ name }) => !name);
  if (whole?.outcome !== 'failed' || tests.some(({ outcome }) => outcome === 'failed')) return tests;

  // It did not build, or TestMain failed.
  const files = tests.length === 0 && declared.size > 0 ? new Set(declared.values()) : [anyFile];
  const failure = { path: [], outcome: 'failed', detail: whole.output.trim(), inline: true } satisfies Partial<Test>;
  return [...tests, ...[...files].map((file) => ({ file, ...failure }))];
}

function folderOf(importPath: string, modules: ReadonlyMap<string, string>): string {
  const owners = [...modules].filter(([path]) => `${importPath}/`.startsWith(`${path}/`));
  const [path, folder] = owners.sort(([a], [b]) => b.length - a.length)[0] ?? ['', '.'];
  return posix.join(folder, importPath.slice(path.length));
}

/** For each folder, the file of each test. Where build tags allow a name in several files, the first stands for all. */
async function declaredTests(source: Source): Promise<Map<string, Map<string, string>>> {
  const folders = new Map<string, Map<string, string>>();
  for (const [path, content] of await source.read(filesNamed(source, /_test\.go$/))) {
    const tests = folders.get(posix.dirname(path)) ?? new Map<string, string>();
    folders.set(posix.dirname(path), tests);
    for (const [, name = ''] of textOf(content).matchAll(DECLARATION)) if (!tests.has(name)) tests.set(name, path);
  }
  return folders;
}
