// Cuts a script such as `a && b` into links that can run one by one, so that a link that always fails hides no other.
import { parse } from 'unbash';
import type { Check } from '../toolchain.ts';

export interface Link {
  /** The script that it is written in. */
  script: string;
  /** Its own command. */
  command: string;
  /** That command with the `cd`, `export` and chores that belong to it. */
  text: string;
}

/** These change the shell for every later link. */
const STATE = /^(cd|pushd|popd|export|unset|set|source|\.|eval|umask|ulimit)\s|^(\w+=\S*\s*)+$/;
/** These check nothing, and so go with a neighbour. */
const CHORE =
  /^(shx |(?:npm|pnpm|yarn|bun)(?: run)? (?=clean))?(clean|rm|rimraf|del|del-cli|premove|mkdir|mkdirp|cp|mv|ln|touch|chmod|echo|sleep|true|clear)(\s|$)/;
/** Each check has a sandbox of its own, so a server or a file outside the tree would not last until the next link. */
const LASTING =
  /\/tmp\b|\$\{?(TMPDIR|HOME)\b|~\/|\b(start|serve|up|pm2|forever|nohup|daemon\w*)\b|(?<![&<>|])&(?![&>])/;

const CALL =
  /^(?:(?:npm|pnpm|yarn|bun) run(?:-script)?|node --run|pnpm|yarn|npm(?= test$))(?: -s| --silent)? (\S+?)(?: -s| --silent)?$/;
const SERIES = /^(?:run-s|npm-run-all2?)(?: -s| --silent| --serial| --sequential)?((?: [^\s-]\S*)+)$/;
const LAUNCHER = /^(\w+=.*|-.*|env|cross-env|npx|pnpx|bunx|npm|pnpm|yarn|run|exec|c8|nyc)$/;
const INTERPRETER = /^(node|tsx|ts-node|bun|sh|bash|python3?)$/;
const LINTER =
  /^(eslint|xo|standard|ts-standard|semistandard|neostandard|prettier|biome|oxlint|oxfmt|dprint|tslint|jshint|stylelint|markdownlint\S*|remark|cspell|knip|publint|attw|tsd|tstyche|dtslint|flow|svelte-check|eclint|size-limit|audit|\S*lint)$/;
/** These linters ask a server, and without one report faults in the project instead of an error of the network. */
const ASKS_SERVER = /^(template-oss-check|markdown-link-check|linkinator|lychee)$/;
const COMPILER = /^(tsc|tsgo|vue-tsc|tshy|babel|swc|rollup|webpack|esbuild|tsup|tsdown|unbuild|microbundle|ncc)$/;
const RUNNER = /\b(jest|vitest|_?mocha|ava|tap|tape|uvu|jasmine|karma|borp)\b|\s--test\b/;

/** The links of these scripts, with those of the scripts that they call in turn. `withHooks` adds `pre` and `post`. */
export function linksOf(
  scripts: ReadonlyMap<string, string>,
  name: string,
  withHooks: (name: string) => string[],
  callers: readonly string[] = [],
): Link[] {
  return withHooks(name).flatMap((script) =>
    cut(scripts.get(script) ?? '').flatMap(({ command, text }) => {
      const called = command === text ? scriptsCalledBy(command, [...scripts.keys()]) : [];
      const path = [...callers, name];
      if (called.length === 0 || called.some((each) => path.includes(each))) return { script, command, text };
      return called.flatMap((each) => linksOf(scripts, each, withHooks, path));
    }),
  );
}

export const canRunApart = (links: readonly Link[]): boolean =>
  !links.some(({ script, text }) => LASTING.test(`${script} ${text}`));

function cut(script: string): Omit<Link, 'script'>[] {
  const whole = script.trim() ? [{ command: script.trim(), text: script.trim() }] : [];
  const { commands, errors } = parse(script);
  const chain = commands.length === 1 && !errors?.length && !commands[0]?.background ? commands[0]?.command : undefined;
  if (chain?.type !== 'AndOr' || chain.operators.includes('||')) return whole;

  const links: Omit<Link, 'script'>[] = [];
  const state: string[] = [];
  let lead: string[] = [];
  let trail: string[] = [];
  for (const command of chain.commands.map(({ pos, end }) => script.slice(pos, end))) {
    if (STATE.test(command)) state.push(command);
    if (STATE.test(command) || CHORE.test(command)) {
      trail.push(command);
      continue;
    }
    links.push({ command, text: [...lead, ...trail, command].join(' && ') });
    [lead, trail] = [[...state], []];
  }
  const last = links.at(-1);
  if (last) last.text = [last.text, ...trail].join(' && ');
  return last ? links : whole;
}

/** The scripts that a command runs one after another, if that is all it does. */
function scriptsCalledBy(command: string, names: readonly string[]): string[] {
  const plain = command.replace(/["']/g, '');
  const called = CALL.exec(plain)?.[1];
  // pnpm takes a pattern, of which this knows the usual form.
  const prefix = /^\/\^([\w:-]+)(?:\.[*+])?\/$/.exec(called ?? '')?.[1];
  if (prefix) return names.filter((name) => name.startsWith(prefix));
  if (called) return names.filter((name) => name === called);

  const found = (SERIES.exec(plain)?.[1]?.trim().split(' ') ?? []).map((word) => {
    const start = /^([^*]*)\*$/.exec(word)?.[1];
    const fits = (name: string): boolean =>
      start === undefined ? name === word : name.startsWith(start) && !name.slice(start.length).includes(':');
    return names.filter(fits);
  });
  return found.every((each) => each.length > 0) ? found.flat() : [];
}

/** The program that a link runs, with its script if it is an interpreter. It stays the same when options change. */
export function titleOf({ command }: Link): string {
  const words = command
    .replace(/\s(--filter|-F)\s+\S+/g, '')
    .split(/\s+/)
    .filter((word) => !LAUNCHER.test(word));
  if (/\saudit\b/.test(command)) return 'audit';
  return words.slice(0, INTERPRETER.test(words[0] ?? '') ? 2 : 1).join(' ') || command;
}

export const asksServer = (link: Link): boolean => ASKS_SERVER.test(titleOf(link));

export function kindOf(link: Link): Check['kind'] {
  const title = titleOf(link);
  if (LINTER.test(title) || asksServer(link)) return 'lint';
  if (COMPILER.test(title)) return /--noEmit/i.test(link.command) ? 'lint' : 'build';
  if (RUNNER.test(link.command)) return undefined;
  if (/lint|format|type-?check/.test(link.script)) return 'lint';
  return /build|compile/.test(link.script) ? 'build' : undefined;
}

/** The link that keeps the script's name, so that its tests keep their check when a link is added beside them. */
export function mainLink(links: readonly Link[], script: string): Link | undefined {
  const testing = links.filter((link) => !kindOf(link));
  const own = (link: Link): boolean => link.script === script;
  return (
    testing.find(({ command }) => RUNNER.test(command)) ??
    testing.find(own) ??
    testing[0] ??
    links.find(own) ??
    links[0]
  );
}
