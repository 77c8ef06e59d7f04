import { posix } from 'node:path';
import { foldersWith, isWithin, rootsOf } from '../../roots.ts';
import { codeOf } from '../../script-code.ts';
import { quote } from '../../site.ts';
import { type Source, textOf } from '../../source.ts';
import type { Check, Toolchain } from '../toolchain.ts';
import { restoreCabal } from './cabal-file.ts';
import { CABAL_DIR, fetchAll, NIX, NIX_DIR, needsIn, type Project } from './fetch.ts';
import { listen } from './listen.ts';
import { type Package, packagesAt } from './packages.ts';

const MANIFEST = /(\.cabal|\.nix|(^|\/)(flake\.lock|cabal\.project[^/]*))$/;
const NIX_PROGRAM = /\.nix$|(^|\/)flake\.lock$/;
const PROJECT = /(^|\/)cabal\.project[^/]*$/;
const PLAIN_PROJECT_LINE = /^(packages:[\w ./*-]*|(constraints:)? *any\.[\w-]+ *==[\d.]+,?)$/;

export const haskell: Toolchain = {
  name: 'haskell',
  protects: [
    '**/{cabal.project*,.hlint.yaml,.hspec,Setup.hs,Setup.lhs,flake.lock,*.nix,*.golden}',
    '**/{testlib,golden,goldens,dist-newstyle}/**',
    '**/*Spec.hs',
  ],
  manifests: { glob: '**/*.cabal', restore: restoreCabal },
  async detect(source) {
    const roots = rootsOf(source, ['cabal.project', '*.cabal']);
    if (roots.length === 0) return undefined;
    const [stacks, flakes] = [rootsOf(source, ['stack.yaml']), foldersWith(source, ['flake.nix'])];
    const projects: Project[] = [];
    const checks: Check[] = [];
    for (const root of roots) {
      // Only stack knows that these packages belong together.
      if (stacks.some((folder) => folder !== root && isWithin(root, folder))) continue;
      const packages = await packagesAt(source, root);
      if (packages.length === 0) continue;
      const isNeeded = root === '.' || packages.some(({ suites }) => suites.length > 0);
      const flake = isNeeded ? flakes.findLast((folder) => isWithin(root, folder)) : undefined;
      const project = { root, flake, isNeeded, folders: packages.map(({ folder }) => posix.relative(root, folder)) };
      projects.push(project);
      checks.push(...(await checksOf(source, project, packages)));
    }
    if (projects.length === 0) return undefined;

    const used = [...new Set(projects.flatMap(({ flake }) => flake ?? []))];
    const files = await source.read([...source.files.keys()].filter((path) => MANIFEST.test(path)));
    // A cabal.project can name a command to run after a download.
    const programs = [...files].filter(([path]) => (used.length > 0 && NIX_PROGRAM.test(path)) || PROJECT.test(path));
    return {
      checks: [...checks, ...used.map(flakeCheck)],
      dependencies: {
        files,
        folders: [CABAL_DIR, NIX_DIR],
        fetch: (site) => fetchAll(site, source.tree, projects),
        programs: () => new Map(programs.map(([path, content]) => [path, codeOf(content, PLAIN_PROJECT_LINE)])),
        runsTree: used.length > 0,
        needs: needsIn,
      },
      versions: `ghc --version; cabal --version; hlint --version${used.length > 0 ? '; nix --version' : ''}`,
    };
  },
  listen,
};

async function checksOf(source: Source, { root, flake }: Project, packages: readonly Package[]): Promise<Check[]> {
  function check(name: string, command: string): Check {
    const plain = { name, package: root, command, definition: [command] };
    if (!flake) return plain;
    const develop = `develop ${flake === root ? '' : `${quote(posix.relative(root, flake))} `}--command`;
    // The flake's own cabal comes first in its PATH.
    const shell = `${NIX} ${develop} ${command.replace(/^cabal/, '"$BELAY_CABAL"')}`;
    return { ...plain, command: `nix ${develop} ${command}`, shell };
  }

  // Few projects that do not use hlint would satisfy it.
  const [definition] = (await source.read(flake ? [posix.join(flake, 'flake.nix')] : [])).values();
  const usesHlint = source.files.has(posix.join(root, '.hlint.yaml')) || /\bhlint\b/.test(textOf(definition));
  const tested = packages.filter(({ suites }) => suites.length > 0);
  return [
    ...(usesHlint ? [{ ...check('hlint', 'hlint .'), kind: 'lint' as const, guessed: !flake }] : []),
    // Few projects are free of warnings with every compiler.
    {
      ...check('cabal build', 'cabal build all --enable-tests --ghc-options=-Werror'),
      kind: 'build',
      guessed: true,
    },
    ...tested.map(({ name }) => {
      const target = /^\w[\w-]*$/.test(name) ? `${name}:tests` : quote(`${name}:tests`);
      return check(`cabal test ${name}`, `cabal test ${target} --enable-tests --test-show-details=direct`);
    }),
  ];
}

const flakeCheck = (folder: string): Check => ({
  name: 'nix flake check',
  package: folder,
  command: 'nix flake check',
  shell: `${NIX} flake check`,
  definition: ['nix flake check'],
});
