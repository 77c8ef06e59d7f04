import { expect } from 'vitest';
import { calling, model, user } from '../../support/belay.ts';
import { contents, folder } from '../../support/files.ts';
import { inTerminal, inTmux as it } from '../../support/tmux.ts';
import { task } from './shop.ts';

it('shows the stages of a task in colour, and none under NO_COLOR', async () => {
  for (const NO_COLOR of ['', '1']) {
    const usage = { inputTokens: 1200, outputTokens: 34, cachedTokens: 0 };
    const { args, env } = await task({ plan: [{ text: 'Scripted plan.', usage }] });
    const { screen, shows } = inTerminal(args, { ...env, NO_COLOR });
    await shows(/^ {2}plan +[\d.]+s {2}\S+ tokens.*^ {2}verify +[\d.]+s {2}green.*belay approve.*exit 0/ms);
    expect(screen('-e').includes('\x1b[32m')).toBe(!NO_COLOR);
  }
});

it('shows a live line while it waits for the model, and stops at Ctrl+C', async () => {
  const { flags } = await model([{ text: 'never whole', fault: 'stall' }]);
  const { shows, type } = inTerminal(['ask', 'hi', ...flags], user().env);
  await shows(/turn +[\d.]+s {2}the model is writing/);
  type('C-c');
  await shows(/is paused: interrupted.*belay resume.*exit 130/s);
});

it('asks at a gate, and takes an answer from the keyboard or from another shell', async () => {
  const write = (path) => calling('write', { path, content: 'text' });
  const server = await model([write('first'), write('second'), { text: 'Scripted answer.' }]);
  const [{ env, json }, cwd] = [user(), folder()];
  const { shows, type } = inTerminal(['ask', 'write', ...server.flags], env, cwd);
  await shows(/first.*approve or deny\?/s);
  type('n, not there', 'Enter');
  await shows(/second.*approve or deny\?/s);
  expect(server.requests.at(-1).body.messages.at(-1).content).toContain('not there');
  await json(['approve', (await json(['list']))[0].id]);
  await shows(/Scripted answer\.\s+exit 0/);
  expect(contents(cwd)).toEqual({ second: 'text' });
});
