// Chooses the files for `npm run test:quick`. Whatever starts Belay, a sandbox or a program other than git learns from
// programs.ts whether it can. So a test file is quick unless it imports that, itself or through another file of the tests.
// Quick files share their processes, so one that mocks a module is left out too.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const PROGRAMS = 'test/support/programs.ts';

function importsOf(file) {
  const paths = [...readFileSync(file, 'utf8').matchAll(/'(\.[^']+\.ts)'/g)].map(([, path]) =>
    join(dirname(file), path),
  );
  return paths.filter((path) => path.startsWith('test/') && existsSync(path));
}

function isQuick(file) {
  const reached = new Set([file]);
  for (const each of reached) for (const imported of importsOf(each)) reached.add(imported);
  return !reached.has(PROGRAMS) && !readFileSync(file, 'utf8').includes('vi.mock(');
}

export const quickFiles = () =>
  readdirSync('test', { recursive: true })
    .flatMap((path) => (path.endsWith('.test.ts') ? join('test', path) : []))
    .filter(isQuick);
