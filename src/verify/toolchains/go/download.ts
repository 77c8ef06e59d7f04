import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../../config/text-file.ts';
import { quote, SetupError, type Site, shell } from '../../site.ts';
import { type Source, textOf } from '../../source.ts';
import type { Dependencies, FetchSite, Needs } from '../toolchain.ts';
import { refuseUnknownModules } from './module-hosts.ts';
import { filesNamed } from './modules.ts';
import warm from './warm.sh?raw';

const MODULES = '.belay-deps/go-modules';
const BUILDS = '.belay-deps/go-build';
const USERS_SETTING = /^GO(PROXY|NOPROXY|PRIVATE|SUMDB|NOSUMDB|INSECURE|VCS|TOOLCHAIN)$/;

export interface Module {
  folder: string;
  /** `go`, with what it needs in front of it to work in this folder. */
  go: string;
  isVendored: boolean;
  /** Set for a workspace's member too, whose code the tests of others use. */
  hasTests: boolean;
  /** Whether a failure to fetch for it keeps all checks from running. */
  isNeeded: boolean;
}

export async function dependenciesOf(source: Source, modules: readonly Module[]): Promise<Dependencies> {
  const files = await source.read(filesNamed(source, /^go\.(mod|sum|work|work\.sum)$/));
  return {
    files,
    folders: [MODULES],
    fetch: (site) => download(site, files, modules),
    build(entry) {
      const needs = (checkout: string): Needs => ({
        env: { GOMODCACHE: join(entry, MODULES), GOCACHE: join(checkout, BUILDS), GOPROXY: 'off' },
        mounts: [{ path: entry, writable: false }],
      });
      return {
        files: new Map<string, string | Uint8Array>([...files, ['.belay-deps/from', entry]]),
        folders: [BUILDS],
        fetch: (site) => compile(site, needs(site.folder), source, modules),
        needs,
      };
    },
  };
}

async function download(site: FetchSite, files: Map<string, Buffer>, modules: readonly Module[]): Promise<void> {
  const user = usersSettings(site.verifier.env);
  const env = { ...user.env, GOMODCACHE: join(site.folder, MODULES), GOFLAGS: '-modcacherw' };
  mkdirSync(env.GOMODCACHE, { recursive: true });
  await refuseUnknownModules(site, files, { ...user, env });
  for (const { folder, go, isVendored, isNeeded } of modules) {
    // Any command fetches the version of Go that go.mod asks for.
    const command = `${go} ${isVendored ? 'version' : 'mod download'}`;
    const { ok, exit, output } = await shell(site, command, { ...user, env, cwd: folder, network: 'unrestricted' });
    if (ok || !isNeeded) continue;
    if (exit.kind === 'exited' && exit.code === 127) {
      throw new SetupError('This project is built with Go. Install it, and put `go` on PATH.');
    }
    const fix = 'Mend go.mod or go.sum, or your GOPROXY and GOPRIVATE settings.';
    throw new SetupError(`\`${command}\` failed in ${folder}:\n${output}\n${fix}`);
  }
}

/** The user's proxy settings, from `go env -w` and the environment, and the file in which Go looks for passwords. */
export function usersSettings(host: NodeJS.ProcessEnv): Needs {
  const home = host.HOME ?? '/';
  const config = process.platform === 'darwin' ? join(home, 'Library/Application Support') : host.XDG_CONFIG_HOME;
  const text = readText(host.GOENV || join(config || join(home, '.config'), 'go/env')) ?? '';
  const written = [...text.matchAll(/^(\w+)=(.*)$/gm)].map(([, name = '', value]) => [name, value] as const);
  const settings = [...written, ...Object.entries(host)].filter(([name, value]) => value && USERS_SETTING.test(name));
  const netrc = host.NETRC || join(home, '.netrc');
  return {
    env: { ...Object.fromEntries(settings), NETRC: netrc },
    mounts: existsSync(netrc) ? [{ path: netrc, writable: false }] : [],
  };
}

/**
 * Compiles the packages of other modules that the project imports. Go names what it builds by content, so a later
 * tree with other imports, or a failure here, costs only time.
 */
async function compile(site: Site, needs: Needs, source: Source, modules: readonly Module[]): Promise<void> {
  const standard = join(site.verifier.cache, 'go-standard');
  mkdirSync(standard, { recursive: true });
  const mounts = [...needs.mounts, { path: standard, writable: true }];
  const imports = (await importsOf(source)).map(quote).join(' ');
  for (const { folder, go } of modules.filter(({ hasTests }) => hasTests)) {
    const env = { ...needs.env, STANDARD: standard, ...(go !== 'go' && { GOWORK: 'off' }) };
    await shell(site, `set -- testing ${imports}\n${warm}`, { cwd: folder, env, mounts });
  }
}

async function importsOf(source: Source): Promise<string[]> {
  const imports = new Set<string>();
  for (const content of (await source.read(filesNamed(source, /\.go$/))).values()) {
    for (const [clause] of textOf(content).matchAll(/^import\s*(?:\([^)]*\)|.*)/gm)) {
      for (const [, path = ''] of clause.matchAll(/"(\w[\w./~-]*)"/g)) imports.add(path);
    }
  }
  // A command's text is limited to 128 KiB.
  return [...imports].sort((a, b) => a.length - b.length).slice(0, 1000);
}
