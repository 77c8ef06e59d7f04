import { posix } from 'node:path';
import type { Source } from './source.ts';
import type { Check } from './toolchains/toolchain.ts';

const INTERPRETER = /^(\.|source|(ba|z|da)?sh|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php)$/;
const WRAPPER = /^(\w+=.*|env|cross-env|exec|time|npx|c8|nyc|!|if|then|else|do)$/;
const SETTINGS_FLAG = /^(--config|--require|--import|--loader|--project|-r)$/;
const IMPLIED: Record<string, string[]> = {
  make: ['GNUmakefile', 'makefile', 'Makefile'],
  just: ['justfile', 'Justfile', '.justfile'],
};

/** The files that a check runs or takes its settings from. Those that it only looks at, as `grep` does, are source. */
export function scriptFiles(check: Pick<Check, 'package' | 'definition'>, { files }: Source): string[] {
  return check.definition.flatMap((text) => {
    let folder = check.package;
    return text.split(/[;&|()\n]+/).flatMap((command) => {
      const words = (command.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? []).map((word) => word.replace(/["']/g, ''));
      const start = words.findIndex((word) => !WRAPPER.test(word));
      const [program = '', ...rest] = words.slice(start);
      if (program === 'cd') folder = posix.join(folder, rest[0] ?? '.');
      const locate = (word: string): string => posix.join(folder, word);

      const args = rest.flatMap((word) => (word.startsWith('--') ? word.split('=') : word));
      const settings = args.filter((_, at) => SETTINGS_FLAG.test(args[at - 1] ?? '') && program !== 'grep');
      const runsScript = INTERPRETER.test(posix.basename(program)) && !args.includes('--check');
      const script = runsScript ? args.find((word) => !settings.includes(word) && files.has(locate(word))) : undefined;
      const named = [program, script ?? '', ...settings].map(locate).filter((path) => files.has(path));
      return [...named, ...(Object.hasOwn(IMPLIED, program) ? (IMPLIED[program] ?? []) : []).map(locate)];
    });
  });
}
