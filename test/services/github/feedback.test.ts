import { expect, it } from 'vitest';
import { repoIn } from '../../../src/config/delivery-settings.ts';
import { surroundings } from '../../../src/config/host.ts';
import { openGitHub } from '../../../src/services/github/client.ts';
import { feedbackOn } from '../../../src/services/github/feedback.ts';
import { rawServer, sendJson } from '../../models/harness.ts';

it("finds the failed jobs of the repository's own workflows with a token that may not read checks", async () => {
  const failed = { status: 'completed', conclusion: 'failure' };
  const run = (id, from) => ({
    ...failed,
    id,
    check_suite_id: id,
    repository: { id: 1 },
    head_repository: { id: from },
  });
  const runs = [run(1, 1), run(2, 99)];
  const { url } = await rawServer((response, request) => {
    const [path] = request.path.split('?');
    const lists = {
      runs: { workflow_runs: runs },
      'runs/1/jobs': {
        jobs: [
          { ...failed, id: 11, name: 'lint' },
          { ...failed, id: 12, name: 'build', conclusion: 'success' },
        ],
      },
      'runs/2/jobs': { jobs: [{ ...failed, id: 21, name: 'forged' }] },
    };
    const list = lists[path.split('/actions/')[1]];
    if (path.endsWith('/check-runs'))
      sendJson(response, 403, { message: 'Resource not accessible by personal access token' });
    else if (path.endsWith('/jobs/11/logs'))
      response.writeHead(200, { 'content-type': 'text/plain' }).end('a.js: unused x');
    else sendJson(response, 200, list ? { total_count: 2, ...list } : []);
  });
  const host = surroundings({});
  Object.assign(host.env, { GITHUB_API_URL: url, GITHUB_TOKEN: 'dummy-token' });
  const feedback = async () =>
    feedbackOn(await openGitHub(host), repoIn({}, 'ada/shop'), { number: 1, head: { sha: 'abc' } });

  const text = await (await feedback())[0].text();
  expect(text).toMatch(/lint.*unused x/s);
  expect(text).not.toMatch(/build|forged/);
  runs.push({ ...run(3, 1), status: 'in_progress', conclusion: null });
  expect(await feedback()).toEqual([]);
});
