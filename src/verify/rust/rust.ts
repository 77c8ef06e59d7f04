import { posix } from 'node:path';
import { withVariables } from '../ci/ci.ts';
import { sharedOptions, sharedVariables, statedCommands } from '../ci/stated.ts';
import { BUILD_ONLY } from '../earlier.ts';
import { isWithin, rootsOf } from '../roots.ts';
import { listenThrough } from '../shim.ts';
import { type Source, textOf } from '../source.ts';
import type { Check, Report, Toolchain } from '../toolchain.ts';
import script from './cargo.sh?raw';
import { inlineTests, rustFiles } from './code.ts';
import { dependenciesOf, type Workspace } from './download.ts';
import { isSource, restoreManifest } from './manifest.ts';
import { parseRun } from './report.ts';

/** The options of `cargo test` without which a project's tests may not build, or not pass. */
const OPTION = /(?<= )(--all-features|--exclude[ =][\w-]+)(?= |$)/g;
const FEATURES = /(?<= )(--features|-F)[ =][\w,/+-]+(?= |$)/g;
const ONE_THREAD = /(?<= )--test-threads[ =]1(?= |$)/g;
/** For tests that look for the project's programs where Cargo usually builds them. */
const LINK_TARGET = '[ -e target ] || [ -z "$CARGO_TARGET_DIR" ] || ln -s "$CARGO_TARGET_DIR" target';

export const rust: Toolchain = {
  name: 'rust',
  protects: ['**/.cargo/config{,.toml}', '**/rust-toolchain{,.toml}', '**/{,.}{clippy,rustfmt}.toml'],
  isSource,
  inlineTests,
  manifests: {
    // Cargo refuses a vendored crate whose files differ from its checksums.
    glob: '**/{Cargo.toml,.cargo-checksum.json}',
    restore: (text, frozen, _, path) => (path.endsWith('.json') ? frozen : restoreManifest(text, frozen)),
  },
  async detect(source) {
    const roots = rootsOf(source, ['Cargo.toml']);
    if (roots.length === 0) return undefined;
    const workspaces = await Promise.all(roots.map((root) => workspaceAt(source, root)));
    return {
      checks: workspaces.map(({ check }) => check),
      dependencies: await dependenciesOf(source, workspaces),
      versions: 'RUSTUP_AUTO_INSTALL=0 rustc --version',
    };
  },
  listen(folder, checkout, source) {
    if (![...source.files.keys()].some((path) => path.endsWith('Cargo.toml'))) return undefined;
    const parse = async (log: string): Promise<Report> => parseRun(log, checkout, await rustFiles(source));
    return listenThrough(folder, { program: 'cargo', script, parse });
  },
};

async function workspaceAt(source: Source, root: string): Promise<Workspace & { check: Check }> {
  const texts = [...(await rustFiles(source))].flatMap(([path, text]) => (isWithin(path, root) ? text : []));
  const isNeeded = root === '.' || texts.some((text) => /#\[[\w:]*test\b|^\s*\/\/[/!] ```/m.test(text));
  const stated = await statedCommands(source, /^cargo (\+\S+ )?(test|nextest run)(?!.* --(doc|target|no-run)\b)/, root);
  // Features that are named for one package may not exist in the others.
  const ofOnePackage = stated.some(({ words }) => words.some((word) => /^(-p|--package|--manifest-path)/.test(word)));
  const options = ofOnePackage ? [] : [...sharedOptions(stated, OPTION), ...sharedOptions(stated, FEATURES)];
  const forHarness = sharedOptions(stated, ONE_THREAD).map((option) => `-- ${option}`);
  // Members that both the manifest and CI leave out by default may need another platform or compiler.
  const [manifest] = (await source.read([posix.join(root, 'Cargo.toml')])).values();
  const namesAll = stated.some(({ words }) => words.includes('--workspace') || words.includes('--all'));
  const isDefaultOnly = /^default-members/m.test(textOf(manifest)) && stated.length > 0 && !namesAll && !ofOnePackage;
  if (!isDefaultOnly) options.unshift('--workspace');
  const command = ['cargo test', ...options, '--no-fail-fast', ...forHarness].join(' ');
  const namesTarget = texts.some((text) => /target\/debug|"target"\)?[\s,]*(\.join\()?"debug"/.test(text));
  const shell = withVariables(sharedVariables(stated), namesTarget ? `${LINK_TARGET}\n${command}` : command);
  const check = { name: 'cargo test', package: root, command, shell, definition: ['cargo test'] };
  return { root, options, isNeeded, check: isNeeded ? check : { ...check, ...BUILD_ONLY } };
}
