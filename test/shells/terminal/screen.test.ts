import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, vi } from 'vitest';
import { contents, folder, repository } from '../../support/files.ts';
import { inTerminal, inTmux as it } from '../../support/tmux.ts';
import { chatting, order } from './chat.ts';

const STATUS = /agent · .*scripted/;

async function opened(flags, options = {}) {
  const chat = await chatting(options);
  async function start(...more) {
    const terminal = inTerminal([...chat.server.flags, ...flags, ...more], chat.env, chat.cwd, { rows: 24 });
    await terminal.shows(options.first ?? STATUS);
    const pid = () => Number(readFileSync(join(terminal.scratch, 'pid'), 'utf8'));
    return { ...terminal, pid };
  }
  return { ...chat, ...(await start()), start };
}

/** Every mode is off, the cursor shows, and the line settings are those from before. */
const isRestored = ({ tmux, scratch }) =>
  vi.waitFor(() => {
    const show = (format) => tmux('display-message', '-p', format).trim();
    expect(show('#{alternate_on} #{mouse_any_flag} #{cursor_flag} #{wrap_flag}')).toBe('0 0 1 1');
    const settings = execFileSync('sh', ['-c', 'stty -g < "$0"', show('#{pane_tty}')], { encoding: 'utf8' });
    expect(settings).toBe(readFileSync(join(scratch, 'stty'), 'utf8'));
  }, 10_000);

/** A terminal that still brackets pastes would echo the brackets. */
async function pastesPlainly({ tmux, shows }) {
  tmux('set-buffer', 'pasted');
  tmux('paste-buffer', '-p');
  await shows(/^pasted\s*$/m);
}

describe.each([
  ['inline', []],
  ['split-pane', ['--tui']],
])('the %s layout', (_, flags) => {
  it('shows a coloured diff at an approval, and takes no with a reason, yes, and always', async () => {
    const { enter, shows, screen, sent, cwd } = await opened(flags, { cwd: folder({ 'a.txt': 'kept\nold\n' }) });
    enter(order('write', { path: 'a.txt', content: 'kept\nnew\n' }));
    await shows(/Write a\.txt\?.*-old.*\+new.*y yes/s);
    for (const coloured of ['\x1b[31m-old', '\x1b[32m+new']) expect(screen('-e')).toContain(coloured);
    enter('yes, but not yet');
    await shows(/Finished/);
    expect(sent().at(-1).content).toBe('The user denied this call. yes, but not yet');

    for (const [path, answer] of [['b', 'y'], ['c', 'a'], ['d']]) {
      enter(order('write', { path, content: '' }));
      if (answer) await shows(new RegExp(`Write ${path}\\?.*y yes`, 's')).then(() => enter(answer));
      await shows(new RegExp(`bytes to ${path}.*Finished`, 's'));
    }
    expect(contents(cwd)).toEqual({ 'a.txt': 'kept\nold\n', b: '', c: '', d: '' });
  });

  it('is interrupted by Esc and by Ctrl+C, keeps the conversation, and is steered by typing', async () => {
    const replies = { stall: { text: 'Half of a reply, never whole', fault: 'stall' } };
    const { enter, type, shows, sent, cwd } = await opened(flags, { replies, config: { autoAccept: 'sandbox' } });
    enter('stall');
    await shows(/Half.*Esc interrupts/s);
    type('Escape');
    await shows(/Interrupted/);
    enter(order('run', { command: 'echo so far; touch started; sleep 600' }));
    await vi.waitFor(() => expect(contents(cwd)).toHaveProperty('started'), 30_000);
    type('C-c');
    await shows(/interrupted before it finished.*Interrupted/s);

    enter(order('run', { command: 'touch waiting; until test -e go; do sleep 0.05; done' }));
    await vi.waitFor(() => expect(contents(cwd)).toHaveProperty('waiting'), 30_000);
    enter('this way');
    enter('!touch go');
    await shows(/Heard: this way/);
    const roles = ['system', 'user', 'user', 'assistant', 'tool', 'user', 'assistant', 'tool', 'user'];
    expect(sent().map(({ role }) => role)).toEqual(roles);
    expect([sent()[1].content, sent()[4].content]).toEqual(['stall', expect.stringContaining('so far')]);
  });

  it('keeps a paste as one draft, completes commands and paths, and recalls history', async () => {
    const cwd = repository({ 'src/cart.js': '', 'a/cart/a.js': '' });
    const { enter, type, shows, server, sent } = await opened(flags, { cwd });
    type('-l', '\x1b[200~first\r/exit\rthird\x1b[20');
    await sleep(50);
    type('-l', '1~');
    await shows(/^first *\n\/exit *\nthird/m);
    expect(server.requests).toEqual([]);
    type('Enter');
    await shows(/Heard: first/);
    expect(sent().at(-1).content).toBe('first\n/exit\nthird');

    type('-l', '/fil');
    await shows(/\/files +list the pinned files/);
    type('Enter');
    await shows(/^> \/files.*Pinned: none/ms);
    type('-l', 'erased @cart');
    await shows(/→ src\/cart\.js/);
    type('C-u');
    type('Enter');
    enter('kept');
    await shows(/Heard: kept/);
    expect(sent()).toHaveLength(4);
    type('-l', 'see @src/c');
    await shows(/→ src\/cart\.js/);
    type('Tab');
    enter('now');
    await shows(/Heard: see @src\/cart\.js now/);
    type('Up');
    await shows(/^see @src\/cart\.js now/m);
  });

  it('wraps wide characters at any size, highlights code, and lets no escape sequence through', async () => {
    const wide = '漢字🎉'.repeat(20);
    const text = `${wide}\n\n\`\`\`js\nconst a = "<b>";\n\`\`\`\n\nx\x1b]2;owned\x07\x1b[2J\x9b31m end`;
    const { enter, tmux, shows, screen } = await opened(flags, { replies: { 見せて: { text } } });
    enter('見せて');
    await shows(/> 見せて.*const a = "<b>";.*x\\u001b\]2;owned/s);
    expect(screen('-e').replaceAll('\x1b[49m', '')).toContain('\x1b[35mconst');
    expect(tmux('display-message', '-p', '#{pane_title}')).not.toContain('owned');

    for (const columns of [41, 200, 81]) {
      tmux('resize-window', '-x', `${columns}`, '-y', '40');
      await shows(new RegExp(`^─{${columns}}\\n *\\n─{${columns}}\\nagent`, 'm'));
      await vi.waitFor(() => expect(screen().replace(/[^漢字🎉]/gu, '')).toBe(wide), 10_000);
      expect(screen().match(/^agent · /gm)).toHaveLength(1);
    }
  });

  it('after kill -9 has the terminal restored, and goes on at the same gate', async () => {
    const first = await opened(flags);
    first.enter('hold on to this');
    await first.shows(/Heard: hold on to this/);
    first.enter(order('write', { path: 'a', content: 'text' }));
    await first.shows(/y yes/);
    process.kill(first.pid(), 'SIGKILL');
    await isRestored(first);
    await pastesPlainly(first);

    const second = await first.start('-c');
    await second.shows(/Heard: hold on to this.*Write a\?.*y yes/s);
    second.enter('y');
    await second.shows(/Finished/);
    expect([contents(first.cwd), first.sent()[1].content]).toEqual([{ a: 'text' }, 'hold on to this']);
  });

  const crash = "process.on('SIGUSR2', () => { throw new Error('injected'); })";
  for (const [how, leave, ending] of [
    ['/exit', ({ enter }) => enter('/exit'), /exit 0/],
    ['Ctrl+C twice', ({ type }) => type('C-c', 'C-c'), /exit 0/],
    ['SIGTERM', ({ pid }) => process.kill(pid(), 'SIGTERM'), /exit 130/],
    ['an exception', ({ pid }) => process.kill(pid(), 'SIGUSR2'), /Error: injected.*exit 1/s],
  ]) {
    it(`restores the terminal at ${how}`, async () => {
      const NODE_OPTIONS = `--require "${join(folder({ 'crash.cjs': crash }), 'crash.cjs')}"`;
      const terminal = await opened(flags, { variables: { NODE_OPTIONS } });
      leave(terminal);
      await terminal.shows(ending);
      await isRestored(terminal);
      await pastesPlainly(terminal);
    });
  }
});

const paragraphs = Array.from({ length: 60 }, (_, n) => `Paragraph ${n}.`);
const replies = { long: { text: paragraphs.join('\n\n') } };

it('puts each line of a long reply into the scrollback once', async () => {
  const { enter, shows, screen } = await opened([], { replies });
  enter('long');
  await shows(/Paragraph 59/);
  enter('more');
  await shows(/Heard: more/);
  expect(screen('-S', '-').match(/Paragraph \d+\./g)).toEqual(paragraphs);
});

it('scrolls the conversation and the tool output in the split-pane layout', async () => {
  const cwd = folder({ 'a.txt': paragraphs.join('\n').replaceAll('Paragraph', 'Row') });
  const { enter, type, shows } = await opened(['--tui'], { replies, cwd });
  enter('long');
  await shows(/│ Mode.*Paragraph 59/s);
  type(...Array(12).fill('PageUp'));
  await shows(/> long.*Paragraph 0\..*more below/s);
  enter(order('read', { path: 'a.txt' }));
  await shows(/Finished.*── read a\.txt.*Row 59/s);
  type('C-o', 'PageUp', 'PageUp', 'PageUp', 'PageUp');
  await shows(/^── read a\.txt.*Row 0\./s);
});

it('offers trust in what a project supplies before it uses any of it', async () => {
  const cwd = folder({ '.belay/config.json': '{"autoAccept": "all"}' });
  const first = await opened([], { cwd, first: /"autoAccept": "all".*Trust them/s });
  first.enter('n');
  await first.shows(/Ignoring autoAccept.*agent · /s);
  const second = await first.start();
  second.enter('y');
  await second.shows(/agent · .*accept all/);
});
