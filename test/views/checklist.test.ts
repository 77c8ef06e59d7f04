import { expect, it } from 'vitest';
import { Updates } from '../../src/shells/acp/updates.ts';
import { Transcript as Screen } from '../../src/shells/terminal/transcript.ts';
import { blocksOf, Transcript } from '../../src/views/transcript.ts';

const conversation = 'assistant';
const setting = (id, items) => [
  {
    type: 'replied',
    conversation,
    message: { text: '', calls: [{ id, name: 'checklist', arguments: JSON.stringify({ items }) }] },
  },
  { type: 'call-finished', conversation, call: id, result: { text: 'Shown.', failed: false } },
];

it("shows the model's latest checklist on the page, in the editor and in the terminal", () => {
  const events = [...setting('1', '[>] Read\n[ ] Fix'), ...setting('2', '- [X] Read\r\n\n2. [>] Fix [id].ts\nTest')];
  const entries = events.map((event, at) => ({ ...event, seq: at + 1 }));
  const items = [
    { text: 'Read', state: 'done' },
    { text: 'Fix [id].ts', state: 'current' },
    { text: 'Test', state: 'waiting' },
  ];
  expect(blocksOf(new Transcript(entries).items)).toMatchObject([{ kind: 'checklist', items }]);

  const { entries: plan } = new Updates('/', entries).ofAll().at(-1);
  expect(plan.map(({ status }) => status)).toEqual(['completed', 'in_progress', 'pending']);

  const screen = new Screen();
  for (const entry of entries) screen.receive(entry);
  expect([screen.task, screen.blocks.at(-1).lines().length]).toEqual(['Fix [id].ts', 3]);
});
