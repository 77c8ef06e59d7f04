// A harness takes `(task, {folder, seconds})`, leaves its work in the folder's project, and says how it ended.
import { execFileSync } from 'node:child_process';
import { mkdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { bundled } from '../../bin/launch.js';
import { writeFiles } from '../files.js';
import { confined } from './confine.js';
import { isTest } from './tasks.js';

const CHECKOUT = join(import.meta.dirname, '../..');

/** A small model may never stop. */
const BARE_REPLY_TOKENS = 1024;

/** Not the whole checkout: both `bench` and `.git` hold the hidden tests. */
const BELAY_FILES = ['bin', 'src', 'dist', 'node_modules', 'package.json'].map((name) => join(CHECKOUT, name));

/** All tasks share one home, as a user's would, so Belay keeps what it learns of the model. */
export async function belay(modelFlags, home) {
  await bundled();
  mkdirSync(home, { recursive: true });
  const program = [process.execPath, join(CHECKOUT, 'bin/belay.js')];
  const command = (args, options) => confined([...program, ...args], { shown: BELAY_FILES, home, ...options });

  return async ({ text }, { folder, seconds }) => {
    const ran = await command(['run', text, '--events', ...modelFlags], { folder, seconds, network: true });
    const [created] = eventsIn(ran.stdout);
    if (!created?.run) throw new Error(`Belay did not start a run:\n${ran.stderr}`);
    // `diff` gives the delivered patch, or else the work so far.
    const shown = await command(['diff', created.run, '--json'], { folder });
    const { state, answer = '', receipt, usage, diff } = JSON.parse(shown.stdout);
    if (diff) execFileSync('git', ['apply'], { cwd: join(folder, 'project'), input: diff, stdio: 'pipe' });
    return { ...ran, ending: state, answer, usage, green: receipt?.verdict === 'green' };
  };
}

/** The model alone. It is shown the whole project and asked once, and its code is put in place as Belay would put it. */
export async function bare(modelFlags) {
  const entryPoints = [join(CHECKOUT, 'src/models/small/placing.ts')];
  const [placing] = (await build({ entryPoints, bundle: true, format: 'esm', write: false })).outputFiles;
  const { blocksIn, place } = await import(`data:text/javascript,${encodeURIComponent(placing.text)}`);
  const { root, model, key } = serverIn(modelFlags);

  return async ({ text, given }, { folder, seconds }) => {
    const shown = Object.entries(given).map(([path, content]) => `${path}\n\`\`\`\n${content}\`\`\``);
    const content = [...shown, text, 'Give the changed code in a code block.'].join('\n\n');
    const start = performance.now();
    const response = await fetch(`${root}/v1/chat/completions`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', authorization: `Bearer ${key}` },
      body: JSON.stringify({ model, messages: [{ role: 'user', content }], max_tokens: BARE_REPLY_TOKENS }),
      signal: AbortSignal.timeout(seconds * 1000),
    }).catch((error) => (error.name === 'TimeoutError' ? undefined : Promise.reject(error)));
    const stdout = (await response?.text()) ?? '{}';
    if (response && !response.ok) throw new Error(`The server answered ${response.status}: ${stdout}`);
    const { choices, usage } = JSON.parse(stdout);
    const answer = choices?.[0].message.content ?? '';

    const files = new Map(Object.entries(given).filter(([path]) => !isTest(path)));
    for (const block of blocksIn(answer)) place(block, files);
    const own = [...files].filter(([path]) => !path.includes('..'));
    writeFiles(join(folder, 'project'), Object.fromEntries(own));
    return {
      stdout,
      stderr: '',
      capped: !response,
      seconds: (performance.now() - start) / 1000,
      ending: 'done',
      answer,
      usage: {
        inputTokens: usage?.prompt_tokens ?? 0,
        cachedTokens: usage?.prompt_tokens_details?.cached_tokens ?? 0,
        outputTokens: usage?.completion_tokens ?? 0,
      },
    };
  };
}

export function pi(path, modelFlags) {
  const program = realpathSync(path);
  const installed = /^.*?\/node_modules(?=\/)/.exec(program)?.[0] ?? dirname(program);
  const config = piConfig(modelFlags);
  const env = { PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' };

  return async ({ text }, { folder, seconds }) => {
    writeFiles(join(folder, 'home/.pi/agent'), config);
    const argv = [program, '--mode', 'json', text];
    const ran = await confined(argv, { folder, seconds, env, shown: [installed], network: true });
    if (!ran.stdout && !ran.capped) throw new Error(`pi did not start:\n${ran.stderr}`);
    const replies = eventsIn(ran.stdout)
      .filter(({ type, message }) => type === 'message_end' && message.role === 'assistant')
      .map(({ message }) => message);
    const total = (field) => replies.reduce((sum, { usage }) => sum + usage[field], 0);
    const { stopReason = 'error', content = [] } = replies.at(-1) ?? {};
    return {
      ...ran,
      ending: ran.code === 0 && stopReason === 'stop' ? 'done' : 'failed',
      answer: content.map((part) => part.text ?? '').join(''),
      usage: {
        inputTokens: total('input') + total('cacheRead') + total('cacheWrite'),
        cachedTokens: total('cacheRead'),
        outputTokens: total('output'),
      },
    };
  };
}

/** The last line is empty, or was cut off by the cap. */
const eventsIn = (stdout) =>
  stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** The server and the model that Belay's flags name. */
function serverIn(args) {
  const string = { type: 'string' };
  const options = { url: { ...string, short: 'u' }, model: string, 'api-key': string, 'context-limit': string };
  const { values } = parseArgs({ args, options, strict: false });
  if (!values.url || !values.model) throw new Error('A baseline finds no server by itself. Pass --url and --model.');
  return { ...values, root: values.url.replace(/(\/v1)?\/?$/, ''), key: values['api-key'] ?? 'none' };
}

/** Belay's model flags as pi's config files. */
function piConfig(args) {
  const { root, key, ...values } = serverIn(args);
  const server = values.anthropic
    ? { api: 'anthropic-messages', baseUrl: root }
    : { api: values.openai ? 'openai-responses' : 'openai-completions', baseUrl: `${root}/v1` };
  const contextWindow = Number(values['context-limit']) || undefined;
  const provider = { ...server, apiKey: key, models: [{ id: values.model, contextWindow }] };
  // pi's default reserve is larger than a small model's whole window, so it would compact after every reply.
  const quarter = Math.floor(contextWindow / 4);
  const compaction = quarter < 16_384 ? { reserveTokens: quarter, keepRecentTokens: quarter } : {};
  return {
    'models.json': JSON.stringify({ providers: { eval: provider } }),
    'settings.json': JSON.stringify({ defaultProvider: 'eval', defaultModel: values.model, compaction }),
  };
}
