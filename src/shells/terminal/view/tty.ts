import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { CURSOR_MARKER, ProcessTerminal, visibleWidth } from '@earendil-works/pi-tui';
import watchdog from './watchdog.sh?raw';

const csi = (...codes: string[]): string => codes.map((code) => `\x1b[${code}`).join('');

/** The alternate screen, and the mouse for its wheel. */
const FULL_SCREEN = { on: csi('?1049h', '?1000h', '?1006h', 'H'), off: csi('?1006l', '?1000l', '?1049l') };
/** Undoes what the library and a paint turn on: key reporting of both kinds, bracketed paste, a held frame. */
const RESET = csi('<u', '>4;0m', '?2004l', '?2026l', '?7h', '0m', '?25h');

/** The last line of defence: of all escape sequences, only colours get through. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it is about
const CONTROLS = /(\x1b\[[\d;]*m)|\p{Cc}/gu;

/** The terminal, from taking it over to giving it back. It owns the last lines of the screen, and repaints what differs. */
export class Tty {
  readonly terminal = new ProcessTerminal();
  readonly #modes: { on: string; off: string };
  #watchdog: ChildProcess | undefined;
  #shown: string[] = [];
  /** The cursor's line, among those shown. */
  #row = 0;

  constructor(isFullScreen: boolean) {
    this.#modes = isFullScreen ? FULL_SCREEN : { on: '', off: '' };
    process.on('exit', () => this.stop());
  }

  start(onInput: (data: string) => void, onResize: () => void): void {
    const settings = spawnSync('stty', ['-g'], { stdio: ['inherit', 'pipe', 'ignore'], encoding: 'utf8' }).stdout;
    this.#watchdog = spawn('/bin/sh', ['-c', watchdog, 'belay', settings?.trim() ?? '', RESET + this.#modes.off], {
      stdio: ['pipe', 'inherit', 'ignore'],
      detached: true,
    }).on('error', () => {});
    this.terminal.start(onInput, onResize);
    this.terminal.write(this.#modes.on);
    [this.#shown, this.#row] = [[], 0];
  }

  stop(): void {
    if (!this.#watchdog) return;
    this.#watchdog.kill('SIGKILL');
    this.#watchdog = undefined;
    try {
      this.terminal.write(`${this.#moveTo(this.#shown.length)}\r${csi('0m', '?25h')}${this.#modes.off}`);
      this.terminal.stop();
    } catch {
      // The terminal has gone, as after a hang-up.
    }
  }

  /** Rings the bell, and asks the terminals that know OSC 9 for a desktop notification. Others pass over it. */
  ring(): void {
    if (this.#watchdog) this.terminal.write('\x1b]9;Belay needs you\x1b\\\x07');
  }

  /** Empties the screen, and leaves the scrollback alone. tmux would copy a screen that is erased from its first cell. */
  clear(): void {
    this.terminal.write(csi('H', '2K', '2H', 'J', 'H'));
    [this.#shown, this.#row] = [[], 0];
  }

  /** Shows these lines in place of the last ones. Gives how many scrolled off the top, which are then out of reach. */
  paint(lines: readonly string[]): number {
    if (!this.#watchdog) return 0;
    let output = '';
    for (const [row, line] of lines.entries()) {
      if (line === this.#shown[row]) continue;
      const text = line.replace(CURSOR_MARKER, '').replace(CONTROLS, (_, colour = '') => colour);
      output += `${this.#moveTo(row)}\r${csi('2K')}${text}${csi('0m')}`;
    }
    if (lines.length < this.#shown.length) output += `${this.#moveTo(lines.length)}\r${csi('J')}`;

    // The editor draws a cursor of its own. The real one is put there too, for input methods.
    const row = lines.findLastIndex((line) => line.includes(CURSOR_MARKER));
    const [before] = lines[row]?.split(CURSOR_MARKER) ?? [];
    if (before !== undefined) output += this.#moveTo(row) + csi(`${visibleWidth(before) + 1}G`);
    // Wrapping is off meanwhile, so that a character wider than we thought cannot push a line down.
    this.terminal.write(csi('?2026h', '?25l', '?7l') + output + csi('?7h', '?2026l'));

    const gone = Math.max(lines.length - this.terminal.rows, 0);
    this.#shown = lines.slice(gone);
    this.#row = Math.max(this.#row - gone, 0);
    return gone;
  }

  #moveTo(row: number): string {
    const distance = row - this.#row;
    this.#row = row;
    return distance < 0 ? csi(`${-distance}A`) : '\n'.repeat(distance);
  }
}
