// A real pseudo-terminal, on a tmux server of the test's own.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { quoted } from '../../src/views/wording.ts';
import { LAUNCHER } from './belay.ts';
import { folder } from './files.ts';
import { needing, works } from './programs.ts';

export const inTmux = needing('tmux', works('tmux', '-V'));

/** Runs Belay there. `scratch` gets its process id, and the terminal's settings from before it. */
export function inTerminal(args, env, cwd = folder(), { columns = 80, rows = 50 } = {}) {
  const scratch = folder();
  const tmux = (...words) =>
    execFileSync('tmux', ['-u', '-S', join(scratch, 'tmux'), ...words], { env, cwd, encoding: 'utf8' });
  const belay = [process.execPath, LAUNCHER, ...args].map(quoted).join(' ');
  const line = `trap : INT; stty -g > "$0/stty"; sh -c 'echo $$ > "$0/pid"; exec "$@"' "$0" ${belay}; echo "exit $?"; sleep 600`;
  tmux('new-session', '-d', '-x', `${columns}`, '-y', `${rows}`, 'sh', '-c', line, scratch);
  onTestFinished(() => tmux('kill-server'));
  const screen = (...flags) => tmux('capture-pane', '-p', '-J', ...flags);
  const shows = (pattern) => vi.waitFor(() => expect(screen()).toMatch(pattern), { timeout: 60_000, interval: 30 });
  const type = (...keys) => tmux('send-keys', ...keys);
  const enter = (text) => type('-l', `${text}\r`);
  return { tmux, scratch, screen, shows, type, enter };
}
