import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';

interface Toolchain {
  /** Its usual place, from the home. */
  folder?: string;
  /** The variable that puts it elsewhere. */
  variable?: string;
  /** The parts to show, where others may hold credentials. Default: all of it. */
  parts?: string[];
  /** Credential files within what is shown. One `*` stands for every entry of a folder. */
  credentials?: string[];
}

const TOOLCHAINS: Toolchain[] = [
  { folder: '.nvm', variable: 'NVM_DIR', parts: ['versions', 'alias', 'nvm.sh'], credentials: ['versions/node/*/etc'] },
  { folder: '.fnm', parts: ['node-versions'], credentials: ['node-versions/*/installation/etc'] },
  { folder: '.local/share/fnm', variable: 'FNM_DIR', credentials: ['node-versions/*/installation/etc'] },
  {
    folder: '.volta',
    variable: 'VOLTA_HOME',
    parts: ['bin', 'tools', 'layout.v3', 'layout.v4'],
    credentials: ['tools/image/node/*/etc'],
  },
  { folder: '.local/share/pnpm', variable: 'PNPM_HOME' },
  { folder: '.cache/node/corepack', variable: 'COREPACK_HOME' },
  { folder: '.bun', variable: 'BUN_INSTALL', parts: ['bin'] },
  { folder: '.deno', parts: ['bin'] },
  { folder: '.asdf', variable: 'ASDF_DATA_DIR', credentials: ['installs/nodejs/*/etc'] },
  { variable: 'ASDF_DIR' },
  { folder: '.asdfrc' },
  { folder: '.tool-versions' },
  { folder: '.local/share/mise', variable: 'MISE_DATA_DIR', credentials: ['installs/node/*/etc'] },
  { folder: '.nodenv', variable: 'NODENV_ROOT', credentials: ['versions/*/etc'] },
  { folder: '.goenv', variable: 'GOENV_ROOT' },
  { folder: '.pixi', variable: 'PIXI_HOME', parts: ['bin', 'envs'] },
  { variable: 'UV_PYTHON_INSTALL_DIR' },
  { folder: '.pyenv', variable: 'PYENV_ROOT' },
  { folder: '.local/share/uv', parts: ['python', 'tools'] },
  { folder: '.local/share/pipx', variable: 'PIPX_HOME', parts: ['venvs', 'shared'] },
  { folder: '.local/pipx', parts: ['venvs', 'shared'] },
  { folder: '.local/share/pypoetry', variable: 'POETRY_HOME', parts: ['bin', 'venv'] },
  { folder: '.local', parts: ['bin', 'lib'] },
  { folder: '.rbenv', variable: 'RBENV_ROOT' },
  { folder: '.cargo', variable: 'CARGO_HOME', parts: ['bin', 'registry'] },
  { folder: '.rustup', variable: 'RUSTUP_HOME' },
  { folder: 'go', variable: 'GOPATH', parts: ['bin', 'pkg/mod'], credentials: ['pkg/mod/cache/vcs'] },
  { variable: 'GOROOT' },
  { folder: '.sdkman', variable: 'SDKMAN_DIR', parts: ['candidates'] },
  { variable: 'JAVA_HOME' },
  { folder: '.ghcup', parts: ['bin', 'ghc', 'hls'] },
  { folder: '.cabal', parts: ['bin', 'store'] },
];

/** How a shell chooses among the versions that a manager has installed. */
const CHOICES = [
  ...['PYENV_VERSION', 'RBENV_VERSION', 'NODENV_VERSION', 'GOENV_VERSION', 'RUSTUP_TOOLCHAIN'],
  ...['NODEJS', 'PYTHON', 'GOLANG', 'RUBY', 'JAVA'].map((tool) => `ASDF_${tool}_VERSION`),
  ...['NODE', 'PYTHON', 'GO', 'RUBY', 'JAVA'].map((tool) => `MISE_${tool}_VERSION`),
];

export const TOOLCHAIN_VARIABLES = [...TOOLCHAINS.flatMap(({ variable }) => variable ?? []), ...CHOICES];

/** The installed toolchains: the paths to show, and the credentials in them to hide again. */
export function toolchainPaths(home: string, env: NodeJS.ProcessEnv): { shown: string[]; credentials: string[] } {
  const installed = TOOLCHAINS.flatMap((toolchain) => {
    const root = (toolchain.variable && env[toolchain.variable]) || (toolchain.folder && join(home, toolchain.folder));
    return root && isAbsolute(root) && existsSync(root) ? [{ ...toolchain, root }] : [];
  });
  return {
    shown: [
      ...installed.flatMap(({ root, parts = ['.'] }) => parts.map((part) => join(root, part))),
      ...miseSettings(home),
    ],
    credentials: installed.flatMap(({ root, credentials = [] }) => credentials.flatMap((path) => expand(root, path))),
  };
}

/** mise's shims find the user's versions here. A file that also sets variables or a token stays hidden. */
function miseSettings(home: string): string[] {
  const file = join(home, '.config/mise/config.toml');
  return existsSync(file) && !/\b(env|vars)\b|token|:\/\//i.test(readFileSync(file, 'utf8')) ? [file] : [];
}

function expand(root: string, pattern: string): string[] {
  const [before = '', after] = pattern.split('*');
  const start = join(root, before);
  if (!existsSync(start)) return [];
  return after === undefined ? [start] : readdirSync(start).map((entry) => join(start, entry, after));
}
