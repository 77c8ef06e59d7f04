import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { folder } from '../support/files.ts';
import { workbench } from './workbench.ts';

/** The lines that would run unasked. None is run. */
async function passing(lines, policy, confined = true) {
  const { root, prepare } = workbench({ f: '' }, { policy, sandbox: async () => ({ confined }) });
  symlinkSync(folder(), join(root, 'out'));
  const prepared = await Promise.all(lines.map((command) => prepare('run', { command })));
  return lines.filter((_, index) => !prepared[index].question);
}

it.each([
  ['off', ['read']],
  ['safe', ['read', 'ls']],
  ['all', ['read', 'ls', 'write']],
  ['sandbox', ['read', 'ls', 'write', 'make']],
])('at %s passes %j', async (autoAccept, expected) => {
  const { prepare } = workbench({}, { policy: { autoAccept } });
  const passes = async (name) => ((await prepare(name, { path: 'f', content: '' })).question ? [] : [name]);
  const commands = (line) => passing([line], { autoAccept });
  expect((await Promise.all([passes('read'), commands('ls'), passes('write'), commands('make')])).flat()).toEqual(
    expected,
  );
});

it('lets a rule cover a harmless variable, but none that changes what runs', async () => {
  const harmless = ['CI=1 make test', "DEBUG='app:*' NODE_ENV=test make test", 'TZ=Asia/Tokyo ls', 'make test V=1'];
  const others = [
    ...['PATH=.', 'LD_PRELOAD=x', 'NODE_OPTIONS=x', 'MAKEFLAGS=x', 'CC=x', 'ci=1', 'CI+=1', 'CI=1 SHELL=x'],
    ...['CI=$(touch m)', "CI='$(shell x)'", "V='1;x'", 'V=-x', 'NODE_ENV=../x', 'CI=1;'],
  ].map((variables) => `${variables} make test`);
  const lines = [...harmless, ...others, 'make test SHELL=x', 'make test CC:=x', 'CI=1 make clean'];
  expect(await passing(lines, { autoAccept: 'safe', safeCommands: ['make test'] })).toEqual(harmless);
});

it('asks for a built-in safe command that the config takes out', async () => {
  const policy = { autoAccept: 'safe', safeCommands: ['cat', '!cat', '!git log'] };
  expect(await passing(['cat f', 'ls | cat', 'git log', 'git status', 'ls'], policy)).toEqual(['git status', 'ls']);
});

it('passes only lines that read', async () => {
  const safe = [
    "ls 2>&1 | grep 'a;b'",
    'cd x && wc -l *.ts 2>/dev/null',
    "find . -name '*.ts'",
    'git log --oneline',
    'npm test',
  ];
  const unsafe = [
    ...['|', ';', '&&', '&', '\n'].flatMap((joint) => [`touch m ${joint} wc`, `wc ${joint} touch m`]),
    ...[
      'ls > out',
      'ls >&out',
      'echo $(ls)',
      'echo "`ls`"',
      'cat <(ls)',
      'A=1 ls',
      'env ls',
      './ls',
      'ls "',
      'ls() { ls; }',
    ],
    ...[
      'find . -delete',
      "find . -ex''ec x ;",
      'find *',
      'find . -{delete,print}',
      'sort -ro f',
      'sort --out=f',
      'uniq a b',
    ],
    ...['git diff --output=f', 'git -c a=b log', 'git branch -D x', 'rg --pre x y', 'printf -v PATH x', 'sed -i 1p f'],
  ];
  const policy = { autoAccept: 'safe', safeCommands: ['npm test', 'find', 'env'] };
  expect(await passing([...safe, ...unsafe], policy)).toEqual(safe);
});

it('passes a line, however it is put together, only if every command in it is safe', async () => {
  const safe = fc.constantFrom('ls', 'wc -l f', "echo 'touch m; rm f'", 'git status', 'cat f 2>/dev/null');
  const unsafe = fc.constantFrom('touch m', 't\\ouch m', '"touch" m', 'ls >m', 'find . -delete', 'A=1 ls');
  const joint = fc.constantFrom(' | ', '; ', ' && ', ' || ', '\n');
  const hiding = fc.constantFrom(
    '%',
    '( % )',
    '{ %; }',
    'echo $( % )',
    'echo "$( % )"',
    'cat <( % )',
    'if ls; then %; fi',
  );
  const property = fc.asyncProperty(
    safe,
    joint,
    safe,
    unsafe,
    fc.array(hiding, { maxLength: 3 }),
    async (a, by, b, bad, places) => {
      const hidden = places.reduce((line, place) => place.replace('%', () => line), bad);
      const lines = [
        [a, b],
        [hidden, a],
        [a, hidden, b],
      ].map((commands) => commands.join(by));
      expect(await passing(lines, { autoAccept: 'safe' })).toEqual([lines[0]]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

it('unconfined, passes only reading inside the workspace, and nothing unless the user chose it', async () => {
  const inside = ['cat f', 'ls -la', 'grep -rn x .'];
  const outside = [
    'cat ../f',
    'cat /f',
    'cat ~/f',
    'cat out/f',
    'cat $HOME',
    'cat */f',
    'grep -R x',
    'grep -f/f',
    'cd; ls',
    'wc </f',
  ];
  expect(await passing([...inside, ...outside, 'git log'], { autoAccept: 'safe' }, false)).toEqual(inside);
  expect(await passing(inside, { unconfinedByChoice: false }, false)).toEqual([]);
});

it('asks for a denied prefix wherever it is', async () => {
  const allowed = ['echo rm', 'rmdir x', 'git pull', '[ -f x ]', "sh -c 'make all'"];
  const denied = [
    ...['rm x', '/bin/rm x', "r''m x", '\\rm x', 'env A=1 rm x', 'sudo -u a rm x', 'ls | xargs rm', 'x=rm; $x y'],
    ...['sh -c "ls; rm x"', 'echo "$(rm x)"', 'if true; then rm x; fi', 'git -C x push', 'echo rm x | sh', 'eval "$x"'],
  ];
  expect(await passing([...allowed, ...denied], { deniedCommands: ['rm', 'git push'] })).toEqual(allowed);
});

it('shows the whole change, as it would be made, among the lines around it', async () => {
  const { prepare } = workbench({ f: 'first\nan a\nb\n' }, { policy: { autoAccept: 'off' } });
  const { question } = await prepare('edit', { path: 'f', old_str: 'a\nb', new_str: 'c' });
  expect(question).toEqual({
    kind: 'tool',
    title: 'Edit f',
    detail: 'f\n@@ -1,3 +1,2 @@\n first\n-an a\n-b\n+an c',
    choices: ['approve', 'deny'],
  });
});
