import { matchesKey, truncateToWidth } from '@earendil-works/pi-tui';
import { oneLine } from '../../../core/clip.ts';
import { type Line, toned } from '../../../stdio/screen.ts';
import { spending } from '../../../views/wording.ts';
import type { Controller } from '../controller.ts';
import { contextUse, shortPath, textLines } from '../lines.ts';
import type { Block, Transcript } from '../transcript.ts';
import type { Frame, Layout } from './layout.ts';
import { fitted, renderBlock, renderTail } from './render.ts';
import { faint } from './theme.ts';
import type { Tty } from './tty.ts';

const NARROWEST_WITH_SIDEBAR = 70;
const LOWEST_WITH_OUTPUT = 14;
const WHEEL_ROWS = 3;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a mouse report begins with one
const MOUSE = /^\x1b\[<(\d+);\d+;\d+[Mm]$/;

/** The split-pane layout: the conversation, the latest tool output below it, and a sidebar. */
export class Panes implements Layout {
  readonly #controller: Controller;
  readonly #tty: Tty;
  /** Rows scrolled back from the end of the pane that the keys move. */
  #back = 0;
  /** While scrolled back, later blocks stay out of view, so that the text holds still. */
  #end = 0;
  #page = 1;
  #isOutputLarge = false;
  #output: { of: Transcript['output']; block: Block } | undefined;

  constructor(controller: Controller, tty: Tty) {
    this.#controller = controller;
    this.#tty = tty;
  }

  invalidate(): void {
    this.#tty.clear();
  }

  handleKey(data: string): boolean {
    const button = MOUSE.exec(data)?.[1];
    if (button) this.#back += { 64: WHEEL_ROWS, 65: -WHEEL_ROWS }[button] ?? 0;
    else if (matchesKey(data, 'pageUp')) this.#back += this.#page;
    else if (matchesKey(data, 'pageDown')) this.#back -= this.#page;
    else if (matchesKey(data, 'ctrl+o')) [this.#isOutputLarge, this.#back] = [!this.#isOutputLarge, 0];
    else {
      if (matchesKey(data, 'enter')) [this.#isOutputLarge, this.#back] = [false, 0];
      return false;
    }
    this.#back = Math.max(this.#back, 0);
    return true;
  }

  paint({ width, height, prompt }: Frame): void {
    const rows = height - prompt.length;
    const side = width < NARROWEST_WITH_SIDEBAR ? 0 : Math.min(Math.floor(width / 4), 36);
    const main = side > 0 ? width - side - 3 : width;
    // A question gets all the room, for its diff.
    const small = rows < LOWEST_WITH_OUTPUT || this.#controller.asking ? 0 : Math.floor(rows / 4) + 1;
    const output = this.#isOutputLarge ? rows : small;
    this.#page = Math.max(rows - small - 2, 1);

    const left = [...this.#conversation(main, rows - output), ...this.#toolOutput(main, output)];
    const sidebar = this.#sidebar();
    const joined = left.map((row, at) =>
      side > 0 ? `${truncateToWidth(row, main, '', true)} ${faint('│')} ${fitted(sidebar[at] ?? [], side)}` : row,
    );
    this.#tty.paint([...joined, ...prompt]);
  }

  #conversation(width: number, height: number): string[] {
    if (height <= 0) return [];
    const { chat, showThinking } = this.#controller;
    const { blocks } = chat.transcript;
    this.#end = this.#back > 0 ? Math.min(this.#end, blocks.length) : blocks.length;
    const { rows } = renderTail(blocks, this.#end, height + this.#back, (block) =>
      renderBlock(block, width, showThinking),
    );
    return this.#scrolled(rows, height, width);
  }

  #toolOutput(width: number, height: number): string[] {
    if (height <= 0) return [];
    const { output } = this.#controller.chat.transcript;
    if (!this.#output || this.#output.of !== output) {
      this.#output = { of: output, block: { kind: 'result', lines: () => textLines(output?.text ?? '') } };
    }
    const rows = renderBlock(this.#output.block, width, false);
    const title = `── ${oneLine(output?.title ?? 'tool output', Math.max(width - 20, 4))} ── Ctrl+O ${'─'.repeat(width)}`;
    const body = this.#isOutputLarge
      ? this.#scrolled(rows, height - 1, width)
      : filled(rows.slice(1 - height), height - 1);
    return [truncateToWidth(fitted([toned('faint', title)], 2 * width), width, ''), ...body].slice(0, height);
  }

  #scrolled(rows: string[], height: number, width: number): string[] {
    this.#back = Math.min(this.#back, Math.max(rows.length - height, 0));
    const end = rows.length - this.#back;
    const visible = filled(rows.slice(Math.max(end - height, 0), end), height);
    return this.#back > 0 && height > 0
      ? visible.with(-1, fitted([toned('warn', '↓ more below: PgDn')], width))
      : visible;
  }

  #sidebar(): Line[] {
    const { chat, session } = this.#controller;
    const section = (title: string, items: readonly string[]): Line[] =>
      items.some(Boolean) ? [[toned('faint', title)], ...items.filter(Boolean).map((item) => [` ${item}`])] : [];
    return [
      [toned('strong', session.title || 'New chat')],
      [shortPath(session.folder).split('/').slice(-2).join('/')],
      ...section('Mode', [`${session.chat.mode}, ${session.settings.policy.autoAccept}`]),
      ...section('Model', [session.route.model || session.route.backend]),
      ...section('Context', [contextUse(chat)]),
      ...section('Used', spending(session.usage).split(/, | (?=\()/)),
      ...section('Pinned', session.chat.pins),
      ...section('Skills', session.chat.skills),
      ...section('Tools', session.conversation.opening?.tools.map(({ name }) => name) ?? []),
    ];
  }
}

const filled = (rows: string[], height: number): string[] => Array.from({ length: height }, (_, at) => rows[at] ?? '');
