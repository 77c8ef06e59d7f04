import { Editor, isKeyRelease, matchesKey, type TUI } from '@earendil-works/pi-tui';
import { inert, toned } from '../../../stdio/screen.ts';
import { split } from '../commands/command.ts';
import { commandNamed } from '../commands/table.ts';
import type { Controller } from '../controller.ts';
import { whenNeeded } from './attention.ts';
import { completion } from './completion.ts';
import { readHistory, remember } from './history.ts';
import { Inline } from './inline.ts';
import type { Layout } from './layout.ts';
import { Panes } from './panes.ts';
import { activityRows, FRAME_MS, statusRow } from './status.ts';
import { EDITOR, faint, yellow } from './theme.ts';
import { Tty } from './tty.ts';

const STREAM_MS = 30;
const ESCAPE = '\x1b';

/** The keys that erase a word or leave it. The editor would keep its list of completions, and Enter would pick from that. */
const LEAVING_A_WORD = [
  'ctrl+u',
  'ctrl+w',
  'alt+backspace',
  'ctrl+a',
  'home',
  'left',
  'ctrl+b',
  'alt+b',
  'alt+left',
  'ctrl+left',
] as const;

/** A controller on a terminal: the keys, the editor, and one of the two layouts. */
export class View {
  readonly #controller: Controller;
  readonly #tty: Tty;
  readonly #layout: Layout;
  readonly #editor: Editor;
  #timer: NodeJS.Timeout | undefined;
  #due = Number.POSITIVE_INFINITY;
  #isLeaving = false;

  constructor(controller: Controller, hasPanes: boolean) {
    this.#controller = controller;
    this.#tty = new Tty(hasPanes);
    this.#layout = new (hasPanes ? Panes : Inline)(controller, this.#tty);
    // The library's own renderer redraws the whole conversation, and wipes the scrollback. The editor needs only this of it.
    const renderer: Pick<TUI, 'terminal' | 'requestRender'> = {
      terminal: this.#tty.terminal,
      requestRender: () => this.#paintIn(0),
    };
    this.#editor = new Editor(renderer as TUI, EDITOR, { autocompleteMaxVisible: 8 });
    this.#editor.focused = true;
    this.#editor.setAutocompleteProvider(completion(controller));
    for (const line of readHistory(controller.host)) this.#editor.addToHistory(line);
    this.#editor.onSubmit = (line) => {
      const isKept = remember(controller.host, line);
      // Without the command above it, its output would run on from what came before.
      const [word] = split(line.trim());
      if (isKept && word.startsWith('/') && commandNamed(word.slice(1)))
        controller.say([[toned('faint', `> ${controller.host.redact(line)}`)]]);
      controller.submit(line);
      if (isKept) this.#editor.addToHistory(line);
    };

    controller.on('change', () => this.#paintIn(STREAM_MS));
    if (controller.config().bell !== false) whenNeeded(controller, () => this.#tty.ring());
    controller.on('draft', (text) => this.#editor.getText() || this.#editor.setText(inert(text)));
    this.#start();
  }

  /** Leaves the conversation on the screen, without the prompt. */
  close(): void {
    clearTimeout(this.#timer);
    const { columns: width, rows: height } = this.#tty.terminal;
    this.#layout.paint({ width, height, prompt: [] });
    this.#tty.stop();
  }

  #start(): void {
    let { columns, rows } = this.#tty.terminal;
    const onResize = (): void => {
      const { terminal } = this.#tty;
      if (terminal.columns !== columns || terminal.rows !== rows) this.#redraw();
      ({ columns, rows } = terminal);
    };
    this.#tty.start((data) => this.#onKey(data), onResize);
    this.#paint();
  }

  #onKey(data: string): void {
    if (isKeyRelease(data)) return;
    const [controller, editor] = [this.#controller, this.#editor];
    const wasLeaving = this.#isLeaving;
    this.#isLeaving = false;
    this.#paintIn(0);
    if (this.#layout.handleKey?.(data)) return;

    if (matchesKey(data, 'ctrl+c')) this.#onControlC(wasLeaving);
    else if (matchesKey(data, 'escape') && !editor.isShowingAutocomplete()) controller.interrupt();
    else if (matchesKey(data, 'ctrl+d') && !editor.getText()) controller.emit('exit');
    else if (matchesKey(data, 'ctrl+l')) this.#redraw();
    else if (matchesKey(data, 'ctrl+z')) this.#suspend();
    else {
      // A whole command is sent as it is, whatever the list of completions has come to show.
      const [word] = split(editor.getText());
      const isWhole = word.startsWith('/') && commandNamed(word.slice(1)) && editor.getText().trim() === word;
      if (isWhole && matchesKey(data, 'enter')) editor.setText(word);
      if (editor.isShowingAutocomplete() && LEAVING_A_WORD.some((key) => matchesKey(data, key)))
        editor.handleInput(ESCAPE);
      editor.handleInput(data);
    }
  }

  #onControlC(wasLeaving: boolean): void {
    if (this.#controller.interrupt()) return;
    if (this.#editor.getText()) this.#editor.setText('');
    else if (wasLeaving) this.#controller.emit('exit');
    else this.#isLeaving = true;
  }

  #suspend(): void {
    this.#tty.stop();
    process.kill(0, 'SIGTSTP');
    this.#start();
    this.#redraw();
  }

  #redraw(): void {
    this.#layout.invalidate();
    this.#paintIn(0);
  }

  /** A key is echoed at once. Streamed text is gathered for a moment. */
  #paintIn(ms: number): void {
    if (performance.now() + ms >= this.#due) return;
    this.#due = performance.now() + ms;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#paint(), ms);
  }

  #paint(): void {
    this.#due = Number.POSITIVE_INFINITY;
    const controller = this.#controller;
    const { columns, rows: height } = this.#tty.terminal;
    const width = Math.max(columns, 10);
    this.#editor.borderColor = controller.asking ? yellow : faint;
    const status = this.#isLeaving ? faint('Ctrl+C again leaves.') : statusRow(controller, width);
    const prompt = [...activityRows(controller, width), ...this.#editor.render(width), status].slice(-height);
    this.#layout.paint({ width, height, prompt });
    if (controller.jobs.size > 0 && !controller.asking) this.#paintIn(FRAME_MS);
  }
}
