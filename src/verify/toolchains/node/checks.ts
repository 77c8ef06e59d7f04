// Which scripts of package.json are checks.
import { posix } from 'node:path';
import { asShell, withVariables } from '../../ci/ci.ts';
import type { CiCommand } from '../../ci/commands.ts';
import type { Check } from '../toolchain.ts';
import { COVERS_WORKSPACE, type Context } from './context.ts';
import { asksServer, canRunApart, kindOf, type Link, linksOf, mainLink, titleOf } from './links.ts';
import { type Package, type Packages, stringsOf } from './packages.ts';
import { CHECKS, scriptFor, setUpFor, shellFor, stepFor, textsOf, withHooks } from './scripts.ts';

/** The members of a workspace that only show or try out the others. */
const SHOWCASE = /^(examples?|samples?|demos?|templates?|playgrounds?|bench(marks?)?)(\/|$)|(^|\/)_*fixtures_*\//;
const COPIES_SETTINGS = /^cp \S*\.env\S* \S+$/;
/** What a project does before its tests, where that only makes files that they need. */
const GENERATES = /^(npm|pnpm|yarn|bun) (run )?(\S+:)?(build|compile|bundle|codegen|gen|generate|prepare)(:\S+)?$/;

/** With `apart`, a root script that calls the packages' own gives way to them. */
export function checksOf(packages: Packages, context: Context, { apart = false } = {}): Check[] {
  const [root, ...members] = packages;
  const isShowcase = ({ folder }: Package): boolean => SHOWCASE.test(posix.relative(`/${root.folder}`, `/${folder}`));
  const proper = packages.filter((each) => !isShowcase(each));
  const checked = proper.some((each) => scriptFor(each, 'test')) ? proper : packages;
  const order = context.testsNeedNoBuild ? ['test', ...CHECKS.filter((name) => name !== 'test')] : CHECKS;
  const checks = order.flatMap((name) => {
    const rootScript = scriptFor(root, name);
    const isDelegated = textsOf(root, [rootScript ?? name]).some((text) => COVERS_WORKSPACE.test(text));
    // A root's build knows the order. Its other scripts may leave packages out, unless they are seen to call
    // them, or CI is content with them.
    const isRootEnough = rootScript && (name === 'build' || (isDelegated ? !apart : context.runsOnlyAtRoot(name)));
    const owners = isRootEnough ? [root] : checked.filter((each) => each !== root || !isDelegated);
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
  // Nor need a build come first that the root's `test` begins with.
  const testing = checks.find(({ name }) => name.startsWith('test'));
  const isBuiltByTest = ({ name, package: folder, shell }: Check): boolean =>
    name === 'build' && folder === root.folder && testing?.package === folder && testing.shell === shell;
  return checks.filter((check, at) => !isRepeat(check, at) && !isBuiltByTest(check));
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
    ...(name !== 'test' && !keeps(owner, script) && { guessed: true }),
  };
  // Only the package manager itself sets all of its variables, and follows its settings for scripts.
  if (context.hasScriptSettings || texts.some((text) => text.includes('npm_'))) return [whole];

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
      ...(asksServer(link) && { guessed: true }),
    };
  });
}

function setUpChecks(root: Package, { ciFor, copies }: Context): Check[] {
  const ci = ciFor(scriptFor(root, 'test') ?? 'test');
  const scripts = stringsOf(root.manifest.scripts);
  const inCi = (pattern: RegExp): Pick<CiCommand, 'words' | 'env'>[] =>
    (ci?.before ?? []).filter(({ words, folder }) => folder === root.folder && pattern.test(words.join(' ')));
  const copied = [...inCi(COPIES_SETTINGS), ...(ci ? [] : copies.map((words) => ({ words, env: {} })))];
  const steps = [...copied, ...inCi(GENERATES)];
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
