// Runs specs in this process, which is many times quicker than starting the command.
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openHost } from '../../../src/config/host.ts';
import { specSchema } from '../../../src/config/spec.ts';
import { answerGate } from '../../../src/core/control.ts';
import { findRun } from '../../../src/core/find.ts';
import { execute } from '../../../src/execution/execute.ts';
import { enqueue } from '../../../src/runs/create.ts';
import { specRun } from '../../../src/runs/specs.ts';
import { spec as workflow } from '../../../src/workflows/spec/spec.ts';
import { model } from '../../support/belay.ts';
import { folder } from '../../support/files.ts';
import { hasBubblewrap } from '../../support/programs.ts';

export const tool = (name, risk = 'read', more = {}) => ({
  name,
  risk,
  description: `About ${name}.`,
  deferred: false,
  ...more,
});

/** The path of each field of a spec. */
export const fieldsOf = (value, path = '') =>
  typeof value === 'object' && !path.endsWith('requiredFor')
    ? Object.entries(value).flatMap(([key, inner]) => fieldsOf(inner, path ? `${path}.${key}` : key))
    : [path];

export const PLAIN = {
  version: 1,
  name: 'Plain',
  model: { provider: 'openai-compatible', id: 'scripted' },
  tools: [tool('repository.read')],
};

/** A spec with some fields set, by paths such as `runtime.maxIterations`. */
export function changed(changes, base = PLAIN) {
  const spec = structuredClone(base);
  for (const [path, value] of Object.entries(changes)) {
    const keys = path.split('.');
    const last = keys.pop();
    let at = spec;
    for (const key of keys) {
      at[key] ??= {};
      at = at[key];
    }
    at[last] = value;
  }
  return spec;
}

/** Plays these replies by the number of requests so far, since a summary takes earlier ones out of the history. */
function inTurn(replies) {
  const left = [...replies];
  return ({ instructions }) =>
    (instructions.startsWith('You keep notes') ? undefined : left.shift()) ?? { text: 'Scripted.' };
}

export async function running(
  given,
  { replies = [], script, config = {}, mine = {}, files = {}, env = '', cwd = folder(files) } = {},
) {
  const server = await model(script ?? inTurn(replies));
  const own = folder({
    'config.json': { sandbox: hasBubblewrap ? 'bubblewrap' : 'none', ...config },
    '.env': env,
    ...mine,
  });
  const host = await openHost({ stateDir: folder(), config: join(own, 'config.json') });
  onTestFinished(() => host.store.close());
  const spec = specSchema.parse(given);
  const flags = spec.model.provider === 'runbook' ? {} : { url: server.url };
  const notes = [];
  const note = (text) => notes.push(text);
  const id = await enqueue(host, await specRun(host, { spec, folder: cwd, text: 'Go.' }, flags, note));

  const run = { id, host, cwd, server, notes, sent: (at = -1) => server.requests.at(at).body };
  run.tools = (at = 0) => (run.sent(at).tools ?? []).map((each) => each.function.name);
  run.results = () => run.entries.filter(({ type }) => type === 'call-finished').map(({ result }) => result.text);
  run.goOn = async (event) => {
    if (event) await host.store.append(id, event);
    const { created } = (await findRun(host.store, id)).status;
    const observer = { onEntry() {}, onText() {}, onProgress() {}, onWarning: note };
    await execute(host, { created, workflow, observer, signal: new AbortController().signal });
    const { entries, status } = await findRun(host.store, id);
    return Object.assign(run, { entries, status });
  };
  run.answer = async (choice) => {
    await answerGate(host.store, id, { gate: run.status.gate.id, choice });
    return run.goOn();
  };
  return run.goOn();
}
