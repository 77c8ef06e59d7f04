import { expect, it } from 'vitest';
import { Transcript } from '../../src/core/transcript.ts';

const conversation = 'assistant';
const GATE = { id: 'g', kind: 'tool', title: 'Run this', detail: 'ls', choices: ['approve', 'deny'] };

const calling = (...ids) => ({
  type: 'replied',
  conversation,
  model: 'm',
  message: { text: '', calls: ids.map((id) => ({ id, name: 'run', arguments: '{}' })) },
});
const finished = (call, result) => ({ type: 'call-finished', conversation, call, result });
const turn = (step, text, key = step) => [
  { type: 'step-started', step },
  { type: 'prompted', conversation, turn: key, text },
];

/** A transcript, and a function that gives it more events. */
function following() {
  const transcript = new Transcript();
  let seq = 0;
  const receive = (...events) => {
    for (const event of events) transcript.receive({ ...event, seq: ++seq });
    return transcript.items;
  };
  return {
    states: (...events) => receive(...events).flatMap((item) => (item.type === 'call' ? item.state : [])),
    said: (...events) => receive(...events).flatMap((item) => (item.type === 'said' ? item.text : [])),
  };
}

it('gives each call its state, whatever its result says in words', () => {
  const { states } = following();
  expect(states(calling('a', 'b', 'c'), { type: 'asked', gate: GATE })).toEqual(['waiting', 'queued', 'queued']);
  expect(states({ type: 'stopped', state: 'waiting' }, { type: 'claimed' }, { type: 'asked', gate: GATE })[0]).toBe(
    'waiting',
  );
  expect(states({ type: 'answered', gate: 'g', choice: 'deny' })[0]).toBe('waiting');
  // Belay 0.1 stored a denial with no `notRun`.
  expect(states(finished('a', { failed: true, text: 'No.' }))).toEqual(['denied', 'running', 'queued']);
  expect(states({ type: 'call-started', conversation, call: 'b' }, { type: 'stopped', state: 'paused' })[1]).toBe(
    'stopped',
  );
  expect(
    states(
      finished('b', { failed: true, text: 'The user denied this call.' }),
      finished('c', { failed: true, text: '', notRun: 'skipped' }),
    ),
  ).toEqual(['denied', 'failed', 'skipped']);
});

it('takes back a turn with its message only once that has succeeded, and keeps a message that still waits', () => {
  const { said } = following();
  said({ type: 'created', input: { text: 'One' } }, ...turn('turn#1', 'One'));
  said({ type: 'message', text: 'Two' }, { type: 'reopened', request: 4 }, ...turn('turn#2', 'Two'));
  expect(said({ type: 'rewind', turn: 'turn#2' }, { type: 'message', text: 'Three' })).toEqual(['One', 'Two', 'Three']);
  expect(said({ type: 'rewound', conversation, turn: 'turn#2' })).toEqual(['One', 'Three']);
});

it('replaces an edited message, however many steps of the host lie between it and its turn', () => {
  const { said } = following();
  said({ type: 'created', input: { task: 'One' } }, ...turn('chat#1', 'One'), { type: 'asked', gate: GATE });
  said({ type: 'answered', gate: 'g', choice: 'send', text: 'Two' }, { type: 'step-started', step: 'look#1' });
  expect(said(...turn('chat#2', 'Two'), { type: 'edited', step: 'chat#2', text: 'Three' })).toEqual(['One', 'Three']);
  said({ type: 'rewound', conversation, turn: 'chat#2' }, ...turn('chat#2', 'Three', 'chat#2@10'));
  expect(said()).toEqual(['One', 'Three']);
  expect(said({ type: 'edited', step: 'chat#2', text: 'Four' })).toEqual(['One', 'Four']);
});
