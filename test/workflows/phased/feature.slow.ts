import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { attentionOf } from '../../../src/core/status.ts';
import { contents, git, writeFiles } from '../../support/files.ts';
import { needing } from '../../support/programs.ts';
import { checkout, workspace } from './driver.ts';
import { PYTHON_FILES, PYTHON_SCRIPT } from './python-shop.ts';

const SCRIPT = JSON.parse(readFileSync('examples/shop.feature.script.json', 'utf8'));

it('takes a feature from an idea to a handoff, and shows no role what another said or was told', async () => {
  const root = checkout(contents('examples/shop'));
  writeFiles(root, { 'src/feed.js': 'uncommitted' });
  const before = contents(root);
  const { start, server, me } = await workspace(root, SCRIPT);
  const task = await start({
    kind: 'feature',
    name: 'Page count',
    task: 'Count the pages.',
    pace: 'full',
    walkthrough: true,
  });
  const { branch } = task.view.input;
  const subjects = () => git(root, 'log', '--format=%s', `main..${branch}`).split('\n').filter(Boolean).reverse();
  expect(branch).toMatch(/^belay\/Page-count-[0-9a-f]{8}$/);

  await task.answer('interview', 'send', 'One page. FOR-THE-INTERVIEWER');
  expect(task.gate.detail).toContain('An empty list has one page.');
  expect(task.view.specification).toBeUndefined();
  await task.answer('specification', 'approve');
  expect(task.gate.diff).toContain('+++ b/test/page-count.test.js');
  expect(task.view.receipt.tests.filter(({ flaw }) => flaw === 'fails-as-required')).toHaveLength(3);
  expect(subjects()).toEqual([]);

  await task.answer('tests', 'approve');
  expect(task.gate.detail).toContain('- test/paginate.test.js');
  expect(task.gate.diff).toMatch(/b\/src\/paginate.js[\s\S]*b\/test\/paginate.test.js/);
  expect(subjects()).toEqual(['Add failing tests: Page count']);
  await task.answer('permission', 'approve');
  expect(task.count('repair')).toBe(1);
  expect(task.view.phases.map(({ state }) => state).join(' ')).toBe('done done done done current ahead ahead ahead');

  await task.answer('findings', 'ask', 'When? FOR-THE-REVIEWER');
  await task.answer('findings', 'fix-1');
  expect(task.view.findings).toMatchObject([{ id: 1, state: 'fixed' }]);
  await task.answer('walkthrough', 'send', 'It asked for page 0.');
  await task.answer('walkthrough', 'skip');
  const last = await me.json(['answer', task.id, 'skip']);
  expect(last).toMatchObject({ code: 0, state: 'done', receipt: { verdict: 'green' } });

  await task.refresh();
  expect(attentionOf(task.status)).toBeUndefined();
  expect(subjects().map((subject) => subject.split(':')[0])).toEqual([
    'Add failing tests',
    'Implement',
    'Refactor',
    'Fix review findings',
  ]);
  expect(git(root, 'rev-parse', `${branch}^{tree}`).trim()).toBe(last.receipt.tree);
  expect(git(task.worktree, 'status', '--short', '--branch')).toBe(`## ${branch}\n`);
  expect(contents(root)).toEqual(before);
  const reports = task.reports();
  expect(reports['pr-description.md']).toMatch(
    /^# Page count\n[\s\S]*green, not proved: Every check[\s\S]*fixed, medium: A size of 0/,
  );
  expect(reports['change.patch']).toContain('+export function pageCount');
  expect(reports['walkthrough.md']).toContain('It asked for page 0.');
  const results = task.entries.filter(({ type }) => ['step-finished', 'progressed', 'asked'].includes(type));
  expect(JSON.stringify(results)).not.toContain(process.env.TMPDIR);

  /** The roles, by the start of their instructions, in whose requests a text occurs. */
  const seenBy = (text) => [
    ...new Set(
      server.requests
        .filter(({ raw }) => raw.includes(text))
        .map(({ body }) => body.messages[0].content.split(' ').slice(1, 3).join(' ')),
    ),
  ];
  expect(seenBy('FOR-THE-INTERVIEWER')).toEqual(['interview the']);
  expect(seenBy('so I would mend that too')).toEqual(['interview the']);
  expect(seenBy('Two new tests cover the count')).toEqual([]);
  expect(seenBy('which had none')).toEqual(['carry out']);
  expect(seenBy('FOR-THE-REVIEWER')).toEqual(['review a']);
  expect(seenBy('A size of 0 gives Infinity')).toEqual(['review a', 'carry out']);
  expect(seenBy('Shoppers cannot tell')).toEqual([
    'write tests',
    'carry out',
    'refactor a',
    'review a',
    'review the',
    'walk the',
  ]);
  const secondPass = server.requests.findLast(({ raw }) => raw.includes('You review a change'));
  expect(secondPass.raw).not.toContain('Infinity');
}, 180_000);

needing('python3')(
  'stops after each phase of a Python feature, and takes up edits by hand',
  async () => {
    const root = checkout(PYTHON_FILES);
    const task = await (await workspace(root, PYTHON_SCRIPT)).start({ kind: 'feature' });
    await task.answer('interview', 'send', 'One.');
    await task.answer('specification', 'approve');
    await task.answer('next-step', 'tests');
    await task.answer('tests', 'approve');
    expect(task.gate.choices).toEqual(['implement', 'explore', 'interview']);
    await task.answer('next-step', 'implement');
    await task.answer('permission', 'approve');
    await task.answer('next-step', 'code-review');
    await expect(task.answer('findings', 'dismiss-1', ' ')).rejects.toThrow('needs some words');
    await task.answer('findings', 'dismiss-1', 'The size is a constant.');
    expect(task.gate.choices).not.toContain('handoff');
    await task.answer('next-step', 'security-review');

    // An edit after the reviews is checked and committed, and must be reviewed itself. The dismissal holds.
    writeFiles(task.worktree, { 'README.md': 'Pages.\n' });
    await task.answer('next-step', 'handoff');
    expect(task.view.commits.at(-1).subject).toBe('Edit by hand: My task');
    await task.answer('next-step', 'code-review');
    await task.answer('next-step', 'security-review');
    await task.answer('next-step', 'handoff');
    expect(task.state).toBe('done');
    expect(task.view.receipt).toMatchObject({ verdict: 'green', strength: 'per-test' });
    expect(task.reports()['pr-description.md']).toContain('The size is a constant.');
  },
  180_000,
);
