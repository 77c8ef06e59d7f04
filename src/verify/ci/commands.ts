// Cuts the scripts of a CI job into simple commands, each with the folder and the variables that it has there.
import { posix } from 'node:path';
import type { SyntaxNode } from 'unbash';
import { argumentOf, nodesOf, wordsOf } from '../../tools/commands/syntax.ts';
import type { Job, Variables } from './jobs.ts';

export interface CiCommand {
  /** The program and its arguments, without quotes. One that the shell would expand keeps its `$`. */
  words: string[];
  /** Relative to the project. The root is `.`. */
  folder: string;
  /** Only values that the workflow writes out. */
  env: Variables;
}

/** These say where programs, caches and registries are. On this machine that is for Belay and the user to say. */
const OF_THE_MACHINE =
  /^(PATH|HOME|TMPDIR|SHELL|ENV|BASH_ENV|CI|(LD|DYLD|GIT|GITHUB|XDG|SSL|BELAY|PIP|UV|POETRY|NPM_CONFIG|YARN|COREPACK|RUSTUP|SCCACHE)_\w+|\w+_(HOME|PROXY|WRAPPER|LAUNCHER)|VIRTUAL_ENV|CC|CXX|GO(PATH|ROOT|CACHE|MODCACHE|PROXY|TOOLCHAIN|OS|ARCH)|CARGO_(TARGET|BUILD|NET|REGISTR|TERM|INCREMENTAL|PROFILE)\w*|(MAVEN|GRADLE)_\w+|CARGO|JAVA_TOOL_OPTIONS|(FORCE_|CLI|PY_)COLORS?(_FORCE)?)$/i;
const WRAPPERS = ['sudo', 'time', 'env', 'exec', 'xvfb-run'];

export function commandsOf({ steps }: Pick<Job, 'steps'>): CiCommand[] {
  const commands: CiCommand[] = [];
  for (const step of steps) {
    let { folder, env } = step;
    for (const node of simpleCommands(step.script)) {
      const all = wordsOf(node).map(({ value }) =>
        value.replace(/\$\{?(\w+)\}?/g, (whole, name) => own(env, name) ?? whole),
      );
      const start = all.findIndex((word) => !WRAPPERS.includes(word) && !/^(\w+=|-)/.test(word));
      const words = start < 0 ? [] : all.slice(start);
      const prefix = node.prefix.flatMap((each) =>
        each.type === 'Assignment' && each.value.type === 'Word' ? `${each.name}=${argumentOf(each.value).value}` : [],
      );
      if (words[0] === 'cd') folder = posix.join(folder, words[1] ?? '.', '.');
      else if (words[0] === 'export') env = { ...env, ...assigned(words.map(withoutQuotes)) };
      else if (words[0] && !/^\.\.(\/|$)|\$/.test(folder)) {
        commands.push({ words, folder, env: forChecks({ ...env, ...assigned([...prefix, ...all.slice(0, start)]) }) });
      }
    }
  }
  return commands;
}

const own = (env: Variables, name: string): string | undefined => (Object.hasOwn(env, name) ? env[name] : undefined);
const withoutQuotes = (word: string): string => word.replace(/^(\w+=)(["'])(.*)\2$/s, '$1$3');

/** In the order in which they are written. */
function simpleCommands(script: string): Extract<SyntaxNode, { type: 'Command' }>[] {
  return (nodesOf(script) ?? []).filter((node) => node.type === 'Command').sort((a, b) => a.pos - b.pos);
}

const assigned = (words: readonly string[]): Variables =>
  Object.fromEntries(words.flatMap((word) => [...word.matchAll(/^(\w+)=([^$`]*)$/g)].map((match) => match.slice(1))));

const forChecks = (env: Variables): Variables =>
  Object.fromEntries(Object.entries(env).filter(([name]) => /^[A-Za-z_]\w*$/.test(name) && !OF_THE_MACHINE.test(name)));
