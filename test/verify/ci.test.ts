import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { ciCommands, ciJobs, withVariables } from '../../src/verify/ci/ci.ts';
import { sourceOf } from './source.ts';

const WORKFLOW = `
on: { push: { branches: [main] } }
env: { MODE: test, TOKEN: '\${{ secrets.TOKEN }}', GOPROXY: 'https://proxy.invalid', PATH: /evil }
jobs:
  windows:
    runs-on: windows-latest
    steps: [{ run: shop test --windows }]
  test:
    runs-on: \${{ matrix.os }}
    strategy: { matrix: { os: [macos-14, ubuntu-latest], version: [3.10, 3.11] } }
    services: { db: { image: 'postgres:16' } }
    defaults: { run: { working-directory: ./server } }
    steps:
      - uses: ./.github/actions/prepare
        with: { extra: fast }
      - if: runner.os == 'Windows'
        run: shop test --crlf
      - run: |
          export LEVEL="very high"
          cd api && ZONE=UTC shop test \\
            --on \${{ matrix.version }} --mode "$MODE" | tee log
        env: { FROM_HOST: $HOME }
`;
const ACTION = `runs: { using: composite, steps: [{ run: "shop install \${{ inputs.extra }}", shell: bash }] }`;
const withWorkflow = (text) =>
  sourceOf({ '.github/workflows/ci.yml': text, '.github/actions/prepare/action.yml': ACTION });

describe('a GitHub workflow', () => {
  it.each([
    ['as it is', WORKFLOW],
    ['with a BOM and CRLF', `\uFEFF${WORKFLOW.replaceAll('\n', '\r\n')}`],
  ])('gives the commands for Linux, with no secret and nothing of the machine, %s', async (_, text) => {
    const [test, ...others] = await ciCommands(withWorkflow(text), /^shop test/);
    expect(others).toEqual([]);
    expect(test.words).toEqual(['shop', 'test', '--on', '3.10', '--mode', 'test']);
    expect(test.folder).toBe('server/api');
    expect(test.env).toEqual({ MODE: 'test', LEVEL: 'very high', ZONE: 'UTC' });
    expect(test.before).toMatchObject([{ words: ['shop', 'install', 'fast'], folder: '.' }]);
    expect(test.job.services).toEqual(['postgres:16']);
  });

  it.each([
    ['is not YAML', 'jobs: [\n'],
    ['has another shape', 'on: push\njobs: 3'],
    ['only publishes', WORKFLOW.replace('branches: [main]', 'tags: [v*]')],
  ])('states nothing if it %s', async (_, text) => expect(await ciJobs(withWorkflow(text))).toEqual([]));
});

it('reads a GitLab pipeline, with what its jobs extend', async () => {
  const pipeline = `variables: { MODE: test }
.base: { before_script: [shop install], services: [{ name: redis }] }
unit: { extends: .base, script: [shop test] }`;
  const [job, ...others] = await ciJobs(sourceOf({ '.gitlab-ci.yml': pipeline }));
  expect(others).toEqual([]);
  expect(job.services).toEqual(['redis']);
  expect(job.commands).toMatchObject([
    { words: ['shop', 'install'] },
    { words: ['shop', 'test'], env: { MODE: 'test' } },
  ]);
});

it("keeps a workflow's values as text, and lets the user's own variables win", () => {
  const script = withVariables({ A: "it's; `id`", B: 'theirs' }, 'printf "%s|%s" "$A" "$B"');
  expect(String(execFileSync('/bin/sh', ['-c', script], { env: { B: 'mine' } }))).toBe("it's; `id`|mine");
});
