// What a project's CI, guides and settings say about how its scripts run.
import { posix } from 'node:path';
import { type CiMatch, ciCommands, ciJobs } from '../../ci/ci.ts';
import { guideOf, settingsCopiedBy } from '../../guide.ts';
import { type Source, textOf } from '../../source.ts';
import type { Installer } from './installers.ts';
import { type Package, type Packages, requirementsOf } from './packages.ts';
import { scriptFor, textsOf } from './scripts.ts';

export const COVERS_WORKSPACE =
  /\s(--workspaces|-ws)\b|\bpnpm\b.*\s(-r|--recursive|recursive)\b|\b(turbo|lerna|nx|wsrun|yarn workspaces)\s/;
/** A command that runs something in some of a workspace's packages. */
const PICKS_MEMBERS = /\s(--filter|-F|--workspace|-w|--prefix|--cwd|--dir|-C)\b|\byarn workspace\s|\bcd\s/;
const CI_SCRIPT = /^(npm|pnpm|yarn|bun) (run )?\S/;
/** After one of these, a job checks something other than the project as it is, such as its packed release. */
const CI_ALTERS = /^(sed|patch|rm|mv|tar) |^(npm|pnpm|yarn|bun) (add|link|pack|remove|uninstall)\b|\.tgz\b/;
/** The commands of a job that are known to build nothing. */
const BUILDS_NOTHING =
  /^(echo|corepack|node (-v|--version))\b|^(yarn( --.*)?|(npm|pnpm|yarn|bun) (ci|i|install|config|-v|--version|(run )?(lint|format)\S*)( .*)?)$/;
const SCRIPT_SETTING = /^\s*(node-?options|script-?shell|shell-?emulator)\s*[=:]/im;

export interface Context {
  installer: Installer;
  /** How CI runs a script of the root. */
  ciFor(script: string): CiMatch | undefined;
  /** Whether the project is known to keep a script passing: it needs no tools, or CI runs it with tools that are locked. */
  keeps(owner: Package, script: string): boolean;
  /** Whether CI runs the root's script for a check, and never the packages' own, which may then be long out of use. */
  runsOnlyAtRoot(check: string): boolean;
  /** Set where CI tests with no build. One that came first could leave compiled tests for the runner to find. */
  testsNeedNoBuild: boolean;
  /** Set where the package manager is told to give scripts another shell, or options for Node. */
  hasScriptSettings: boolean;
  /** The commands with which the guide for contributors makes a settings file. */
  copies: string[][];
}

export async function contextOf(source: Source, packages: Packages, installer: Installer): Promise<Context> {
  const [root, ...members] = packages;
  const inRoot = (name: string): string => posix.join(root.folder, name);
  const commands = (await ciJobs(source)).flatMap((job) => job.commands);
  const direct = commands.flatMap(({ words }) => words);
  const called = textsOf(root, direct);
  const inCi = new Set([...direct, ...called.flatMap((text) => text.split(/[\s"']+/))]);
  const forMembers = [
    ...commands.flatMap(({ words, folder }) => `${folder === root.folder ? '' : `cd ${folder} `}${words.join(' ')}`),
    ...called,
  ].filter((text) => COVERS_WORKSPACE.test(text) || PICKS_MEMBERS.test(text));
  const runsInMembers = (name: string): boolean => forMembers.some((text) => text.includes(name));

  const isLocked = installer.lockFiles.some((name) => source.files.has(inRoot(name)));
  const needsNothing = packages.every(({ manifest }) => requirementsOf(manifest).length === 0);
  const hasTests = packages.some((each) => scriptFor(each, 'test'));
  const usual = (await ciCommands(source, CI_SCRIPT, root.folder)).filter(
    ({ before, job }) => job.services.length === 0 && !before.some(({ words }) => CI_ALTERS.test(words.join(' '))),
  );
  const ciFor: Context['ciFor'] = (script) => usual.find(({ words }) => words[words[1] === 'run' ? 2 : 1] === script);
  const runsUnbuilt = (script: string): boolean => {
    const ci = ciFor(script);
    return ci !== undefined && followsNoBuild(ci);
  };
  // A linter that CI runs before any build may object to what Belay's build has left.
  const meetsBuild = (script: string): boolean =>
    script === 'lint' && runsUnbuilt(script) && packages.some((each) => scriptFor(each, 'build'));
  // Tests may load a build that is committed, which has to be made again from the source that they judge.
  const commitsBuild = [...source.files.keys()].some((path) => /(^|\/)(dist|build|out)\//.test(path));
  const settings = await source.read(['.npmrc', 'pnpm-workspace.yaml'].map(inRoot));
  return {
    installer,
    ciFor,
    keeps: (owner, script) =>
      needsNothing ||
      (isLocked && inCi.has(script) && !meetsBuild(script) && (owner === root || runsInMembers(script))) ||
      (script === 'build' && !hasTests),
    runsOnlyAtRoot: (check) => [...inCi].some((word) => word.split(':')[0] === check) && !runsInMembers(check),
    testsNeedNoBuild: members.length === 0 && !commitsBuild && runsUnbuilt(scriptFor(root, 'test') ?? 'test'),
    hasScriptSettings: [...settings.values()].some((content) => SCRIPT_SETTING.test(textOf(content))),
    copies: settingsCopiedBy(await guideOf(source, root.folder), source, root.folder),
  };
}

const followsNoBuild = ({ before, job }: CiMatch): boolean =>
  before.every(({ words }) => BUILDS_NOTHING.test(words.join(' '))) &&
  job.actions.every(({ name }) => /checkout|setup|codecov|coveralls|upload/i.test(name));
