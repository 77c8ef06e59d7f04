import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readReport } from '../../report-lines.ts';
import type { Check, Toolchain } from '../toolchain.ts';
import { checksOf, isMixed, projectFolders } from './checks.ts';
import { type Environment, environmentOf, needsOf, venvOf } from './environment.ts';
import { install } from './install.ts';
import { readProject } from './project.ts';
import report from './scripts/report.py?raw';
import { restoreSettings } from './settings.ts';

export const python: Toolchain = {
  name: 'python',
  protects: [
    '**/{pytest,.pytest}.{ini,toml}',
    '**/{ruff.toml,.ruff.toml,.ignore,.flake8,.coveragerc,mypy.ini,.mypy.ini,.pylintrc,noxfile.py,tox.toml,hatch.toml}',
    // Python runs these by itself, or takes them for the runner.
    '**/{sitecustomize,usercustomize}{.*,/**}',
    '**/*.pth',
    '**/*.{dist,egg}-info/entry_points.txt',
    '{,src/}{pytest,_pytest,pluggy,unittest}{.py,.pyc,/**}',
    '**/.venv/**',
  ],
  manifests: {
    glob: '**/{pyproject.toml,setup.cfg,setup.py,tox.ini}',
    alsoNew: true,
    restore: (text, frozen, _, path) => restoreSettings(text, frozen, path),
  },

  async detect(source) {
    const checks: Check[] = [];
    const environments: Environment[] = [];
    for (const folder of await projectFolders(source)) {
      const project = await readProject(source, folder);
      const found = await checksOf(source, project);
      // With nothing to check, a manifest in someone else's project is a stray one.
      if (found.checks.length === 0 && (folder !== '.' || isMixed(source))) continue;
      checks.push(...found.checks);
      environments.push(await environmentOf(source, project, found.wants));
    }
    const [first] = environments;
    if (!first) return undefined;
    return {
      checks,
      dependencies: {
        files: new Map(environments.flatMap(({ files }) => [...files])),
        folders: environments.map(({ folder }) => venvOf(folder)),
        fetch: (site) => install(site, environments),
        needs: (checkout) => needsOf(first, checkout),
      },
      prepare: environments.map(({ prepare }) => prepare),
      versions: environments.map(({ python }) => `${python.script}\necho "$python"; "$python" -VV`).join('\n'),
    };
  },

  listen(folder, checkout) {
    mkdirSync(join(folder, 'out'), { recursive: true });
    writeFileSync(join(folder, 'report.py'), report);
    return {
      env: { BELAY_PYTHON_HOOK: join(folder, 'report.py') },
      mounts: [
        { path: folder, writable: false },
        { path: join(folder, 'out'), writable: true },
      ],
      read: () => readReport(join(folder, 'out', 'report.jsonl'), checkout),
    };
  },
};
