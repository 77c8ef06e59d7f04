import { mkdirSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { shellOnline } from '../../online.ts';
import { SetupError, type Site, shell } from '../../site.ts';
import { type Source, textOf } from '../../source.ts';
import type { Dependencies, FetchSite, Needs } from '../toolchain.ts';
import { parseToml, pick, type Table, tableOf, toToml } from './manifest.ts';
import { sourcesIn, usersSettings } from './registry.ts';

const HOME = '.belay-deps/cargo-home';
const TARGET = '.belay-deps/cargo-target';
const INPUT = /(^|\/)(Cargo\.(toml|lock)|\.cargo\/config(\.toml)?|rust-toolchain(\.toml)?)$/;
const MANIFEST_KEYS = `cargo-features workspace features target patch replace profile dependencies dev-dependencies
  dev_dependencies build-dependencies build_dependencies`.split(/\s+/);
const PACKAGE_KEYS = ['name', 'version', 'edition', 'rust-version', 'resolver', 'workspace', 'links'];
/** Stands for the project's code. It never builds, so no cached artifact can be taken for the project's. */
const STUB = 'compile_error!("only dependencies are built here");\n';

export interface Workspace {
  root: string;
  /** Those of its check that choose packages and features. */
  options: string[];
  /** Whether a failure to fetch for it keeps all checks from running. */
  isNeeded: boolean;
}

export async function dependenciesOf(source: Source, workspaces: readonly Workspace[]): Promise<Dependencies> {
  const files = new Map<string, string | Uint8Array>();
  const vendored: string[] = [];
  // A crate in `vendor` that has no checksums was put there by hand, as a path dependency.
  const isVendoredCrate = (path: string): boolean =>
    source.files.has(posix.join(posix.dirname(path), '.cargo-checksum.json'));
  const paths = [...source.files.keys()].filter((path) => INPUT.test(path) && !isVendoredCrate(path));
  for (const [path, content] of await source.read(paths)) {
    const text = textOf(content);
    const table = path.endsWith('.lock') ? undefined : await parseToml(text);
    if (path.includes('.cargo/config')) {
      files.set(path, await toToml({ ...sourcesIn(table ?? {}), ...pick(table, ['patch', 'resolver']) }));
      if (Object.values(tableOf(table?.source)).some((each) => tableOf(each).directory)) vendored.push(path);
    } else if (posix.basename(path).startsWith('rust-toolchain')) {
      // A toolchain may also be given by its path, and so be the project's own program.
      const channel = String(table ? (tableOf(table.toolchain).channel ?? '') : text.trim());
      if (/^\w[\w.-]*$/.test(channel)) files.set(path, await toToml({ toolchain: { channel } }));
    } else {
      files.set(path, table ? await toToml(forFetch(table)) : content);
      if (table?.package) files.set(posix.join(posix.dirname(path), 'stub.rs'), STUB);
    }
  }
  const isVendored = (root: string): boolean =>
    vendored.some((path) => `${root}/`.startsWith(path.slice(0, path.lastIndexOf('.cargo/'))));
  const fetched = workspaces.filter(({ root }) => !isVendored(root));

  return {
    files,
    folders: [HOME],
    fetch: (site) => download(site, fetched),
    build(entry) {
      const needs = (checkout: string): Needs => ({
        env: { CARGO_HOME: join(entry, HOME), CARGO_TARGET_DIR: join(checkout, TARGET), CARGO_NET_OFFLINE: 'true' },
        mounts: [{ path: entry, writable: false }],
      });
      async function fetch(site: Site): Promise<void> {
        for (const { root, options } of fetched) {
          const command = ['cargo build --tests --keep-going', ...options].join(' ');
          await shell(site, command, { cwd: root, ...needs(site.folder) });
        }
      }
      return { files: new Map([...files, ['.belay-deps/from', entry]]), folders: [TARGET], fetch, needs };
    },
  };
}

/** All of a manifest that bears on its dependencies, with the stub for its code. */
function forFetch(manifest: Table): Table {
  const kept = pick(manifest, MANIFEST_KEYS);
  if (!manifest.package) return kept;
  return {
    ...kept,
    package: { ...pick(manifest.package, PACKAGE_KEYS), build: 'stub.rs' },
    lib: { ...pick(manifest.lib, ['name', 'proc-macro']), path: 'stub.rs' },
  };
}

async function download(site: FetchSite, workspaces: readonly Workspace[]): Promise<void> {
  const { sources, mounts, ...user } = await usersSettings(site.verifier.env);
  const env = { ...user.env, CARGO_HOME: join(site.folder, HOME), RUSTUP_AUTO_INSTALL: '0' };
  mkdirSync(env.CARGO_HOME, { recursive: true });
  writeFileSync(join(env.CARGO_HOME, 'config.toml'), await toToml(sources));
  for (const { root: cwd, isNeeded } of workspaces) {
    const { ok, exit, output } = await shellOnline(site, 'cargo fetch', { cwd, env, mounts });
    if (!isNeeded) continue;
    if (exit.kind === 'exited' && exit.code === 127) {
      throw new SetupError('This project is built with Cargo. Install Rust, and put `cargo` on PATH.');
    }
    const fix = 'Mend Cargo.toml or Cargo.lock, or the registry settings in ~/.cargo/config.toml.';
    if (!ok) throw new SetupError(`\`cargo fetch\` failed in ${cwd}:\n${output}\n${fix}`);
  }
}
