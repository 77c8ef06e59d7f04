import { expect, it } from 'vitest';
import { testsOnlyInCi } from '../../src/verify/ci/not-run.ts';
import { survey } from '../../src/verify/survey.ts';
import { manifest, project } from './project.ts';

it('names the tests that CI runs and the checks do not', async () => {
  const scripts = { test: 'npm run test:unit', 'test:unit': 'mocha', 'test-esm': 'mocha esm', 'test:cov': 'c8 mocha' };
  const steps = [
    'npm ci',
    'npm test',
    'npm run test:unit',
    'npm run test-esm',
    'npm run test:cov',
    'make e2e',
    'make docs',
  ];
  const workflow = { on: 'push', jobs: { test: { steps: steps.map((run) => ({ run })) } } };
  const { verifier, base } = await project({
    'package.json': manifest('', { scripts }),
    '.github/workflows/ci.yml': workflow,
  });
  expect(await testsOnlyInCi(await survey(verifier, base))).toEqual(['npm run test-esm', 'make e2e']);
});
