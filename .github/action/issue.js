// The action's one step: writes a config from its inputs, gets the sandbox's image, and runs `belay issue`.
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const { env } = process;
const launcher = fileURLToPath(new URL('../../bin/belay.js', import.meta.url));
const home = mkdtempSync(join(env.RUNNER_TEMP, 'belay-'));
const configFile = join(home, 'config.json');
const places = ['--config', configFile, '--state-dir', join(home, 'state')];

const input = (name) => env[`INPUT_${name}`]?.trim() || undefined;
const logins = (name) => input(name)?.match(/[^\s,]+/g);
const flag = (name, value) => (value ? [name, value] : []);
const succeeds = (program, ...args) => spawnSync(program, args, { cwd: home, stdio: 'inherit' }).status === 0;

const sandbox = input('SANDBOX');
const isContainer = sandbox === 'docker' || sandbox === 'podman';
const published = env.BELAY_REPOSITORY && `ghcr.io/${env.BELAY_REPOSITORY.toLowerCase()}-sandbox:latest`;
const wanted = isContainer ? (input('IMAGE') ?? published) : undefined;
// An image that the workflow named may be one that an earlier step built.
const image = wanted && (succeeds(sandbox, 'pull', wanted) || input('IMAGE')) ? wanted : undefined;

const repo = {
  label: input('LABEL'),
  owner: input('OWNER'),
  includeCollaborators: logins('INCLUDE_COLLABORATORS'),
  base: input('BASE'),
  reviewers: logins('REVIEWERS'),
  verify: input('VERIFY')?.split(/\s*\n\s*/),
};
writeFileSync(configFile, JSON.stringify({ sandbox, image, repos: { [env.GITHUB_REPOSITORY]: repo } }));
if (isContainer && !image && !succeeds(process.execPath, launcher, 'build-image', ...places)) process.exit(1);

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
