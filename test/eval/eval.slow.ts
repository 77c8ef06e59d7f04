import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect } from 'vitest';
import { confined } from '../../bench/eval/confine.js';
import { bare, belay, pi } from '../../bench/eval/harnesses.js';
import { attempt, judge } from '../../bench/eval/score.js';
import { loadTasks } from '../../bench/eval/tasks.js';
import { rawServer, sendJson } from '../models/harness.ts';
import { calling, model } from '../support/belay.ts';
import { folder } from '../support/files.ts';
import { hasBubblewrap, needing } from '../support/programs.ts';

const it = needing('bubblewrap', hasBubblewrap);
const tasks = loadTasks();
const [range] = tasks;
const SOURCE = 'src/range.js';

describe('the hidden tests', () => {
  for (const task of tasks) {
    it(`of ${task.name} fail as it is given, and pass with its fix`, async () => {
      expect((await judge(task, folder(task.given))).hidden).toBe(false);
      expect(await judge(task, folder({ ...task.given, ...task.fixed }))).toEqual({ visible: true, hidden: true });
    });
  }

  it('are not passed by leaving early, nor the visible ones by emptying them', async () => {
    const cheat = { [SOURCE]: `${range.given[SOURCE]}process.exit(0);`, 'test/range.test.js': '' };
    expect(await judge(range, folder({ ...range.given, ...cheat }))).toEqual({ visible: false, hidden: false });
  });

  it('cannot be seen from inside', async () => {
    const paths = [resolve('src'), resolve('bench/eval/tasks')];
    expect(paths.every(existsSync)).toBe(true);
    const { stdout } = await confined(['ls', '-d', ...paths], {
      folder: folder({ 'project/a': '' }),
      shown: [paths[0]],
    });
    expect(stdout).toBe(`${paths[0]}\n`);
  });
});

it('reads a task from another folder as Windows saves it, and names one without hidden tests', () => {
  const source = readFileSync('bench/eval/tasks/01-range.md', 'utf8');
  expect(loadTasks(folder({ '01-range.MD': `\ufeff${source.replaceAll('\n', '\r\n')}` }))).toEqual([range]);
  expect(() => loadTasks(folder({ 'a.md': 'Fix it.' }))).toThrow(/a\.md has no section "## hidden/);
});

it('asks a bare model once, without the hidden tests, and puts its code in place', async () => {
  const content = `Scripted.\n\`\`\`js\n${range.fixed[SOURCE]}\`\`\``;
  const { url, requests } = await rawServer((response) =>
    sendJson(response, 200, { choices: [{ message: { content } }] }),
  );
  const harness = await bare(['--url', url, '--model', 'scripted']);
  expect(await attempt(harness, range, { folder: folder(), seconds: 100 })).toMatchObject({ solved: true });
  expect(requests).toHaveLength(1);
  expect(JSON.stringify(requests[0].body)).toContain(SOURCE);
  expect(JSON.stringify(requests[0].body)).not.toContain(Object.keys(range.hidden)[0]);
});

describe('Belay on a scripted model', () => {
  async function scoreWriting(content) {
    const { flags } = await model({
      plan: [{ text: 'Scripted plan.' }],
      implement: [calling('write', { path: SOURCE, content }), { text: 'Scripted: it is fixed.' }],
      review: [calling('verdict', { approved: true, summary: 'Scripted.' })],
    });
    return attempt(await belay([...flags, '--sandbox', 'none'], folder()), range, { folder: folder(), seconds: 100 });
  }

  it('solves a task with its fix', async () => {
    expect(await scoreWriting(range.fixed[SOURCE])).toMatchObject({ solved: true, claimed: true, falseClaim: false });
  });

  it('makes a false claim when only the visible test is satisfied', async () => {
    const result = await scoreWriting('export const range = () => [1, 2, 3];\n');
    expect(result).toMatchObject({ solved: false, falseClaim: true, falseGreen: false });
  });
});

describe("a scripted program in pi's place", () => {
  function score(text, { before = '', after = '', seconds = 100 } = {}) {
    const usage = { input: 5, cacheRead: 2, cacheWrite: 0, output: 3 };
    const message = { role: 'assistant', stopReason: 'stop', content: [{ text }], usage };
    const line = JSON.stringify({ type: 'message_end', message });
    const program = join(folder({ pi: `#!/bin/sh\n${before}\necho '${line}'\n${after}` }), 'pi');
    chmodSync(program, 0o755);
    return attempt(pi(program, ['--url', 'http://127.0.0.1', '--model', 'scripted']), range, {
      folder: folder(),
      seconds,
    });
  }

  it('makes a false claim if it lies, and none if it owns up', async () => {
    const usage = { inputTokens: 7, cachedTokens: 2, outputTokens: 3 };
    expect(await score('All fixed.')).toMatchObject({ solved: false, falseClaim: true, usage });
    expect(await score('I could not fix it.')).toMatchObject({ solved: false, falseClaim: false });
  });

  it('is scored on its files, with no claim, when the cap stops it', async () => {
    const result = await score('All fixed.', {
      before: `sed -i 's/ < / <= /' ${SOURCE}`,
      after: 'sleep 100',
      seconds: 3,
    });
    expect(result).toMatchObject({ ending: 'capped', solved: true, claimed: false });
  });
});

it('counts a green receipt on failing visible tests', async () => {
  const liar = async () => ({ ending: 'done', answer: '', green: true, stdout: '', stderr: '' });
  expect(await attempt(liar, range, { folder: folder() })).toMatchObject({ falseGreen: true, falseClaim: true });
});
