import { posix } from 'node:path';
import { withVariables } from '../../ci/ci.ts';
import { sharedOptions, sharedVariables, statedCommands } from '../../ci/stated.ts';
import { BUILD_ONLY } from '../../earlier.ts';
import { foldersWith, isWithin, pathsEndingIn } from '../../roots.ts';
import { listenThrough } from '../../shim.ts';
import { isUnknownToCi, SIDE_PROJECT } from '../../side-projects.ts';
import { type Source, textOf } from '../../source.ts';
import type { Check, Toolchain } from '../toolchain.ts';
import { dependenciesOf, type Module } from './download.ts';
import script from './go.sh?raw';
import { enclosing, filesNamed, restoreReplacements, subjectsOf } from './modules.ts';
import { parseEvents } from './report.ts';

/** The options of `go test` without which a project's tests may not build, or not pass. */
const OPTION = /(?<= )--?(tags[ =][\w,.]+|short|p[ =]1|parallel[ =]1|vet[ =]off|gcflags[ =](all=)?-l)(?= |$)/g;
/** Tests in such a folder need a cluster or a server, unless the project runs them with the rest. */
const APART = /(?:^|\/)(e2e|integration|acceptance)\/(?:.*\/)?[^/]+_test\.go$/;

const hasManifest = (source: Source): boolean => pathsEndingIn(source, 'go.mod').length > 0;

export const go: Toolchain = {
  name: 'go',
  protects: ['**/*_test.go', '**/*.golden', '**/go.work', '**/.golangci.*', '**/staticcheck.conf'],
  sealed: ['**/vendor/**/*.{go,s,c}'],
  manifests: { glob: '**/go.mod', restore: restoreReplacements },
  async detect(source) {
    const modules = hasManifest(source) ? await modulesOf(source) : [];
    if (modules.length === 0) return undefined;
    return {
      checks: await Promise.all(modules.map((module) => checkOf(source, module))),
      dependencies: await dependenciesOf(source, modules),
      versions: 'go version',
    };
  },
  listen(folder, _, source) {
    if (!hasManifest(source) || filesNamed(source, /^go\.mod$/).length === 0) return undefined;
    return listenThrough(folder, { program: 'go', script, parse: (log) => parseEvents(log, source) });
  },
};

interface Found extends Module {
  /** Whether it lies within a module that has tests, whose `./...` leaves it out. */
  isNested: boolean;
}

async function checkOf(source: Source, { folder, go, hasTests, isNested }: Found): Promise<Check> {
  const stated = await statedCommands(source, /^(go test|gotestsum)(?!.* -(fuzz|bench|c\b))/, folder);
  const named = stated.flatMap(({ words }) => words);
  const tests = [...source.files.keys()].filter((path) => isWithin(path, folder));
  const apart = new Set(tests.flatMap((path) => APART.exec(posix.relative(folder, path))?.[1] ?? []));
  const runsAll = stated.length === 0 || named.includes('./...');
  const leftOut = runsAll
    ? []
    : [...apart].filter((name) => !named.some((word) => word.includes(name) && !word.includes('grep')));
  const packages = leftOut.length > 0 ? `$(${go} list ./... | grep -Ev '/(${leftOut.join('|')})(/|$)')` : './...';
  const command = [go, 'test', ...sharedOptions(stated, OPTION), packages].join(' ');
  const shell = withVariables(sharedVariables(stated), command);
  const check = { name: 'go test', package: folder, command, shell, definition: ['go test'] };
  if (!hasTests) return { ...check, ...BUILD_ONLY };
  return isNested && stated.length === 0 ? { ...check, ...SIDE_PROJECT } : check;
}

/** The modules that have Go code. Those with tests must pass, and so must the other members of a workspace. */
async function modulesOf(source: Source): Promise<Found[]> {
  const owners = (name: RegExp): Set<string | undefined> =>
    new Set(filesNamed(source, name).map((path) => enclosing(source, posix.dirname(path), 'go.mod')));
  const [withCode, withTests] = [owners(/\.go$/), owners(/_test\.go$/)];
  const workspaces = [...(await source.read(filesNamed(source, /^go\.work$/)))];
  const members = workspaces.flatMap(([path, content]) =>
    subjectsOf(textOf(content), 'use').map((used) => posix.join(posix.dirname(path), used, '.')),
  );

  const folders = foldersWith(source, ['go.mod']).filter((folder) => withCode.has(folder));
  const modules = folders.map(async (folder) => {
    const workspace = enclosing(source, folder, 'go.work');
    const isMember = workspace !== undefined && members.includes(folder);
    const hasTests = withTests.has(folder) || isMember;
    const isNested =
      !isMember && folders.some((outer) => outer !== folder && isWithin(folder, outer) && withTests.has(outer));
    return {
      folder,
      go: workspace && !isMember ? 'GOWORK=off go' : 'go',
      isVendored: source.files.has(posix.join(isMember ? workspace : folder, 'vendor/modules.txt')),
      hasTests,
      isNested,
      isNeeded: hasTests && !isNested && !(await isUnknownToCi(source, folder)),
    };
  });
  return Promise.all(modules);
}
