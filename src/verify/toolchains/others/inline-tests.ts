// Tests that lie in source files, in languages whose checks give only an exit code. Reading alone can show a change to one.
import { hashOf } from '../../../core/hash.ts';
import { type Source, textOf } from '../../source.ts';
import type { InlineTest } from '../toolchain.ts';

/** A test's name, and its code without layout or comments. */
type Found = [name: string, code: string[]];

const ZIG_TOKEN = /\/\/.*|\\\\.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\S/g;
/** An example and its result, which end at an empty line or with the documentation. */
const ELIXIR_DOCTEST = /^[ \t]*iex(?:\(\d+\))?>.*(?:\r?\n(?![ \t]*(?:"""|'''|```|\r?$)).*)*/gm;

function zigTests(text: string): Found[] {
  const tokens = (text.match(ZIG_TOKEN) ?? [])
    .filter((token) => !token.startsWith('//'))
    .filter((token, at, all) => token !== ',' || !/^[)}]$/.test(all[at + 1] ?? ''));
  return tokens.flatMap((token, at): Found[] => {
    const start = token === 'test' ? tokens.indexOf('{', at) : -1;
    if (start < 0) return [];
    let end = start + 1;
    for (let depth = 1; depth > 0 && end < tokens.length; end++) {
      depth += Number(tokens[end] === '{') - Number(tokens[end] === '}');
    }
    const name = tokens.slice(at + 1, start).join('');
    const code = tokens.slice(start + 1, end - 1);
    // A test without a name lists the files whose tests run, and a new file adds a line there.
    if (!name)
      return code
        .join(' ')
        .split(';')
        .filter(Boolean)
        .map((line) => ['test', [line.trim()]]);
    return [[name.replace(/^"|"$/g, ''), code]];
  });
}

const elixirTests = (text: string): Found[] =>
  (text.match(ELIXIR_DOCTEST) ?? []).map((example) => ['doctest', example.trim().split(/\s*\n\s*/)]);

const READERS = [
  { file: /\.zig$/, read: zigTests },
  { file: /\.ex$/, read: elixirTests },
];

export async function inlineTests(source: Source): Promise<InlineTest[]> {
  const tests: InlineTest[] = [];
  for (const { file: pattern, read } of READERS) {
    for (const [file, content] of await source.read([...source.files.keys()].filter((path) => pattern.test(path)))) {
      for (const [name, code] of read(textOf(content))) {
        tests.push({ file, path: [name], code: { hash: hashOf(JSON.stringify(code)), files: [file] } });
      }
    }
  }
  return tests;
}
