import type { Adviser } from './adviser.ts';

/** What each tool says of a lock file that its manifest has outrun, the two files, and the command that mends it. */
const STALE: [said: RegExp, lock: string, manifest: string, command: string][] = [
  [/package-lock\.json( or npm-shrinkwrap\.json)? are in sync/, 'package-lock.json', 'package.json', 'npm install'],
  [/ERR_PNPM_(OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH)/, 'pnpm-lock.yaml', 'package.json', 'pnpm install'],
  [
    /Your lockfile needs to be updated|YN0028|doesn't seem to be present in your lockfile/,
    'yarn.lock',
    'package.json',
    'yarn install',
  ],
  [/lockfile had changes, but lockfile is frozen/, 'bun.lock', 'package.json', 'bun install'],
  [/The lockfile is out of date/, 'deno.lock', 'deno.json', 'deno install'],
  [/lockfile at `uv\.lock` needs to be updated/, 'uv.lock', 'pyproject.toml', 'uv lock'],
  [/changed significantly since poetry\.lock/, 'poetry.lock', 'pyproject.toml', 'poetry lock'],
  [/Pipfile\.lock \(\w+\) (is )?out of date/, 'Pipfile.lock', 'Pipfile', 'pipenv lock'],
  [/missing go\.sum entry/, 'go.sum', 'go.mod', 'go mod tidy'],
  [/updates to go\.mod needed|no required module provides package/, 'go.mod', 'the imports', 'go mod tidy'],
  [/inconsistent vendoring/, 'vendor/modules.txt', 'go.mod', 'go mod vendor'],
  [
    /Cargo\.lock needs to be updated|cannot update the lock file/,
    'Cargo.lock',
    'Cargo.toml',
    'cargo update --workspace',
  ],
  [
    /dependency lock state|Dependency version enforced by Dependency Locking/,
    'gradle.lockfile',
    'the build script',
    'gradle dependencies --write-locks',
  ],
  [
    /constraint from project config \S*cabal\.project\.freeze/,
    'cabal.project.freeze',
    'the .cabal file',
    'cabal freeze',
  ],
  [/requires lock file changes/, 'flake.lock', 'flake.nix', 'nix flake lock'],
  [/in deployment mode after changing|lockfile can't be updated because/, 'Gemfile.lock', 'Gemfile', 'bundle install'],
  [/lock file is not up to date with the latest changes/, 'composer.lock', 'composer.json', 'composer update'],
  [/lock outdated: the lock is outdated/, 'mix.lock', 'mix.exs', 'mix deps.get'],
  [/\bNU1004\b/, 'packages.lock.json', 'the project file', 'dotnet restore --force-evaluate'],
  [/Unable to satisfy `?pubspec\.yaml`? using/, 'pubspec.lock', 'pubspec.yaml', 'dart pub get'],
  [/out-of-date resolved file/, 'Package.resolved', 'Package.swift', 'swift package resolve'],
];

/** Belay gives a Python lock file to the installer as constraints, and this is how pip and uv then object. */
const CONFLICT = /The user requested \(constraint\)|you require (\S+?)[<>=~!]\S* and \1==/;
const PYTHON_LOCKS = [
  ['uv.lock', 'pyproject.toml', 'uv lock'],
  ['poetry.lock', 'pyproject.toml', 'poetry lock'],
  ['pdm.lock', 'pyproject.toml', 'pdm lock'],
  ['Pipfile.lock', 'Pipfile', 'pipenv lock'],
];

export const staleLocks: Adviser = ({ text }, { isTracked }) => {
  const named = STALE.flatMap(([said, ...rest]) => (said.test(text) ? [rest] : []));
  const constraining = CONFLICT.test(text) ? PYTHON_LOCKS.filter(([lock = '']) => isTracked(lock)).slice(0, 1) : [];
  return [...named, ...constraining].map(([lock, manifest, command]) => ({
    kind: 'lock-file',
    text: `${lock} is out of date with ${manifest}. Run \`${command}\`, and commit the result.`,
  }));
};
