import { expect } from 'vitest';
import { FILES } from '../shells/cli/shop.ts';
import { calling, model, user } from '../support/belay.ts';
import { repository } from '../support/files.ts';
import { audit, follow, inChromium, press, sees, serving, visit } from './browser.ts';

const STALL = { text: 'Scripted, and never finished.', fault: 'stall' };
const criteria = Array.from({ length: 60 }, (_, n) => `Criterion ${n}`);

function answering({ tools, messages }) {
  const last = messages.at(-1);
  if (messages[0].text === 'Hang') return STALL;
  if (last.text.includes('Why so many?')) return calling('specify', { reply: 'Scripted: each is needed.' });
  if (tools.includes('specify'))
    return calling('specify', { reply: 'Scripted.', specification: { problem: 'P', behaviour: 'B', criteria } });
  if (last.text.endsWith('Tidy up'))
    return { calls: ['a', 'b'].flatMap((name) => calling('run', { command: `rm ${name}` }).calls) };
  return { text: 'Scripted answer.' };
}

inChromium(
  "shows a run as it is after a provider's failure, an edit, a note, a question and a kill",
  async () => {
    const faults = [{ status: 503, text: 'Scripted overload.' }];
    const hang = new Promise(() => {});
    const wrong = await model(({ messages }) =>
      messages[0].text.includes('Second thought')
        ? { status: 404, text: 'Scripted: wrong door.' }
        : (faults.shift() ?? hang),
    );
    const right = await model(answering);
    const [me, shop] = [user(), repository({ ...FILES, a: '', b: '' })];
    const flags = ['--repo', shop, '--openai-compat', '--url', wrong.url, '--model', 'first'];
    const server = await serving(me, flags);
    const page = await visit(server);
    const tasks = `${new URL(server.url).pathname}/tasks`;
    const open = (id, tab = '') => page.goto(`${server.origin}/runs/${id}${tab}`);
    const sent = () => right.requests.at(-1).raw;

    // A provider that hangs, seen after a reload and from a second tab.
    await open((await server.api(tasks, { kind: 'chat', name: 'Chat', task: 'First thought' })).id);
    await sees(page, 'Retry 1 of 4');
    await page.reload();
    await sees(page, `No reply has come from ${wrong.url}`);
    await page.locator('.working', { hasText: /Thinking…\d+s$/ }).waitFor();
    await audit(page, 'provider-hangs');
    const tab = await page.context().newPage();
    await tab.goto(page.url());
    await press(tab, 'Stop model');
    await press(tab, 'Edit previous message');
    await tab.getByLabel('Your message').fill('Second thought');
    await press(tab, 'Send instead');
    await tab.close();
    await sees(page, 'Scripted: wrong door.');
    expect(await page.locator('.said').allTextContents()).toEqual(['You: Second thought']);

    flags[flags.indexOf(wrong.url)] = right.url;
    await server.restart();
    await press(page, 'Retry unchanged');
    await sees(page, 'Scripted answer.');
    await page.reload();
    await page.getByLabel('Model for the next reply').selectOption('scripted');
    await page.getByLabel('Message').fill('Thanks');
    await press(page, 'Send');
    await sees(page, 'openai-compat/scripted');
    await press(page, 'Start a fresh attempt');
    await press(page, 'Start afresh');
    await page.getByRole('heading', { name: 'Chat attempt 2' }).waitFor();
    await sees(page, 'Scripted answer.');
    expect(right.requests.at(-1).body).toMatchObject({
      model: 'scripted',
      messages: [{}, { content: 'Second thought' }],
    });

    // A question and a note at a tall gate.
    await open((await server.api(tasks, { kind: 'feature', name: 'Feature', task: 'Add it' })).id);
    await sees(page, 'Criterion 59');
    await page.setViewportSize({ width: 390, height: 800 });
    await page.getByLabel('Message').fill('Why so many?');
    await press(page, 'Ask a question');
    const isInSight = () =>
      page.getByText('Scripted: each is needed.').evaluate((element) => {
        const { left, top } = element.getBoundingClientRect();
        return (
          Boolean(document.querySelector('.gate-answer')) && document.elementFromPoint(left + 4, top + 4) === element
        );
      });
    await expect.poll(isInSight, { timeout: 60_000 }).toBe(true);
    await audit(page, 'tall-gate');
    await page.getByLabel('Message').fill('Keep it small');
    await press(page, 'Approve specification');
    await press(page, 'Explore');
    await sees(page, 'Is there more to explore?');
    expect(sent()).toContain('Keep it small');

    // A call is said to have run only once it has.
    const asked = await me.json(['ask', 'Tidy up', '--auto-accept', 'off', ...right.flags], { cwd: shop });
    await open(asked.id);
    await sees(page, '1 command waiting for you, 1 command not run yet');
    await audit(page, 'call-waits');
    await press(page, 'Deny');
    await sees(page, '1 command denied, 1 command waiting for you');
    await page.getByLabel('Message').fill('Only this one');
    await press(page, 'Approve');
    await sees(page, '1 command denied, ran 1 command');
    await sees(page, 'Scripted answer.');
    expect(sent()).toContain('Only this one');

    // Looking at a killed run of a spec leaves it as it is.
    const { starters } = await server.api('/studio');
    const spec = starters.find(({ model: { provider } }) => provider === 'belay');
    const before = right.requests.length;
    const headers = { authorization: `Bearer ${server.token}`, 'content-type': 'application/json' };
    const body = JSON.stringify({ spec, prompt: 'Hang', folder: shop });
    const { id } = (await (await fetch(`${server.origin}/api/runs`, { method: 'POST', headers, body })).json()).data;
    await expect.poll(() => right.requests.length, { timeout: 60_000 }).toBe(before + 1);
    flags.push('--api-key', 'dummy-key');
    await server.restart();
    await open(id);
    await sees(page, 'The process that was running it ended.');
    await follow(page, 'Inspector');
    await sees(page, /[1-9]\d* of \d+ events/);
    expect([(await server.api(`/journals/${id}`)).cause, right.requests.length]).toEqual(['owner-died', before + 1]);

    // A resumed turn still waits for the model, and a task takes up a key that it lacked.
    await follow(page, 'Conversation');
    await press(page, 'Resume');
    await press(page, 'Stop model');
    await follow(page, 'Chat attempt 2');
    await page.getByPlaceholder('Send a message').fill('And now?');
    await press(page, 'Send');
    await expect.poll(() => right.requests.at(-1).raw, { timeout: 60_000 }).toContain('And now?');
    expect(right.requests.at(-1).headers.authorization).toBe('Bearer dummy-key');
  },
  900_000,
);
