import { hashOf } from '../core/hash.ts';
import { withSideProjects } from './side-projects.ts';
import { SetupError, shell, withFolder } from './site.ts';
import { openSource, type Source } from './source.ts';
import { withToolVersions } from './tool-versions.ts';
import { configuredInstall } from './toolchains/configured/install.ts';
import { lentVariables } from './toolchains/configured/lent.ts';
import { withChosenGo } from './toolchains/go/chosen-version.ts';
import type { Check, Dependencies, Plan } from './toolchains/toolchain.ts';
import { TOOLCHAINS } from './toolchains/toolchains.ts';
import type { Verifier } from './verifier.ts';

export interface Part extends Plan {
  name: string;
  /** The tree that it is a part of. */
  source: Source;
}

/** What can be known of a tree without running anything. */
export interface Survey {
  source: Source;
  parts: Part[];
  checks: Check[];
  /** Where checks may be left out: the packages that each package uses. */
  uses: Map<string, string[]>;
  /** Why its checks cannot run. */
  problem?: string;
}

export async function survey(
  { trees, settings, env }: Pick<Verifier, 'trees' | 'settings' | 'env'>,
  tree: string,
): Promise<Survey> {
  const source = await openSource(trees, tree);
  let parts: Part[] = [];
  try {
    for (const toolchain of TOOLCHAINS) {
      const earlier = parts.flatMap(({ checks }) => checks);
      const plans = [(await toolchain.detect(source, earlier)) ?? []].flat();
      parts.push(...plans.map((plan) => ({ name: toolchain.name, source, ...plan })));
    }
    const all = parts.flatMap(({ checks }) => checks);
    // The root's command often runs the tests of Node and Python packages without naming their folders.
    for (const part of parts.filter(({ name }) => name !== 'node' && name !== 'python')) {
      part.checks = await withSideProjects(source, part.checks, all);
    }
    parts = await withToolVersions(source, parts);
    parts = parts.map((part) => (part.name === 'go' ? withChosenGo(part, env) : part));
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    return { source, parts: [], checks: [], uses: new Map(), problem: error.message };
  }
  if (settings.install) {
    const dependencies = await configuredInstall(settings.install, source, lentVariables({ settings, env: {} }));
    const others = parts.map((part) => ({ ...part, dependencies: undefined, prepare: [] }));
    parts = [...others, { name: 'configured', source, checks: [], dependencies, versions: '' }];
  }
  const explicit = [...new Set(settings.commands)].flatMap((command): Check | Check[] => {
    const definition = [command, ...parts.flatMap((part) => part.expand?.(command) ?? [])];
    // A test script that was cut into links is the same script when the user names it.
    const links = parts
      .flatMap(({ checks }) => checks)
      .filter((check) => check.command.startsWith(`${command} # `) && /^test(: |$)/.test(check.name));
    if (links.length > 0) return links.map((link) => ({ ...link, name: command + link.name.slice('test'.length) }));
    return { name: command, package: '.', command, definition };
  });
  if (explicit.length > 0) return { source, parts, checks: explicit, uses: new Map() };

  const { affected } = settings;
  const split = parts.map((part) => (affected && part.byPackage) || { checks: part.checks, uses: [] });
  const declared = typeof affected === 'object' ? Object.entries(affected) : [];
  const uses = new Map<string, string[]>();
  for (const [folder, used] of [...split.flatMap((part) => [...part.uses]), ...declared]) {
    uses.set(folder, [...(uses.get(folder) ?? []), ...used]);
  }
  return { source, parts, checks: split.flatMap(({ checks }) => checks), uses };
}

export const hashOfDependencies = ({ files }: Dependencies): string =>
  hashOf(JSON.stringify([...files].map(([path, content]) => [path, hashOf(content)])));

const asked = new WeakMap<Verifier['sandbox'], Map<string, string>>();

/** Everything besides the project on which a cached result depends. */
export async function circumstances(verifier: Verifier, parts: readonly Part[]): Promise<string> {
  const { sandbox } = verifier;
  const script = parts.map(({ versions }) => versions).join('\n');
  const answers = asked.get(sandbox) ?? new Map([['', '']]);
  asked.set(sandbox, answers);
  if (!answers.has(script)) {
    const { output } = await withFolder(verifier, 'versions', (folder) => shell({ verifier, folder }, script));
    answers.set(script, output);
  }
  return [sandbox.identity, process.platform, process.arch, answers.get(script)].join('\n');
}
