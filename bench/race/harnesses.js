// How each harness is pointed at the scripted model, and what it calls its tools. `files` go in its home.

const KEY = 'dummy';
const WINDOW = 2_000_000;

const belay = {
  start: (launcher, url, { node }) => ({
    argv: [
      ...[node, launcher, 'ask', '--auto-accept', 'sandbox'],
      ...['--openai-compat', '--url', url, '--model', 'scripted', '--api-key', KEY],
      ...['--context-limit', `${WINDOW}`, '--max-rounds', '10000'],
    ],
  }),
  read: (path) => ({ name: 'read', input: { path } }),
  confined: (command) => ({ name: 'run', input: { command } }),
};

export const HARNESSES = {
  belay,
  baseline: belay,

  pi: {
    start(program, url) {
      const models = [{ id: 'scripted', contextWindow: WINDOW }];
      const race = { api: 'openai-completions', baseUrl: `${url}/v1`, apiKey: KEY, models };
      return {
        argv: [program, '--print', '--model', 'race/scripted'],
        env: { PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' },
        files: { '.pi/agent/models.json': JSON.stringify({ providers: { race } }) },
      };
    },
    read: (path) => ({ name: 'read', input: { path } }),
  },

  claude: {
    start: (program, url) => ({
      argv: [program, '--permission-mode', 'dontAsk', '--print'],
      env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    }),
    read: (path) => ({ name: 'Read', input: { file_path: path } }),
  },

  // It reads through its shell, so for reading it runs unconfined, as the others' file tools do.
  codex: {
    start(program, url, { isConfined }) {
      const settings = {
        model: 'gpt-5.5',
        model_provider: 'race',
        model_context_window: WINDOW,
        'model_providers.race.name': 'race',
        'model_providers.race.base_url': `${url}/v1`,
        'model_providers.race.env_key': 'RACE_KEY',
        check_for_update_on_startup: false,
        'analytics.enabled': false,
        'features.plugins': false,
        'features.apps': false,
      };
      const flags = Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${JSON.stringify(value)}`]);
      const sandbox = isConfined ? 'workspace-write' : 'danger-full-access';
      return { argv: [program, 'exec', ...flags, '--sandbox', sandbox], env: { RACE_KEY: KEY } };
    },
    read: (path) => ({ name: 'exec_command', input: { cmd: `cat ${path}` } }),
    confined: (cmd) => ({ name: 'exec_command', input: { cmd } }),
  },
};
