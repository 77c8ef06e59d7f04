// Every request goes to a run of every workflow in every state, once through the command line and once through the server.
// The workflows' own code is left out: a run that is taken further pauses at once.
import { expect, it, onTestFinished, vi } from 'vitest';
import { openHost } from '../../src/config/host.ts';
import { treesFolder } from '../../src/config/state-folder.ts';
import { UsageError } from '../../src/core/errors.ts';
import { findRun } from '../../src/core/find.ts';
import { NO_USAGE } from '../../src/core/messages.ts';
import { Halt, INTERRUPTED } from '../../src/core/run.ts';
import { openTrees } from '../../src/git/trees.ts';
import { program } from '../../src/program/program.ts';
import { serve } from '../../src/shells/server/server.ts';
import { folder } from '../support/files.ts';

vi.mock('../../src/config/host.ts', { spy: true });
vi.mock('../../src/workflows/workflows.ts', async (original) => {
  const real = await original();
  const workflowNamed = async (name) =>
    real.declarationOfWorkflow(name) && { version: 9, perform: () => Promise.reject(new Halt(INTERRUPTED)) };
  return { ...real, workflowNamed };
});

const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
const WORKFLOWS = ['chat', 'ticket', 'delivery', 'phased', 'review', 'spec', 'hook', 'workshop', 'program:own'];
const GATE = { id: 'g', hash: 'h', kind: 'tool', title: 'May I?', detail: '', choices: ['approve', 'deny'] };

/** What follows `created` in a journal, by state. */
function statesOf(workflow, self) {
  const patch = { from: EMPTY_TREE, to: EMPTY_TREE, file: 'deliver-1.patch' };
  const result = { ticket: { patch }, delivery: { patch, pullRequest: 'https://example.com/pull/1' } }[workflow] ?? {};
  const stopped = (state, more) => ({ type: 'stopped', state, usage: NO_USAGE, ...more });
  return {
    queued: [],
    running: [{ type: 'claimed', owner: self }],
    waiting: [{ type: 'asked', gate: GATE }, stopped('waiting')],
    paused: [stopped('paused', { cause: 'interrupted' })],
    done: [stopped('done', { result })],
    escalated: [stopped('escalated', { result: { patch: result.patch } })],
    failed: [stopped('failed')],
    cancelled: [{ type: 'cancel' }],
  };
}

/** The words after the run's id on the command line, and the server's route with its body. */
const REQUESTS = {
  message: [['resume', '--message', 'More.'], 'message', { text: 'More.' }],
  answer: [['answer', 'deny', 'No.'], 'answer', { choice: 'deny', text: 'No.' }],
  approve: [['approve', '--yes'], 'apply', { tree: EMPTY_TREE }],
  discard: [['discard'], 'discard', {}],
  resume: [['resume'], 'resume', {}],
  cancel: [['cancel'], 'cancel', {}],
  diff: [['diff'], 'diff'],
};

it('gives the same answer through the command line and the server', async () => {
  const [host, project] = [await openHost({ stateDir: folder() }), folder()];
  await openTrees(treesFolder(host, project));
  vi.mocked(openHost).mockResolvedValue(host);
  for (const stream of [process.stdout, process.stderr]) vi.spyOn(stream, 'write').mockReturnValue(true);
  const server = await serve(host, {}, 0, () => {});
  onTestFinished(async () => {
    vi.restoreAllMocks();
    process.exitCode = undefined;
    await server.close();
  });

  async function throughCommandLine(id, [[command, ...words]]) {
    await program().parseAsync([command, id, ...words, '--json'], { from: 'user' });
  }
  async function throughServer(id, [, route, body]) {
    const response = await fetch(`http://127.0.0.1:${server.port}/api/journals/${id}/${route}?token=${server.token}`, {
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    const { error } = await response.json();
    if (!response.ok) throw response.status === 400 ? new UsageError(error) : new Error(error);
    while (server.runner.doing(id)) await new Promise(setImmediate);
  }

  let count = 0;
  /** The refusal, or else the events that the request has led to. */
  async function outcome(through, workflow, events, request) {
    const run = String(++count).padStart(10, '0');
    const settings = { routes: {}, limits: {}, sandbox: { name: 'none' }, policy: {}, verify: {} };
    const created = { type: 'created', workflow, version: 1, title: 'A run', input: { folder: project }, settings };
    const at = new Date().toISOString();
    await host.store.adopt([created, ...events].map((event, n) => ({ ...event, run, seq: n + 1, at })));
    // An owner stops when it sees a cancel, and the command waits for that.
    const isOwned = events[0]?.type === 'claimed' && request === REQUESTS.cancel;
    const stopping = isOwned && setTimeout(() => host.store.append(run, { type: 'stopped', state: 'cancelled' }), 50);
    const refusal = await through(run, request).catch((error) =>
      error instanceof UsageError ? `refused: ${error.message.replaceAll(run, 'ID')}` : Promise.reject(error),
    );
    clearTimeout(stopping);
    const added = (await findRun(host.store, run)).entries.slice(events.length + 1);
    return refusal ?? added.flatMap(({ type }) => (type === 'stopped' ? [] : type)).join(' ');
  }

  const answers = {};
  for (const workflow of WORKFLOWS) {
    for (const [state, events] of Object.entries(statesOf(workflow, host.store.self()))) {
      for (const [name, request] of Object.entries(REQUESTS)) {
        // At a gate, the command `approve` is an answer.
        const same = name === 'approve' && state === 'waiting' ? [[], 'answer', { choice: 'approve' }] : request;
        const key = `${name} ${state} ${workflow}`;
        answers[key] = await outcome(throughCommandLine, workflow, events, request);
        expect.soft(await outcome(throughServer, workflow, events, same), key).toBe(answers[key]);
      }
    }
  }
  expect(answers).toMatchObject({
    'approve done ticket': 'approved claimed',
    'approve done chat': 'refused: Run ID is a chat run, which has no patch to apply.',
    'approve escalated ticket': expect.stringContaining('Its work did not pass'),
    'diff done spec': expect.stringContaining('works in your folder itself'),
    'message done hook': 'refused: Run ID is a hook run, which takes no messages.',
    'message done chat': 'message claimed',
    'message running ticket': 'message',
    'message done program:own': 'refused: This run goes on only in the program that began it.',
    'answer waiting program:own': 'answered',
    'discard escalated ticket': 'discarded',
    'discard paused ticket': expect.stringContaining('belay cancel ID'),
    'resume done ticket': '',
    'resume failed phased': 'claimed',
    'cancel done review': expect.stringContaining('nothing to cancel'),
    'cancel cancelled chat': '',
  });
});
