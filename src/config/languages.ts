import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { smallText } from './credentials.ts';

export interface Language {
  name: string;
  /** How such projects are usually built and tested. A receipt finds the real checks. */
  commands: string[];
}

type Kind = [name: string, marker: RegExp, ...commands: string[]];

/** Of the kinds in one row, the first that fits counts. */
const KINDS: Kind[][] = [
  [['Rust', /^Cargo\.toml$/, 'cargo build', 'cargo test']],
  [['Zig', /^build\.zig(\.zon)?$/, 'zig build', 'zig build test']],
  [
    ['Deno', /^deno\.jsonc?$/, 'deno test'],
    ['Bun', /^bun\.lockb?$/, 'bun test'],
    ['Node.js', /^pnpm-lock\.yaml$/, 'pnpm test'],
    ['Node.js', /^yarn\.lock$/, 'yarn test'],
    ['Node.js', /^package\.json$/, 'npm test'],
  ],
  [['Swift', /^Package\.swift$/, 'swift build', 'swift test']],
  [['Ruby', /^Gemfile$/, 'bundle exec rake test']],
  [['Elixir', /^mix\.exs$/, 'mix compile', 'mix test']],
  [
    ['Haskell', /^stack\.yaml$/, 'stack build', 'stack test'],
    ['Haskell', /.\.cabal$/, 'cabal build', 'cabal test'],
  ],
  [
    ['Kotlin', /^(build|settings)\.gradle\.kts$/, 'gradle build', 'gradle test'],
    ['Java (Gradle)', /^build\.gradle$/, 'gradle build', 'gradle test'],
    ['Java (Maven)', /^pom\.xml$/, 'mvn compile', 'mvn test'],
  ],
  [['.NET', /\.(csproj|sln)$/, 'dotnet build', 'dotnet test']],
  [['Dart/Flutter', /^pubspec\.yaml$/, 'dart test']],
  [['Python', /^(pyproject\.toml|setup\.py|setup\.cfg|requirements\.txt)$/, 'python3 -m pytest']],
  [['Go', /^go\.mod$/, 'go build ./...', 'go test ./...']],
  [['C/C++ (CMake)', /^CMakeLists\.txt$/, 'cmake -B build', 'cmake --build build', 'ctest --test-dir build']],
  [
    ['Nix', /^flake\.nix$/, 'nix build', 'nix flake check'],
    ['Nix', /^default\.nix$/, 'nix-build'],
  ],
];

const OTHERWISE: Kind[][] = [
  [['Make', /^(GNUm|[Mm])akefile$/, 'make', 'make test']],
  [['Just', /^\.?justfile$/i, 'just --list']],
];

/** What the files at the top of a folder say that it is written in. */
export function languagesIn(folder: string): Language[] {
  const names = readdirSync(folder);
  const among = (rows: Kind[][]): Language[] =>
    rows
      .map((row) => row.find(([, marker]) => names.some((name) => marker.test(name))))
      .filter((kind) => kind !== undefined)
      .map(([name, , ...commands]) => ({
        name,
        commands: name === 'Node.js' ? testScripts(folder, commands) : commands,
      }));
  const known = among(KINDS);
  return known.length > 0 ? known : among(OTHERWISE);
}

/** Many packages have no script named `test`, but one such as `test:unit`. */
function testScripts(folder: string, usual: string[]): string[] {
  const [script] = [...smallText(join(folder, 'package.json')).matchAll(/"(test(?::[\w:-]+)?)"\s*:\s*"/g)]
    .map(([, name = '']) => name)
    .sort((a, b) => Number(b === 'test') - Number(a === 'test'));
  if (!script) return [];
  return script === 'test' ? usual : usual.map((command) => command.replace(/test$/, `run ${script}`));
}

export function describeLanguages(languages: readonly Language[]): string {
  if (languages.length === 0) return '';
  const commands = languages.flatMap((language) => language.commands.map((command) => `\`${command}\``));
  const uses = `The project uses ${languages.map(({ name }) => name).join(' + ')}.`;
  return commands.length > 0 ? `${uses} Usual commands: ${commands.join(', ')}.` : uses;
}
