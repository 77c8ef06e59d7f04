// Plants the files of a harness that its user owns. Nothing here ever replaces a file.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { dependencies, devDependencies, engines } from '../../../../package.json';
import { namesIn, nearestWith } from '../../../config/folders.ts';
import { messageOf, UsageError, UserError } from '../../../core/errors.ts';
import { fill } from '../../../core/template.ts';
import circuit from './templates/circuit.js?raw';
import daemon from './templates/daemon.js?raw';
import readme from './templates/README.md?raw';
import repl from './templates/repl.js?raw';
import script from './templates/script.js?raw';

export const SHELLS = { repl, daemon, script };

const CIRCUIT = 'harness/circuit.js';

const TSCONFIG = {
  compilerOptions: { module: 'nodenext', target: 'es2023', types: ['node'], strict: true, checkJs: true, noEmit: true },
  include: ['harness'],
};

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** Gives the paths of what it wrote. */
export async function plantProject(folder: string): Promise<string[]> {
  if (namesIn(folder).some((name) => name !== '.git'))
    throw new UsageError(`${folder} is not empty. Name a new or an empty folder.`);
  const name =
    basename(folder)
      .toLowerCase()
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[._-]+/, '') || 'harness';
  mkdirSync(folder, { recursive: true });
  const tarball = `vendor/${await packInto(join(folder, 'vendor'))}`;
  const files = {
    [CIRCUIT]: circuit,
    'harness/repl.js': repl,
    'README.md': `${fill(readme, { name })}\n`,
    '.gitignore': 'node_modules/\n',
    'tsconfig.json': json(TSCONFIG),
    'package.json': json({
      name,
      private: true,
      type: 'module',
      engines,
      scripts: { start: 'node harness/repl.js', typecheck: 'tsc' },
      dependencies: { 'belay-harness': `file:${tarball}`, zod: dependencies.zod },
      devDependencies: { '@types/node': devDependencies['@types/node'], typescript: devDependencies.typescript },
    }),
  };
  mkdirSync(join(folder, 'harness'));
  for (const [path, content] of Object.entries(files)) writeFileSync(join(folder, path), content, { flag: 'wx' });
  return [...Object.keys(files), tarball];
}

/**
 * Packs this Belay into the project, so that the project installs the same version on any machine. Gives the file's
 * name.
 */
async function packInto(vendor: string): Promise<string> {
  const cwd = dirname(createRequire(import.meta.url).resolve('belay-harness/package.json'));
  const args = [
    'pack',
    '--offline',
    '--no-update-notifier',
    '--ignore-scripts',
    '--silent',
    '--pack-destination',
    vendor,
  ];
  mkdirSync(vendor);
  try {
    return (await promisify(execFile)('npm', args, { cwd })).stdout.trim();
  } catch (error) {
    rmSync(vendor, { recursive: true });
    throw new UserError(`npm could not pack Belay for the project: ${messageOf(error)}`);
  }
}

/** Plants a shell in the project that holds a folder, unless that has one. */
export function plantShell(from: string, shell: keyof typeof SHELLS): { path: string; isNew: boolean } {
  const root = nearestWith(CIRCUIT, from);
  if (!root) throw new UsageError(`There is no ${CIRCUIT} here or above. Begin with \`belay new FOLDER\`.`);
  const path = join(root, 'harness', `${shell}.js`);
  const isNew = !existsSync(path);
  if (isNew) writeFileSync(path, SHELLS[shell], { flag: 'wx' });
  return { path, isNew };
}
