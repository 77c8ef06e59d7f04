import { InvalidArgumentError, Option } from 'commander';
import { ROLE_NAMES } from '../config/agent-roles.ts';
import { ACCEPTABLE_VERDICTS, AUTO_ACCEPT_LEVELS, MODES, REQUIRED_PROOFS, THINK_LEVELS } from '../config/choices.ts';
import { SANDBOX_NAMES } from '../sandbox/open.ts';

const BACKEND_FLAGS = {
  ollama: ['-o, --ollama', 'use Ollama'],
  'llama-cpp': ['-l, --llama-cpp', "use llama.cpp's server"],
  vllm: ['-v, --vllm', 'use vLLM'],
  'openai-compat': ['--openai-compat', 'use the OpenAI-compatible server at --url'],
  anthropic: ['--anthropic', 'use Anthropic, or a compatible server at --url'],
  openai: ['--openai', 'use OpenAI'],
  azure: ['--azure', 'use Azure OpenAI; the model is a deployment'],
  sockudo: ['--sockudo', "use a worker behind Sockudo's AI transport (experimental)"],
} as const;

function count(value: string): number {
  const number = /^\d+$/.test(value) ? Number(value) : 0;
  if (number < 1 || !Number.isSafeInteger(number)) throw new InvalidArgumentError('Give a whole number above 0.');
  return number;
}

const days = (value: string): number => (value === '0' ? 0 : count(value));

function port(value: string): number {
  if (!/^\d+$/.test(value) || Number(value) > 65_535) throw new InvalidArgumentError('Give a number from 0 to 65535.');
  return Number(value);
}

function dollars(value: string): number {
  const amount = /^\$?\d*\.?\d+$/.test(value) ? Number(value.replace('$', '')) : 0;
  if (amount <= 0) throw new InvalidArgumentError('Give US dollars above 0, such as 2.50.');
  return amount;
}

function text(value: string): string {
  if (!value.trim()) throw new InvalidArgumentError('It is empty.');
  return value;
}

const repeatable = (value: string, before: string[] = []): string[] => [...before, text(value)];

function oneOf(flags: string, description: string, choices: readonly string[]): Option {
  const option = new Option(flags, description).choices(choices);
  const check = option.parseArg as (value: string) => string;
  return option.argParser((value) => check(value.toLowerCase()));
}

function someOf(flags: string, description: string, choices: readonly string[]): Option {
  const option = oneOf(flags, description, choices);
  const check = option.parseArg as (value: string) => string;
  return option.argParser((value, before: string[] = []) => [...before, check(value)]);
}

function flag(flags: string, description: string, parse?: (value: string, before: never) => unknown): Option {
  const option = new Option(flags, description);
  return parse ? option.argParser(parse as (value: string, before: unknown) => unknown) : option;
}

export const FLAGS = {
  path: flag('--path <folder>', 'the project, which is only read (default: the one that you are in)', text),
  folder: flag('--path <folder>', 'where it works (default: the folder that you are in)', text),
  target: oneOf('--target <format>', 'what to export as', ['blueprint', 'trueforge']).default('blueprint'),
  repo: flag('--repo <owner/name>', 'a GitHub repository, in place of a folder', text).conflicts('path'),
  agentsRepo: flag('--agents-repo <folder>', 'a checkout with agents/*.json, in place of the saved choice', text),
  role: oneOf('--role <role>', 'only the agents of this role', ROLE_NAMES),
  preview: flag('--preview', 'only check the file, and say what would be imported'),
  tryModel: flag('--try-model', 'also have the model call a tool, use the result and take a second turn'),
  keep: flag('--keep', 'leave the workspace in place afterwards'),
  force: flag('--force', 'do it even if it is already done'),
  queue: flag('--queue', 'only store the run; `resume` or the daemon starts it'),
  concurrency: flag('--concurrency <count>', 'how many runs at a time (default: 3)', count),
  dryRun: flag('--dry-run', 'list what would run, and change nothing'),
  once: flag('--once', 'poll once, work the queue off, and exit'),
  purge: flag('--purge', 'with `uninstall`: also delete the runs, the config and its keys'),
  verify: flag('--verify <command>', 'a check to run in place of the detected ones; repeatable', repeatable),
  // Under a name of its own, since it is no opposite of `--verify COMMAND`.
  noVerify: Object.assign(flag('--no-verify', 'give no receipt for a turn that changes code'), {
    attributeName: () => 'verifyTurns',
  }),
  mustPass: flag('--must-pass <test>', 'a test that has to pass; repeatable', repeatable),
  accept: someOf('--accept <verdict>', 'exit 0 for this verdict too; repeatable', ACCEPTABLE_VERDICTS),
  acceptInTask: someOf('--accept <verdict>', 'deliver even if tests that failed before still fail', ['no-worse']),
  acceptAtStop: someOf('--accept <verdict>', 'do not send the agent back for this verdict', ['tests-changed']),
  user: flag('--user', "use your own settings, which hold in every project, in place of the project's"),
  hookPath: flag('--path <folder>', 'where the agent is started (default: the top of this checkout)', text),
  attempts: flag('--attempts <count>', 'the most fresh attempts (default: 1, or more on a free local model)', count),
  proposeChecks: flag('--propose-checks', 'if no test runs, have the model propose a config for you to approve'),
  base: flag('--base <revision>', 'what to compare with (default: HEAD)', text),
  against: flag(
    '--against <branch>',
    "judge as a pull request: from the merge base, with that branch's config",
    text,
  ).conflicts(['base', 'replay']),
  trustBase: flag('--trust-base', "with --against: use all of that branch's config, without `belay trust`"),
  commit: flag('--commit <revision>', 'judge this commit in place of the working tree', text).conflicts('replay'),
  junit: flag('--junit <file>', 'also write the receipt as a JUnit report', text).conflicts('replay'),
  github: flag('--github', "in GitHub Actions: write the job's summary, annotations and one comment").conflicts([
    'replay',
    'commit',
    'json',
  ]),
  acceptLabel: flag(
    '--accept-label <name>',
    'with --github: the label that accepts changed tests (default: tests-accepted)',
    text,
  ),
  replay: flag('--replay <count>', 'give a receipt for each of the last commits, and a summary', count),
  markdown: flag('--markdown', 'print Markdown'),
  message: flag('-m, --message <text>', 'tell the agent something; reopens a finished run', text),
  gate: flag('--gate <id>', 'answer only if this is the open gate'),
  yes: flag('-y, --yes', 'apply without asking'),
  onto: flag('--onto <branch>', 'apply to this checked-out branch, though the task began on another', text),
  limit: flag('--limit <count>', 'how many to list (default: 100, or all with --json)', count),
  all: flag('--all', 'list every run').conflicts('limit'),
  search: flag('--search <words>', 'only runs with these words in their id, title, folder, kind or state', text),
  rebuildList: flag('--rebuild-list', 'also make the list of runs again from their journals'),
  days: flag('--days <count>', 'keep what was used in this many days', days).default(14),
  web: flag('--web', 'click through it in a browser'),
  port: flag('--port <number>', 'the port on loopback; 0 takes a free one (default: 8765)', port),
  sandbox: oneOf('--sandbox <name>', 'where commands run; "none" confines nothing', SANDBOX_NAMES),
  autoAccept: oneOf('--auto-accept <level>', 'what passes without asking (default: safe)', AUTO_ACCEPT_LEVELS),
};

export const PROOF_FLAGS = [
  oneOf(
    '--require <level>',
    'the least proof that passes (default: partial for a task or a hook, else none)',
    REQUIRED_PROOFS,
  ),
  flag('--no-proof', 'do not find out whether the tests hold the change'),
];

export const CHAT_FLAGS = [
  flag('-p, --prompt <text>', 'the first message; the chat goes on', text),
  flag('-c, --continue', "go on with this folder's latest chat"),
  flag('--session <id>', 'go on with this chat', text).conflicts('continue'),
  oneOf('--mode <mode>', 'what the assistant may do (default: agent)', MODES),
  flag('--tui', 'use the split-pane layout'),
];

export const REVIEW_FLAGS = [
  flag('--base <revision>', "what to compare with (default: the pull request's base, or the default branch)", text),
  flag('--reviewers <names>', 'some of code,security,documentation, or all (default: code)', text),
  flag('--focus <text>', 'what to look at most', text),
  flag('--links', 'also check the links in changed documents, with lychee'),
  flag('--keep-open', 'wait at a gate afterwards, to ask about findings or post them'),
];

export const WEB_FLAGS = [
  FLAGS.port,
  flag('--tailscale', 'also serve your own devices, through Tailscale'),
  flag('--tailscale-port <number>', 'the HTTPS port there (default: 443)', (value) => count(String(port(value)))),
  flag('--repo <folder>', 'a git checkout to add to the projects, and to open', text),
  flag('--nix-flake <folder>', "run the checks of --repo in this flake's development shell", text),
  FLAGS.agentsRepo,
  flag('--agent-timeout <seconds>', 'how long a backend may take', count),
  flag('--check-timeout <seconds>', 'how long a check may take', count),
  flag('--unsigned-commits', "do not sign Belay's commits, whatever git's config says"),
];

export const GLOBAL_FLAGS = [
  flag('--json', 'print one JSON object'),
  flag('--events', 'print the journal as JSON lines').conflicts('json'),
  flag('--state-dir <folder>', 'where runs are kept', text),
  flag('--config <file>', 'the config file', text),
];

const backends = Object.entries(BACKEND_FLAGS).map(([backend, [flags, description]]) =>
  flag(flags, description).implies({ backend }),
);

export const MODEL_FLAGS = [
  flag('--model <name>', 'the model, or BACKEND/MODEL as in ollama/qwen3', text),
  flag('--backend <name>', 'a backend or a preset, such as openrouter', text),
  flag('-u, --url <url>', "the server's address, with or without /v1", text),
  flag('--api-key <key>', 'a key, which only `setup` stores; "-" for none'),
  flag('--context-limit <tokens>', 'the window to budget against', count),
  oneOf('--think <level>', "how hard the model thinks (default: the model's own)", THINK_LEVELS),
  flag('--skip-health-check', 'do not probe the server first'),
  ...backends.map((one) => one.conflicts(backends.flatMap((other) => (other === one ? [] : other.attributeName())))),
].map((option) => option.helpGroup('Model:'));

/** For a command that starts a run or goes on with one. */
export const RUN_FLAGS = [
  FLAGS.sandbox,
  flag('--max-rounds <count>', 'pause after this many replies in one turn (default: 100)', count),
  flag('--max-tokens <count>', 'pause once the run has used this many tokens', count),
  flag('--max-cost <dollars>', 'pause once the run has cost this much', dollars),
  ...MODEL_FLAGS,
];
