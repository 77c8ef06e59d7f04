import { expect, it } from 'vitest';
import { checkBaseline } from '../../src/verify/baseline.ts';
import { manifest, project, RIGHT, testFile } from './project.ts';

it('counts no test as run where a missing service fails them all, but does where the code fails them', async () => {
  const throwing = (message) => ({
    'test/a.test.js': testFile(`it('adds', () => { throw new Error('${message}'); });`),
  });
  const { verifier, base, change } = await project({
    'package.json': manifest('node --test'),
    'add.js': RIGHT,
    ...throwing('connect ECONNREFUSED 127.0.0.1:6379'),
  });
  expect(await checkBaseline(verifier, base)).toMatchObject({ testsRun: 0, untested: expect.stringMatching(/Redis/) });
  const unwritten = await change(throwing('Not written yet.'));
  expect(await checkBaseline(verifier, unwritten)).toMatchObject({ testsRun: 1, untested: undefined });
});
