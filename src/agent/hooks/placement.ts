// Where a hook runs. Outside the sandbox, one that runs the project's code would run whatever the agent had written.
import { existsSync, statSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { smallText } from '../../config/credentials.ts';
import type { Hook } from '../../config/hooks.ts';
import type { Mount } from '../../core/sandbox.ts';
import { isWithin, realPathOf } from '../../sandbox/paths.ts';
import { outputsOf } from '../../tools/commands/written.ts';

/** Programs that run a project's scripts, plugins or settings. */
const PROJECT_TOOLS =
  `bazel belay biome black bun bundle bunx cabal cargo cmake composer ctest dart deno direnv dotnet dprint eslint
  flake8 flutter git golangci-lint gradle grunt gulp hatch isort jest lefthook lint-staged meson mise mix mocha mvn mypy
  ninja nix nox npm npx nx oxlint pdm php-cs-fixer phpstan phpunit pipenv pnpm pnpx poetry pre-commit prettier psalm pylint
  pyright pytest rake rspec rubocop ruff rustfmt sbt standardrb stylelint terraform tox ts-node tsc tsx turbo uv uvx vite
  vitest webpack yarn zig`.split(/\s+/);

const USES_PROJECT = new RegExp(
  [
    String.raw`(?<![\w.-])(${PROJECT_TOOLS.join('|')})(?![\w./-])`,
    // These are ordinary words too, so they count only where a command begins.
    String.raw`(?<=(^|[;&|(\[]|\b(then|do|if|exec|xargs)\b) ?["']?)(make|just|task|stack|swift|go)(?=["' ;]|$)`,
    // A script counts even while it does not exist, since a background command could create it at any moment.
    String.raw`\b((ba|z)?sh|python[\d.]*|node|ruby|perl|php|source) +(-\S+ +)*["']?[\w.][\w.-]*[./]\w+`,
    // In these forms Python imports from the current folder.
    String.raw`\bpython[\d.]* +(-[a-zA-Z]+ +)*(-[cm]?(?!\S)|<)`,
    String.raw`CLAUDE_PROJECT_DIR|BELAY_PROJECT_DIR|node_modules|\.venv|(?<![^\s;&|(])\.\.?/[\w.]`,
  ].join('|'),
  'm',
);

/** No program runs a file with such a name or takes settings from it, so it does no harm if an agent's code writes it. */
const LOG = /\.(log|txt|out|jsonl|ndjson|csv|tsv)$|[/._-]logs?$/i;

export interface Placement {
  isOutside: boolean;
  /** What it names of the project, if that is why it is confined. Its answer may then be the agent's own. */
  uses: string | undefined;
  /** The user's own files that it needs in the sandbox. A log that it writes may not exist yet. */
  mounts: Mount[];
}

/** `folder` is where the hook starts, and holds all that the agent can write. */
export function placementOf({ command, whose, sandbox }: Hook, folder: string): Placement {
  if (whose === 'user' && sandbox === false) return { isOutside: true, uses: undefined, mounts: [] };
  const named = filesNamedIn(command, folder);
  const isProjects = (path: string): boolean => [path, realPathOf(path)].some((each) => isWithin(folder, each));
  const own = named.filter((path) => !isProjects(path));
  const texts = [command, ...own.filter(isScript).map(codeOf)];
  const uses =
    named.find(isProjects) ??
    importedBy(command) ??
    texts.flatMap((text) => USES_PROJECT.exec(text.replace(/^\s+/gm, ''))?.[0] ?? [])[0];
  if (whose === 'project') return { isOutside: false, uses, mounts: [] };
  // Scripts in a `hooks` folder often share code. Any other folder, such as `~/.claude`, may hold keys.
  const paths = own.flatMap((path) => [...(/^.*\/hooks(?=\/)/.exec(path) ?? []), path]);
  const outputs = texts.flatMap((text) => logsWrittenBy(text, folder));
  const mounts = [...new Set([...paths, ...outputs])].map((path) => ({ path, writable: outputs.includes(path) }));
  return { isOutside: uses === undefined && !sandbox, uses, mounts };
}

const withHome = (command: string): string => command.replace(/\$HOME\b|\$\{HOME\}|(?<![^\s"'=<>])~(?=\/)/g, homedir());

/** The logs in the user's home to which a line or a shell script plainly sends output. */
const logsWrittenBy = (text: string, folder: string): string[] =>
  outputsOf(withHome(text))
    .map((path) => resolve(folder, path))
    .filter((path) => LOG.test(path) && isWithin(homedir(), path) && !isWithin(folder, path))
    .filter((path) => isFile(path) || !existsSync(path));

function filesNamedIn(command: string, folder: string): string[] {
  const atHome = withHome(command);
  // A word is tried with its quotes taken out, and also piece by piece, since a quoted one may be a line for `sh -c`.
  const words = atHome.match(/(?:"[^"]*"|'[^']*'|\\.|[^\s"'\\;&|<>()])+/g) ?? [];
  const readings = [...words.map((word) => word.replace(/["'\\]/g, '')), ...atHome.split(/[\s"'`;&|<>()=]+/)];
  return [...new Set(readings.filter(Boolean).map((word) => resolve(folder, word)))].filter(isFile);
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false; // The word is no path.
  }
}

/** A log that the hook writes to is no script, and neither is a compiled program. */
const isScript = (path: string): boolean =>
  /\.([cm]?[jt]s|(ba|z)?sh|py|rb|pl|php)$/.test(path) || smallText(path).startsWith('#!');

const codeOf = (path: string): string => smallText(path).replace(/^\s*(#(?!!)|\/\/).*$/gm, '');

/** A package that a line such as `node -e` would look for in the project. */
const importedBy = (command: string): string | undefined =>
  [...command.matchAll(/\b(?:require\(|import\(?|from) ?\\?["']([^"'\\]+)/g)]
    .map(([, name = '']) => name)
    .find((name) => !isBuiltin(name));
