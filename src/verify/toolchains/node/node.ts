import { foldersWith, isWithin } from '../../roots.ts';
import type { Check, Plan, Toolchain } from '../toolchain.ts';
import { dependenciesOf, lockScriptsOf } from './install.ts';
import { installerOf } from './installers.ts';
import { listen } from './listen.ts';
import { packagesOf, usesOf } from './packages.ts';
import { foldersEntered, installScriptsOf, restoreManifest, scriptsBehind } from './scripts.ts';

/** With no tests, one of these is the project's documentation. */
const WEBSITE = /(^|\/)(website|site|www|documentation|docs?[-_]\w+)$/;

export const node: Toolchain = {
  name: 'node',
  protects: [
    '**/test-*.{js,cjs,mjs,ts,cts,mts}',
    '**/{vitest,jest,playwright,karma}[.-]*',
    '**/{vite,babel,eslint,ava,prettier,stylelint}.config.*',
    '**/setupTests.*',
    '**/*.snapshot',
    '**/.{mocharc,eslintrc,eslintignore,babelrc,swcrc,nycrc,c8rc,taprc,oxlintrc,prettierrc,prettierignore}*',
    '**/{tsconfig*,jsconfig,biome,turbo,nx,node.config}.{json,jsonc}',
    '**/{.npmrc,.yarnrc,.yarnrc.yml,.pnpmfile.cjs}',
    '**/node_modules/**',
    '{patches,.yarn/patches,.yarn/releases,.yarn/plugins}/**',
  ],
  manifests: { glob: '**/package.json', restore: restoreManifest },
  async detect(source) {
    const plans: Plan[] = [];
    const taken: string[] = [];
    const members = new Set<string>();
    const entered = new Set<string>();
    // A manifest with no tests, such as one that only holds a formatter, may have the real projects below it.
    for (const folder of foldersWith(source, ['package.json'])) {
      const isTaken = taken.some((root) => isWithin(folder, root));
      if (members.has(folder) || (isTaken && !entered.has(folder))) continue;
      const packages = await packagesOf(source, folder);
      const installer = await installerOf(source, packages[0]);
      // The parser of shell text takes time to load.
      const [{ checksOf }, { contextOf }] = await Promise.all([import('./checks.ts'), import('./context.ts')]);
      const context = await contextOf(source, packages, installer);
      // A project that another's scripts enter needs its dependencies, and is checked through those scripts.
      const checksFor = (apart: boolean): Check[] => (isTaken ? [] : checksOf(packages, context, { apart }));
      const checks = checksFor(false);
      if (checks.some(({ kind }) => !kind) || packages.length > 1) taken.push(folder);
      else if ((checks.length === 0 || WEBSITE.test(folder)) && folder !== '.' && !entered.has(folder)) continue;
      for (const member of packages) members.add(member.folder);
      for (const inner of foldersEntered(packages[0])) entered.add(inner);
      plans.push({
        checks,
        dependencies: await dependenciesOf(source, packages, installer),
        prepare: [...lockScriptsOf(packages, installer), ...installScriptsOf(packages)],
        versions: 'node --version',
        byPackage: { checks: checksFor(true), uses: usesOf(packages) },
        expand: (command) => scriptsBehind(command, packages),
      });
    }
    return plans;
  },
  listen,
};
