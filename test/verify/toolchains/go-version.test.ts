import { expect, it } from 'vitest';
import { survey } from '../../../src/verify/survey.ts';
import { folder } from '../../support/files.ts';
import { project } from '../project.ts';
import { SHOP } from './go-project.ts';

it('gives commands the GOTOOLCHAIN that `go env -w` has set, and caches apart for it', async () => {
  const { verifier, base } = await project(SHOP);
  const partWith = async (env) => (await survey({ ...verifier, env }, base)).parts[0];
  const chosen = await partWith({ GOENV: `${folder({ env: 'GOTOOLCHAIN=local\n' })}/env` });
  expect(chosen.dependencies.build('/entry').needs('/checkout').env).toMatchObject({
    GOTOOLCHAIN: 'local',
    GOPROXY: 'off',
  });
  expect(chosen.versions).not.toBe((await partWith({ HOME: folder() })).versions);
});
