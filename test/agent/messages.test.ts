import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { chatting, order, PNG } from '../shells/terminal/chat.ts';
import { folder, repository, writeFiles } from '../support/files.ts';
import { fromWindows } from './extensions/extended.ts';

const prompts = (messages) => messages.filter(({ role }) => role === 'user').map(({ content }) => content);

it("calls up the user's command files, and a project's once they are trusted", async () => {
  const cwd = repository({
    'a.txt': 'Alpha.',
    '.claude/commands/git/Fix.MD': fromWindows(
      '---\nargument-hint: [n] [how]\n---\nFix #$1 "$2" for \\$1 or $5: $ARGUMENTS',
    ),
    '.belay/commands/plan.md': 'Plan $0, then $ARGUMENTS[1]. See @a.txt',
    '.belay/commands/look.md': "Seen: !`echo '' $1 @a.txt; exit 3` in $ARGUMENTS",
  });
  writeFiles(cwd, { '.env': 'TOKEN=private' });
  symlinkSync('../../.env', join(cwd, '.belay/commands/leak.md'));
  const { pipe, belay, home, sent } = await chatting({ cwd });
  writeFiles(home, { '.claude/commands/mine.md': 'Old.', '.config/belay/commands/mine.md': 'Review it.' });
  const untrusted = await pipe(['/fix 1', '/mine with care']);
  expect(untrusted.stderr).toContain('There is no command /fix');
  expect(prompts(sent())).toEqual(['Review it.\n\nARGUMENTS: with care']);

  expect((await belay(['trust'], { cwd })).stdout).not.toContain('private');
  const { stdout, stderr } = await pipe([
    '/help',
    '/fix 12 "very fast"',
    '/project:plan a b c',
    '/look $(>x) !`>y`',
    '/leak',
  ]);
  expect(stdout).toMatch(/\/git:Fix \[n\] \[how\].*\/mine +Review it\..*\/project:plan/s);
  expect(prompts(sent())).toEqual([
    'Fix #12 "very fast" for $1 or $5: 12 "very fast"',
    'Plan a, then b. See @a.txt\n\nARGUMENTS: a b c\n\nAttached, a.txt:\n1\tAlpha.',
    "Seen:  $(>x) @a.txt\n(`echo '' $1 @a.txt; exit 3` ended with status 3) in $(>x) !`>y`",
  ]);
  expect([existsSync(join(cwd, 'x')), existsSync(join(cwd, 'y'))]).toEqual([false, false]);
  expect(stderr).toContain('leak.md: it is a secret file');
});

it("attaches @paths, gives a folder's instructions once, and reports a syntax error, all without breaking the prefix", async () => {
  const cwd = repository({
    'my notes.txt': 'one\ntwo\nthree\n',
    'shot.png': PNG,
    'api/AGENTS.md': 'Use tabs. @rules.md',
    'api/rules.md': 'No classes.',
    'api/a.js': 'f(1);\n',
  });
  writeFiles(cwd, { '.env': 'TOKEN=private' });
  const outside = join(folder({ f: 'private' }), 'f');
  const { pipe, server, sent } = await chatting({ cwd, config: { autoAccept: 'all' } });
  const { stderr } = await pipe([
    `See @my\\ notes.txt:2-2, @api/ (@.env) @${outside} @someone me@shot.png and \`@api/a.js\`.`,
    order('read', { path: 'api/a.js' }),
    order('edit', { path: 'api/a.js', old_str: '1)', new_str: '1' }),
    'And @shot.png?',
  ]);
  const [first, ...others] = prompts(sent());
  expect(first.split('\n\n').slice(1)).toEqual([
    expect.stringMatching(/^Attached, my notes\.txt:2-2:\n2\ttwo\n\[/),
    'Attached, api/:\nAGENTS.md\na.js\nrules.md',
  ]);
  expect(JSON.stringify(others.at(-1))).toContain(PNG.toString('base64'));
  expect(stderr).toMatch(/@\.env is not attached\. It is a secret file.*outside this folder/s);
  expect(JSON.stringify(server.requests)).not.toContain('private');

  const [reading, editing] = sent().flatMap(({ role, content }) => (role === 'tool' ? content : []));
  expect(reading).toMatch(/from api\/AGENTS\.md:\n\nUse tabs\..*from api\/rules\.md:\n\nNo classes\.$/s);
  expect(editing).toMatch(/^Edited .*\n\n.*syntax error:\napi\/a\.js:1: Expected "\)".*\n {2}f\(1;$/);
  expect(new Set(server.requests.map(({ body }) => JSON.stringify([body.messages[0], body.tools]))).size).toBe(1);
});

/** As the o200k tokenizer counts this very text, rounded down. */
const CHARACTERS_PER_TOKEN = 4.4;

it('opens a chat with under 800 tokens of instructions and tools', async () => {
  const { pipe, server } = await chatting();
  await pipe(['hi']);
  const [{ messages, tools }] = server.requests.map(({ body }) => body);
  const opening = messages[0].content + JSON.stringify(tools.map((tool) => tool.function));
  expect(opening.length / CHARACTERS_PER_TOKEN).toBeLessThan(800);
});
