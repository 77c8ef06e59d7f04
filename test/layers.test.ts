import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, it } from 'vitest';
import { repository } from './support/files.ts';

it('has the linter refuse an import that points down the list of layers, I/O in the core, and a shell that goes round src/runs or into another', () => {
  const cwd = repository({
    'biome.json': readFileSync('biome.json'),
    '.gitignore': '',
    'src/core/down.ts': "export * from '../store/sqlite.ts';",
    'src/core/io.ts': "export * from 'node:fs/promises';",
    'src/verify/deep/lazy.ts': "export const load = () => import('../../shells/cli/main.ts');",
    'src/shells/server/other.ts': "export * from '../cli/follow.ts';",
    'src/shells/server/round.ts': "export * from '../../core/control.ts';",
    'src/shells/server/runs.ts': "export * from '../../runs/drive.ts';",
    'src/verify/up.ts': "export * from '../git/trees.ts';",
  });
  const lint = ['lint', '--only=style/noRestrictedImports', '--reporter=github'];
  const { stdout } = spawnSync(resolve('node_modules/.bin/biome'), lint, { cwd, encoding: 'utf8' });
  expect(stdout.match(/src\/[\w/]+\.ts/g).sort()).toEqual([
    'src/core/down.ts',
    'src/core/io.ts',
    'src/shells/server/other.ts',
    'src/shells/server/round.ts',
    'src/verify/deep/lazy.ts',
  ]);
});
