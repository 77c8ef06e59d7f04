// Fetches the base branch of the pull request that is checked out, and runs `belay verify` against it.
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { configure, flag, input, launcher, lines, places, words } from './job.js';

const { env } = process;
const { pull_request: pull } = JSON.parse(readFileSync(env.GITHUB_EVENT_PATH, 'utf8'));
if (!pull) {
  console.log(
    '::error::Without a `model`, the action gives a pull request a receipt, and this event is not about one.',
  );
  process.exit(2);
}

const cwd = env.GITHUB_WORKSPACE;
const git = (...args) =>
  execFileSync('git', args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();
// Git asks this only if the checkout has kept no credentials of its own.
const login = 'credential.helper=!f() { echo username=x-access-token; echo "password=$GITHUB_TOKEN"; }; f';
const base = 'refs/belay/base';
// The merge base lies in the history of both sides, which the usual checkout lacks.
const deepen =
  git('rev-parse', '--is-shallow-repository') === 'true'
    ? ['--unshallow', 'origin', git('rev-parse', 'HEAD')]
    : ['origin'];
git('-c', login, 'fetch', '--quiet', ...deepen, `+refs/heads/${pull.base.ref}:${base}`);

configure({});
const args = [
  ...['verify', '--github', '--against', base, '--trust-base', ...places],
  ...flag('--sandbox', input('SANDBOX')),
  ...flag('--path', input('PATH')),
  ...flag('--require', input('REQUIRE')),
  ...flag('--accept-label', input('ACCEPT_LABEL')),
  ...(words('ACCEPT') ?? []).flatMap((verdict) => ['--accept', verdict]),
  ...(lines('VERIFY') ?? []).flatMap((command) => ['--verify', command]),
];
// One stream for both, so that nothing overtakes the line that turns the runner's commands off.
process.exitCode = spawnSync(process.execPath, [launcher, ...args], { cwd, stdio: ['ignore', 1, 1] }).status ?? 1;
