// TinyHarness's settings.json, and a project's .tinyharness/config.json.
import { fold } from '../../config/jsonc.ts';
import { type Conversion, defaultBackend, Fields, type Group, given, jsonFields, singly } from './conversion.ts';

const BACKENDS = ['ollama', 'llama-cpp', 'vllm', 'openai-compat', 'sockudo'];

/** Not `OPENAI_API_KEY`, which Belay would also send to OpenAI. */
const GATEWAY_KEY = 'TINYHARNESS_API_KEY';

/** TinyHarness saves this default, which here would end a request before a local model has read its prompt. */
const THEIR_TIMEOUT = 5;

/** A saved list starts as a copy of these. Some can write or start programs, so Belay judges them its own way. */
const THEIR_SAFE_COMMANDS = [
  ...'cd ls grep glob find cat head tail wc pwd echo printf tree file stat du df free uptime whoami'.split(' '),
  ...'hostname uname date cal ps env printenv which whereis type'.split(' '),
  ...'status diff log show branch remote tag describe rev-parse'.split(' ').map((word) => `git ${word}`),
  ...['cargo tree', 'cargo metadata', 'cargo doc', 'cargo --version', 'rustc --version'],
];

const LEVELS = { off: /^(off|false|no|0|disabled)$/i, safe: /^(safe|on)$/i, all: /^(all|always|true|yes|1|enabled)$/i };

/** Belay's name for a provider, however that is spelled. */
export const backendFor = (provider: unknown): string | undefined =>
  BACKENDS.find((name) => fold(name) === fold(String(provider).replace('.', '')));

export function tinyharnessProject(text: string, path: string): Conversion {
  const fields = jsonFields(text, path);
  const left: string[] = [];
  const settings = singly({
    ...common(fields, left),
    safeCommands: fields.take('safe_command_prefixes'),
    extraInstructionFiles: fields.take('project_md_files'),
  });
  return { settings, variables: [], left: [...left, ...fields.left()] };
}

export function tinyharnessSettings(text: string, path: string): Conversion {
  const fields = jsonFields(text, path);
  const left: string[] = [];
  const gatewayKey = fields.take('openai_compat_api_key');
  const settings = [
    ...providers(fields, Boolean(gatewayKey), left),
    ...singly({
      ...common(fields, left),
      showThinking: fields.take('show_thinking'),
      safeCommands: ownSafeCommands(fields.take('safe_command_prefixes'), left),
      instructionFiles: fields.take('project_md_files'),
    }),
  ];
  const sockudo = ['SOCKUDO_APP_ID', 'SOCKUDO_APP_KEY', 'SOCKUDO_APP_SECRET'].map((name) => [name, fields.take(name)]);
  const variables = [
    ...singly({ OLLAMA_API_KEY: fields.take('ollama_api_key'), [GATEWAY_KEY]: gatewayKey }),
    given(Object.fromEntries(sockudo)),
  ];
  if (fields.take('skip_health_check')) left.push('skip_health_check: pass --skip-health-check');
  return { settings, variables, left: [...left, ...fields.left()] };
}

const common = (fields: Fields, left: string[]): Group => ({
  mode: fields.take('preferred_mode'),
  autoAccept: autoAccept(fields, left),
  autoCompact: fields.take('auto_compact_enabled'),
  contextLimit: fields.take('context_limit'),
  deniedCommands: fields.take('denied_command_prefixes'),
});

function autoAccept(fields: Fields, left: string[]): string | undefined {
  const [mode, all, safe] = ['mode', 'all', 'safe_commands'].map((ending) => fields.take(`auto_accept_${ending}`));
  const chosen = mode ?? all ?? (safe === false ? 'off' : undefined);
  const level = Object.entries(LEVELS).find(([, spellings]) => spellings.test(String(chosen)))?.[0];
  if (chosen !== undefined && !level) left.push(`auto_accept_mode: ${JSON.stringify(chosen)} is not off, safe or all`);
  return level;
}

/** Each provider becomes a preset under its own name, so that its flag finds the saved address and model. */
function providers(fields: Fields, hasGatewayKey: boolean, left: string[]): Group[] {
  const lastName = fields.take('last_provider');
  const last = backendFor(lastName ?? 'ollama');
  if (!last) left.push(`last_provider: Belay knows no provider ${JSON.stringify(lastName)}`);

  function byBackend(key: string, olderKey: string): Group {
    const entries = new Fields(fields.take(key)).rest();
    const older = fields.take(olderKey);
    for (const [name] of entries) if (!backendFor(name)) left.push(`${key}.${name}: Belay knows no such provider`);
    return Object.fromEntries(
      entries.length > 0 ? entries.map(([name, value]) => [backendFor(name), value]) : [[last, older]],
    );
  }
  const urls = byBackend('provider_urls', 'last_provider_url');
  const models = byBackend('provider_models', 'last_model');
  const more: Record<string, Group> = {
    ollama: ollamaManner(fields, left),
    'openai-compat': hasGatewayKey ? { apiKeyEnv: GATEWAY_KEY } : {},
  };
  const presets = BACKENDS.flatMap((name) => {
    const preset = given({ url: urls[name], model: models[name], ...more[name] });
    return Object.keys(preset).length > 0 ? [{ backends: { [name]: preset } }] : [];
  });
  const isChosen = last && (lastName !== undefined || models[last] || urls[last]);
  return [...presets, ...(isChosen ? [defaultBackend(last)] : [])];
}

function ollamaManner(fields: Fields, left: string[]): Group {
  const timeout = fields.take('ollama_timeout_secs');
  const isTooShort = typeof timeout === 'number' && timeout <= THEIR_TIMEOUT;
  if (isTooShort) left.push(`ollama_timeout_secs: ${timeout} s would cut off a local model, so Belay sets no limit`);
  return {
    timeout: isTooShort ? undefined : timeout,
    // TinyHarness writes 0 for a key that its file lacked.
    retries: fields.take('ollama_max_retries') || undefined,
    think: fields.take('ollama_think_type'),
  };
}

function ownSafeCommands(list: unknown, left: string[]): unknown {
  if (!Array.isArray(list)) return list;
  const theirs = list.filter((prefix) => THEIR_SAFE_COMMANDS.includes(prefix));
  const [has, lacks] = [theirs.length > 0, theirs.length < THEIR_SAFE_COMMANDS.length];
  if (has) left.push(`safe_command_prefixes: TinyHarness's own ${theirs.length}, since Belay has a list of its own`);
  if (lacks)
    left.push("safe_command_prefixes: those that you removed; to be asked for one of Belay's, use /command rm");
  return list.filter((prefix) => !theirs.includes(prefix));
}
