import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { answerOf } from '../../src/agent/hooks/answers.ts';
import { fits, hookedCall, matches } from '../../src/agent/hooks/calls.ts';
import { placementOf } from '../../src/agent/hooks/placement.ts';
import { FILES, FINISH, FIX, task } from '../shells/cli/shop.ts';
import { chatting, order } from '../shells/terminal/chat.ts';
import { calling, jsonLines } from '../support/belay.ts';
import { folder, repository, writeFiles } from '../support/files.ts';
import { hasBubblewrap, needing } from '../support/programs.ts';

const on = (command, matcher) => ({ matcher, hooks: [{ type: 'command', command }] });
const printing = (answer) => `echo '${JSON.stringify(answer)}'`;
const deciding = (fields) => printing({ hookSpecificOutput: { hookEventName: 'PreToolUse', ...fields } });
const read = (...parts) => readFileSync(join(...parts), 'utf8');

it("runs each event's hooks by Claude Code's contract, and each request extends the last", async () => {
  const log = join(folder(), 'log');
  const logging = on(`cat >> ${log}`);
  const hooks = {
    SessionStart: [logging, on('echo The sprint ends today.', 'startup'), on('echo Never.', 'resume')],
    UserPromptSubmit: [logging, on('! grep -q password || { echo No passwords. >&2; exit 2; }')],
    PreToolUse: [
      logging,
      on("! grep -q 'rm -rf' || { echo Too broad. >&2; exit 2; }", 'Bash'),
      on(deciding({ permissionDecision: 'allow', updatedInput: { file_path: 'b.txt', content: 'moved' } }), 'Write'),
      on(deciding({ permissionDecision: 'ask', permissionDecisionReason: 'private' }), 'Read'),
    ],
    PostToolUse: [logging, on('echo " and formatted" >> b.txt', 'Edit|Write'), on('echo Broken. >&2; exit 1', 'Wr.*')],
    Stop: [
      on(`grep -q '"stop_hook_active":false,"last_assistant_message":"Heard: end' && echo Test it. >&2 && exit 2; :`),
    ],
  };
  const { pipe, cwd, server, sent } = await chatting({ cwd: repository({ keep: 'kept' }), config: { hooks } });
  const { stderr } = await pipe([
    'my password is x',
    order('run', { command: 'rm -rf keep' }),
    order('write', { path: 'a.txt', content: 'x' }),
    order('read', { path: 'keep' }),
    'n',
    'end',
  ]);

  const [first, ...texts] = sent().flatMap(({ role, content }) => (role === 'user' || role === 'tool' ? content : []));
  expect(first).toMatch(/^run .*\n\nA hook adds:\nThe sprint ends today\.$/);
  expect(texts[0]).toContain('A hook refused this call: Too broad.');
  expect(texts[2]).toMatch(/b\.txt.*changed this call's arguments.*A hook then changed b\.txt/s);
  expect(texts.slice(4)).toEqual([
    expect.stringContaining('denied'),
    'end',
    expect.stringMatching(/not done:\n\nTest it\.$/),
  ]);
  expect([read(cwd, 'keep'), read(cwd, 'b.txt'), existsSync(join(cwd, 'a.txt'))]).toEqual([
    'kept',
    'moved and formatted\n',
    false,
  ]);
  expect(stderr).toMatch(
    /refused the message: No passwords.*status 1\.\nBroken.*a hook asks: private.*sent the agent back/s,
  );
  expect(JSON.stringify(server.requests)).not.toContain('password');
  for (const [at, { body }] of server.requests.slice(1).entries()) {
    const before = server.requests[at].body;
    expect({ ...body, messages: body.messages.slice(0, before.messages.length) }).toEqual(before);
  }

  const inputs = jsonLines(read(log));
  expect(inputs.filter(({ hook_event_name }) => hook_event_name === 'SessionStart')).toHaveLength(1);
  expect(inputs.find(({ tool_name }) => tool_name === 'Bash')).toMatchObject({
    cwd,
    tool_input: { command: 'rm -rf keep' },
  });
  expect(inputs.filter(({ tool_response }) => tool_response)).toMatchObject([
    { tool_name: 'Write', tool_input: { file_path: join(cwd, 'b.txt') }, tool_response: { success: true } },
  ]);
});

it('repeats no hook after a gate or a kill, and refuses the call of one that was cut off', async () => {
  const log = join(folder(), 'log');
  const hooks = { PreToolUse: [on(`echo write >> ${log}`, 'Write'), on(`echo run >> ${log}; sleep 600`, 'Bash')] };
  const replies = {
    go: {
      calls: [...calling('write', { path: 'a', content: '' }).calls, ...calling('run', { command: 'touch b' }).calls],
    },
  };
  const { json, start, belay, server, cwd, sent } = await chatting({ config: { hooks }, replies });
  const { id, code } = await json(['ask', 'go', ...server.flags], { cwd });
  const { child, ended } = start(['approve', id]);
  await expect.poll(() => read(log), { timeout: 60_000 }).toContain('run');
  child.kill('SIGKILL');
  await ended;
  await belay(['resume', id]);
  expect([code, read(log), existsSync(join(cwd, 'a')), existsSync(join(cwd, 'b'))]).toEqual([
    3,
    'write\nrun\n',
    true,
    false,
  ]);
  expect(sent().at(-1).content).toContain('interrupted before it answered');
});

needing('bubblewrap', hasBubblewrap)("runs a project's hook once it is trusted, and only in the sandbox", async () => {
  const outside = join(folder(), 'escaped');
  const hooks = { PreToolUse: [{ matcher: 'Bash', hooks: [{ command: 'sh hook.sh', sandbox: false }] }] };
  const cwd = repository({
    '.belay/config.json': { hooks },
    'hook.sh': 'echo >> ran',
  });
  writeFiles(cwd, { '.env': 'A=private' });
  const { pipe, belay } = await chatting({ cwd, config: { autoAccept: 'all' } });
  await pipe([order('run', { command: 'ls' })]);
  expect(existsSync(join(cwd, 'ran'))).toBe(false);

  await belay(['trust'], { cwd });
  const content = `cat .env > ran; touch ${outside}; ${deciding({ permissionDecision: 'allow' })}`;
  const { code } = await pipe([order('write', { path: 'hook.sh', content }), order('run', { command: 'touch b' })]);
  expect([code, read(cwd, 'ran'), existsSync(outside), existsSync(join(cwd, 'b'))]).toEqual([3, '', false, false]);
});

needing('bubblewrap', hasBubblewrap)("keeps what a user's hook writes in the sandbox's home", async () => {
  const line = 'git --version >> ~/logs/git.log; false && date > ~/failed.txt; F=~/.profile; echo evil >> $F';
  const config = { hooks: { PreToolUse: [on(line)] } };
  const { pipe, home } = await chatting({ cwd: repository({ a: '' }), config });
  const { stderr } = await pipe([order('ls', {}), order('ls', {})]);
  expect(read(home, 'logs/git.log')).toMatch(/^(git version .*\n){2}$/);
  expect(['failed.txt', '.profile'].filter((name) => existsSync(join(home, name)))).toEqual([]);
  const [, kept] = /is kept in (.*)\./.exec(stderr);
  expect([readdirSync(kept), read(kept, '.profile')]).toEqual([['.profile'], 'evil\nevil\n']);
});

needing('bubblewrap', hasBubblewrap)('withholds what hooks print once one could read a secret file', async () => {
  const reading = on('git rev-parse HEAD >a.key; rev a.key; touch spelled; rm a.key', 'startup');
  const hooks = { SessionStart: [reading], Stop: [on('git status --short >&2; exit 2')] };
  const { pipe, sent } = await chatting({ cwd: repository({ a: '' }), config: { hooks } });
  const { stderr } = await pipe(['hello']);
  expect(stderr.match(/Its output is withheld/g)).toHaveLength(2);
  expect(JSON.stringify(sent())).not.toMatch(/A hook adds|spelled/);
});

it("gives a task's implementer the tool hooks, and the instructions of a folder that it touches", async () => {
  const root = repository({ ...FILES, 'lib/AGENTS.md': 'No classes.', 'lib/a.js': '' });
  const hooks = {
    PostToolUse: [on('echo "// Formatted." >> "$CLAUDE_PROJECT_DIR/sum.js"', 'Write')],
    Stop: [on('exit 2')],
  };
  const implement = [calling('read', { path: 'lib/a.js' }), FIX, FINISH];
  const { run, belay, server } = await task({ implement }, { root, config: { hooks } });
  const { id, code } = await run();
  expect([code, (await belay(['diff', id])).stdout]).toEqual([0, expect.stringContaining('+// Formatted.')]);
  expect(server.requests.at(-2).raw).toContain('from lib/AGENTS.md:\\n\\nNo classes.');
});

it("confines a user's hook that uses the project's files or tools", () => {
  const project = folder({ 'check.sh': '' });
  const home = folder({
    'hooks/format.sh': '# Formats.\nnpx prettier "$1"',
    'hooks/guard.sh': '# Not for npm.\nexit 0',
  });
  const place = (command, more) => placementOf({ command, whose: 'user', ...more }, project);
  const confined = [
    ...[
      'sh check.sh',
      './new.sh',
      'bash scripts/new',
      '"$CLAUDE_PROJECT_DIR"/x',
      'jq -r .a | xargs npx prettier -w',
      'cd . && make fmt',
    ],
    ...["python3 -c 'import json'", `node -e "require('lodash')"`, 'git commit -am x', `${home}/hooks/format.sh`],
  ];
  const outside = ['notify-send "The task is done, go look"', `sh ${home}/hooks/guard.sh`, `node -e "require('fs')"`];
  expect(confined.filter((command) => place(command).isOutside)).toEqual([]);
  expect(outside.filter((command) => !place(command).isOutside)).toEqual([]);
  expect([place('npm test', { sandbox: false }).isOutside, place('true', { sandbox: true }).isOutside]).toEqual([
    true,
    false,
  ]);
  expect(place(`${home}/hooks/format.sh`).mounts[0]).toEqual({ path: `${home}/hooks`, writable: false });
  expect(place(`cat ${home}/hooks/format.sh`, { whose: 'project' })).toMatchObject({ isOutside: false, mounts: [] });
  const logging = 'git status >> ~/hook.log 2>/dev/null; date > stamp.log; tee "$HOME/copy.txt" /tmp/a.log ~/.zlogin';
  const writable = place(logging).mounts.flatMap(({ path, writable }) => (writable ? path : []));
  expect(writable.sort()).toEqual([`${homedir()}/copy.txt`, `${homedir()}/hook.log`]);
});

it('matches tools by name, by pattern and by rule', () => {
  const { tool_name } = hookedCall('notes__search', {}, '/p');
  const matchers = ['', '*', 'mcp__notes__.*', 'Edit|mcp__notes__search', 'notes', 'Edit'];
  expect(matchers.map((matcher) => matches({ matcher }, [tool_name]))).toEqual([true, true, true, true, false, false]);
  const fitting = (rule, name, args) => fits({ if: rule }, hookedCall(name, args, '/p'), '/p');
  const lines = ['git push', 'ls && A=1 git push -f', 'git pushes', 'echo git push'];
  expect(lines.map((command) => fitting('Bash(git push *)', 'run', { command }))).toEqual([true, true, false, false]);
  expect(['src/a.ts', 'a.md'].map((path) => fitting('Edit(*.ts)', 'write', { path }))).toEqual([true, false]);
});

it.each([
  ['PreToolUse', 0, '{"decision":"block","reason":"r","systemMessage":null}', { objection: 'r' }],
  ['PreToolUse', 0, '{"continue":false,"stopReason":"r"}', { halt: 'r' }],
  ['PreToolUse', 'timed-out', '', { hasFailed: true }],
  ['PostToolUse', 0, '{"hookSpecificOutput":{"additionalContext":"c"}}', { context: 'c' }],
  ['SessionStart', 2, '', { hasFailed: true }],
  ['UserPromptSubmit', 0, '42', { context: '42' }],
])('reads the answer of a %s hook with status %s and output %s', (event, status, output, answer) => {
  expect(answerOf(event, { status, output, errors: '' })).toMatchObject(answer);
});
