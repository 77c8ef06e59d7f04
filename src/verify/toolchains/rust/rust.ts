import { posix } from 'node:path';
import { asShell, withVariables } from '../../ci/ci.ts';
import type { CiCommand } from '../../ci/commands.ts';
import { sharedOptions, sharedVariables, statedCommands } from '../../ci/stated.ts';
import { BUILD_ONLY, isTested } from '../../earlier.ts';
import { isWithin, pathsEndingIn, rootsOf } from '../../roots.ts';
import { listenThrough } from '../../shim.ts';
import { isUnknownToCi, SIDE_PROJECT } from '../../side-projects.ts';
import { type Source, textOf } from '../../source.ts';
import type { Check, Report, Toolchain } from '../toolchain.ts';
import script from './cargo.sh?raw';
import { inlineTests, rustFiles } from './code.ts';
import { dependenciesOf, type Workspace } from './download.ts';
import { isSource, parseToml, restoreManifest } from './manifest.ts';
import { defaultMembers } from './members.ts';
import { parseRun } from './report.ts';

const RUNS_TESTS = /^cargo (\+\S+ )?(test|nextest run)(?!.* --(doc|target|no-run)\b)/;
const EXTENSION = /^(\[dependencies\.)?(pyo3|napi|neon)\b/m;
/** The options of `cargo test` without which a project's tests may not build, or not pass. */
const OPTION = /(?<= )(--all-features|--exclude[ =][\w-]+)(?= |$)/g;
const FEATURES = /(?<= )(--features|-F)[ =]\w[\w,/+-]*(?= |$)/g;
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
  async detect(source, earlier) {
    const roots = rootsOf(source, ['Cargo.toml']);
    if (roots.length === 0) return undefined;
    const workspaces = await Promise.all(roots.map((root) => workspaceAt(source, root, earlier)));
    return {
      checks: workspaces.flatMap(({ checks }) => checks),
      dependencies: await dependenciesOf(source, workspaces),
      versions: 'RUSTUP_AUTO_INSTALL=0 rustc --version',
    };
  },
  listen(folder, checkout, source) {
    if (pathsEndingIn(source, 'Cargo.toml').length === 0) return undefined;
    const parse = async (log: string): Promise<Report> => parseRun(log, checkout, await rustFiles(source));
    return listenThrough(folder, { program: 'cargo', script, parse });
  },
};

async function workspaceAt(
  source: Source,
  root: string,
  earlier: readonly Check[],
): Promise<Workspace & { checks: Check[] }> {
  const texts = [...(await rustFiles(source))].flatMap(([path, text]) => (isWithin(path, root) ? text : []));
  const hasTests = root === '.' || texts.some((text) => /#\[[\w:]*test\b|^\s*\/\/[/!] ```/m.test(text));
  const stated = (await statedCommands(source, RUNS_TESTS, root)).map(withFeaturesJoined);
  // Features that are named for one package may not exist in the others.
  const ofOnePackage = stated.some(({ words }) => words.some((word) => /^(-p|--package|--manifest-path)/.test(word)));
  const shared = ofOnePackage ? [] : [...sharedOptions(stated, OPTION), ...sharedOptions(stated, FEATURES)];
  const forHarness = sharedOptions(stated, ONE_THREAD).map((option) => `-- ${option}`);
  const namesTarget = texts.some((text) => /target\/debug|"target"\)?[\s,]*(\.join\()?"debug"/.test(text));

  function checkOf(name: string, options: readonly string[]): Check {
    const command = ['cargo test', ...options, '--no-fail-fast', ...forHarness].join(' ');
    const shell = withVariables(sharedVariables(stated), namesTarget ? `${LINK_TARGET}\n${command}` : command);
    return { name, package: root, command, shell, definition: ['cargo test'], ...(!hasTests && BUILD_ONLY) };
  }

  // Members that the project's own command leaves out may need another platform or compiler.
  const [content] = (await source.read([posix.join(root, 'Cargo.toml')])).values();
  const manifest = (await parseToml(textOf(content))) ?? {};
  const namesAll = stated.some(({ words }) => words.includes('--workspace') || words.includes('--all'));
  const defaults = namesAll ? [] : await defaultMembers(source, root, manifest);
  const options = defaults.length > 0 ? shared : ['--workspace', ...shared];
  // The tests of an extension module are those of the language that loads it, and its own may not even link.
  const isExtension = stated.length === 0 && EXTENSION.test(textOf(content)) && isTested(root, earlier);

  const checks = [{ ...checkOf('cargo test', options), ...(isExtension && SIDE_PROJECT) }];
  if (defaults.length > 0) {
    const excluded = asShell(defaults.flatMap((name) => ['--exclude', name]));
    const others = checkOf('cargo test of other members', ['--workspace', excluded]);
    checks.push({ ...others, ...SIDE_PROJECT });
  }
  return { root, options, checks, isNeeded: hasTests && !(await isUnknownToCi(source, root)) };
}

/** Cargo takes `--features "a b"` as `--features a,b`. */
const withFeaturesJoined = (command: CiCommand): CiCommand => ({
  ...command,
  words: command.words.map((word) => word.trim().replace(/[\s,]+/g, ',')),
});
