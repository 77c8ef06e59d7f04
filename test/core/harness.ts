// Drives the core on a real store, with a model and tools that the test supplies.
import { takeTurn } from '../../src/core/backend.ts';
import { circuit } from '../../src/core/circuit.ts';
import { claimRun, createRun } from '../../src/core/control.ts';
import { findRun } from '../../src/core/find.ts';
import { Journal } from '../../src/core/journal.ts';
import { Run } from '../../src/core/run.ts';
import { redactor } from '../../src/core/secrets.ts';
import { openSqliteStore } from '../../src/store/sqlite.ts';
import { folder } from '../support/files.ts';

export async function newRun(secrets = []) {
  const store = await openSqliteStore(folder());
  const created = { type: 'created', workflow: 'test', version: 1, title: 'test', input: {}, settings: {} };
  const id = await createRun(store, created);
  const status = async () => (await findRun(store, id)).status;

  async function claim({ signal = new AbortController().signal, attend } = {}) {
    const { before, entry } = await claimRun(store, id);
    return new Run(new Journal(before, entry, { store, redact: redactor(secrets), onEntry() {} }), signal, attend);
  }
  async function drive(workflow, options) {
    const run = await claim(options);
    await run.drive(() => workflow(run));
    return status();
  }
  return { store, id, status, claim, drive };
}

export const call = (name, args = {}, id = '') => ({ id, name, arguments: JSON.stringify(args) });

/** A one-turn workflow. `reply(n)` gives the model's nth reply, and `tools` maps names to prepared calls. */
export function oneTurn({ reply, tools = {}, role = {}, limits = {}, contextLimit, cost }) {
  const requests = [];
  const model = {
    name: 'scripted/test',
    contextLimit,
    async reply(request) {
      const { messages } = request;
      requests.push([...messages]);
      const message = await reply(messages.filter(({ role }) => role === 'assistant').length, request);
      const usage = { inputTokens: 10, outputTokens: 1, cachedTokens: 0, cost };
      return { message: { role: 'assistant', text: '', calls: [], ...message }, usage };
    },
  };
  const toolbox = {
    specs: [{ name: 'any', description: '', parameters: {} }],
    prepare: async ({ name }) => ({ readOnly: false, ...tools[name] }),
    salvage: async () => ({ failed: true, text: 'salvaged' }),
  };
  const workflow = async (run) => {
    const finish = await run.step('turn', (key) =>
      takeTurn(circuit(model), {
        run,
        key,
        role: { name: 'agent', instructions: 'Work.', tools: [], ...role },
        conversation: run.journal.conversation('agent'),
        prompt: 'Go.',
        toolbox,
        limits: { maxRounds: 100, ...limits },
        onText() {},
      }),
    );
    await run.rest({ state: 'done', result: finish });
  };
  return { workflow, requests };
}
