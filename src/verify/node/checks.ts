// Which scripts of package.json are checks.
import { posix } from 'node:path';
import { asShell, type CiMatch, ciCommands, ciJobs, withVariables } from '../ci/ci.ts';
import type { Source } from '../source.ts';
import type { Check } from '../toolchain.ts';
import type { Installer } from './installers.ts';
import { canRunApart, kindOf, type Link, linksOf, mainLink, titleOf } from './links.ts';
import { type Package, type Packages, requirementsOf, stringsOf } from './packages.ts';
import { CHECKS, setUpFor, shellFor, stepFor, TEST_SCRIPTS, textsOf, withHooks } from './scripts.ts';

const PLACEHOLDER = /^\s*(echo\s+["']?(Error: )?no tests?( specified| yet)?["']?(\s*(&&|;)\s*exit \d)?)?\s*$/i;
const COVERS_WORKSPACE = /\s(--workspaces|-ws)\b|\bpnpm\b.*\s(-r|--recursive)\b|\b(turbo|lerna|nx|yarn workspaces)\s/;
const CI_SCRIPT = /^(npm|pnpm|yarn|bun) (run )?\S/;
/** After one of these, a job checks something other than the project as it is, such as its packed release. */
const CI_ALTERS = /^(sed|patch|rm|mv|tar) |^(npm|pnpm|yarn|bun) (add|link|pack|remove|uninstall)\b|\.tgz\b/;
/** What a workflow does before its tests, where that only makes files that they need. */
const CI_SET_UP =
  /^(npm|pnpm|yarn|bun) (run )?(\S+:)?(build|compile|bundle|codegen|gen|generate|prepare)(:\S+)?$|^cp \S*\.env\S* \S+$/;

/** What is known of a project besides its packages. */
export interface Context {
  installer: Installer;
  /** How CI runs a script of the root. */
  ciFor(script: string): CiMatch | undefined;
  /** Whether the project is known to keep a script passing: it needs no tools, or CI runs it with tools that are locked. */
  keeps(script: string): boolean;
}

export async function contextOf(source: Source, packages: Packages, installer: Installer): Promise<Context> {
  const [root] = packages;
  const jobs = await ciJobs(source);
  const direct = jobs.flatMap(({ commands }) => commands.flatMap(({ words }) => words));
  const inCi = new Set([...direct, ...textsOf(root, direct).flatMap((text) => text.split(/[\s"']+/))]);
  const isLocked = installer.lockFiles.some((name) => source.files.has(posix.join(root.folder, name)));
  const needsNothing = packages.every(({ manifest }) => requirementsOf(manifest).length === 0);
  const hasTests = packages.some((each) => scriptFor(each, 'test'));
  const usual = (await ciCommands(source, CI_SCRIPT, root.folder)).filter(
    ({ before, job }) => job.services.length === 0 && !before.some(({ words }) => CI_ALTERS.test(words.join(' '))),
  );
  return {
    installer,
    ciFor: (script) => usual.find(({ words }) => words[words[1] === 'run' ? 2 : 1] === script),
    keeps: (script) => needsNothing || (isLocked && inCi.has(script)) || (script === 'build' && !hasTests),
  };
}

/** The package's script for a check, if it has one. */
const scriptFor = ({ manifest }: Package, name: string): string | undefined =>
  (name === 'test' ? TEST_SCRIPTS : [name]).find(
    (each) => !PLACEHOLDER.test(stringsOf(manifest.scripts).get(each) ?? ''),
  );

/** With `apart`, a root script that calls the packages' own gives way to them. */
export function checksOf(packages: Packages, context: Context, { apart = false } = {}): Check[] {
  const [root, ...members] = packages;
  const checks = CHECKS.flatMap((name) => {
    const rootScript = scriptFor(root, name);
    const isDelegated = textsOf(root, [rootScript ?? name]).some((text) => COVERS_WORKSPACE.test(text));
    // A root's build knows the order. Its other scripts may leave packages out, unless they are seen to call them.
    const isRootEnough = rootScript && ((isDelegated && !apart) || name === 'build');
    const owners = isRootEnough ? [root] : isDelegated ? members : packages;
    const found = owners.flatMap((each) => {
      const delegated = isDelegated && each === root ? members.flatMap((member) => textsOf(member, [name])) : [];
      return checksOfScript(each, name, context, delegated);
    });
    return name === 'test' && found.length > 0 ? [...setUpChecks(root, context), ...found] : found;
  });
  // A linter that `test` runs already need not run again.
  const isRepeat = (check: Check, at: number): boolean =>
    check.kind === 'lint' &&
    !check.name.startsWith('test') &&
    checks.slice(0, at).some((other) => other.package === check.package && other.shell === check.shell);
  return checks.filter((check, at) => !isRepeat(check, at));
}

function checksOfScript(owner: Package, name: string, context: Context, delegated: readonly string[]): Check[] {
  const script = scriptFor(owner, name);
  if (!script) return [];
  const { installer, ciFor, keeps } = context;
  const { program, hasOwnShell } = installer;
  const run = script === 'test' && program !== 'bun' ? `${program} test` : `${program} run ${script}`;
  const texts = textsOf(owner, [script]);
  const shellOf = (steps: string): string => withVariables(ciFor(script)?.env ?? {}, `${setUpFor(owner)} && ${steps}`);
  const whole: Check = {
    name,
    package: owner.folder,
    command: owner.folder === '.' ? run : `cd ${posix.normalize(owner.folder)} && ${run}`,
    shell: shellOf(run),
    definition: [...texts, ...delegated],
    ...(name !== 'test' && { kind: name === 'build' ? 'build' : 'lint' }),
    ...(name !== 'test' && !keeps(script) && { guessed: true }),
  };
  // Only the package manager itself sets all of its variables.
  if (texts.some((text) => text.includes('npm_'))) return [whole];

  const links = linksOf(stringsOf(owner.manifest.scripts), script, hasOwnShell ? (each) => [each] : withHooks);
  const stepOf = (link: Link): string => stepFor(link.script, link.text, hasOwnShell);
  if (links.length === 1 || !canRunApart(links)) return [{ ...whole, shell: shellOf(links.map(stepOf).join(' && ')) }];

  const main = mainLink(links, script);
  const titles = links.map(titleOf);
  return links.map((link, at): Check => {
    const namesakes = titles.slice(0, at).filter((title) => title === titles[at]).length;
    const title = namesakes > 0 ? `${titles[at]} ${namesakes + 1}` : titles[at];
    const kind = whole.kind ?? kindOf(link);
    return {
      ...whole,
      ...(link !== main && { name: `${name}: ${title}`, definition: [link.text, ...textsOf(owner, [], link.text)] }),
      command: `${whole.command} # ${title}`,
      shell: shellOf(stepOf(link)),
      ...(kind && { kind }),
    };
  });
}

function setUpChecks(root: Package, { ciFor }: Context): Check[] {
  const ci = ciFor(scriptFor(root, 'test') ?? 'test');
  const scripts = stringsOf(root.manifest.scripts);
  const steps = (ci?.before ?? []).filter(
    ({ words, folder }) => folder === root.folder && CI_SET_UP.test(words.join(' ')),
  );
  return steps.flatMap(({ words, env }): Check | [] => {
    const script = words.at(-1) ?? '';
    if (words[0] !== 'cp' && (!scripts.has(script) || script === 'build' || script === 'prepare')) return [];
    const command = asShell(words);
    const shell = withVariables(
      env,
      words[0] === 'cp' ? `[ -e ${asShell([script])} ] || ${command}` : shellFor(root, withHooks(script)),
    );
    return { name: command, package: root.folder, command, shell, definition: [command], kind: 'build', guessed: true };
  });
}
