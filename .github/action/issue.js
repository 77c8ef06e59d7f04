// Writes a config from the action's inputs, and runs `belay issue`.
import { spawnSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { configure, flag, home, input, launcher, lines, places, words } from './job.js';

const { env } = process;
const repo = {
  label: input('LABEL'),
  owner: input('OWNER'),
  includeCollaborators: words('INCLUDE_COLLABORATORS'),
  base: input('BASE'),
  reviewers: words('REVIEWERS'),
  leaveOut: lines('LEAVE_OUT'),
  verify: lines('VERIFY'),
};
configure({ repos: { [env.GITHUB_REPOSITORY]: repo } });

const args = [
  ...['issue', input('ISSUE') ?? '', '--repo', env.GITHUB_REPOSITORY, '--json', ...places],
  ...flag('--model', input('MODEL')),
  ...flag('--url', input('URL')),
  ...flag('--require', input('REQUIRE')),
  ...flag('--max-cost', input('MAX_COST')),
  ...(Number(env.GITHUB_RUN_ATTEMPT) > 1 ? ['--force'] : []),
];
const options = { cwd: home, encoding: 'utf8', maxBuffer: Infinity, stdio: ['ignore', 'pipe', 'inherit'] };
const { status, stdout } = spawnSync(process.execPath, [launcher, ...args], options);

const { state = '', reason, pullRequest = '', receipt } = JSON.parse(stdout || '{}');
appendFileSync(env.GITHUB_OUTPUT, `state=${state}\npull-request=${pullRequest}\nverdict=${receipt?.verdict ?? ''}\n`);
// As one line of JSON, in which a model's words cannot become a workflow command.
if (state) console.log(JSON.stringify({ state, reason, pullRequest }));
process.exitCode = status ?? 1;
