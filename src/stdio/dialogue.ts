import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { UsageError } from '../core/errors.ts';
import { stderr, toned } from './screen.ts';

/** Longer lists are cut on the screen. Any name may still be typed. */
const MOST_SHOWN = 30;

export interface Option {
  name: string;
  about?: string | undefined;
}

/** Questions on standard error, answered by the lines of standard input, typed or piped. */
export class Dialogue {
  // At a terminal readline does the echo, so that a secret can go without one.
  readonly #echo = new Writable({
    write: (chunk, _encoding, done) => {
      if (!this.#isSecret) process.stderr.write(chunk);
      done();
    },
  });
  readonly #input = createInterface({
    input: process.stdin,
    output: this.#echo,
    terminal: process.stdin.isTTY === true,
    historySize: 0,
  });
  readonly #lines = this.#input[Symbol.asyncIterator]();
  #isSecret = false;
  #isOpen = true;

  constructor() {
    this.#input.on('close', () => {
      this.#isOpen = false;
    });
    this.#input.on('SIGINT', () => {
      this.close();
      process.kill(process.pid, 'SIGINT');
    });
  }

  /** An empty line, or the end of piped input, takes the usual answer if there is one. */
  async ask(question: string, usual?: string): Promise<string> {
    for (;;) {
      const line = await this.#line(`${question}${usual ? ` [${usual}]` : ''}: `);
      const answer = line || usual;
      if (answer !== undefined && (line !== undefined || !process.stdin.isTTY)) return answer;
      if (line === undefined) throw new UsageError(`The input ended at "${question}". Nothing was changed.`);
    }
  }

  /** Empty where there is none. */
  async secret(question: string): Promise<string> {
    return (await this.#line(`${question}: `, true)) ?? '';
  }

  /** Takes an option's number or name, and any other name too if the list `isOpen`. */
  async choose(
    question: string,
    options: Option[],
    { usual, isOpen }: { usual?: string; isOpen?: boolean },
  ): Promise<string> {
    const shown = options.slice(0, MOST_SHOWN);
    const width = Math.max(...shown.map(({ name }) => name.length));
    for (const [index, { name, about }] of shown.entries()) {
      stderr.print(
        `${String(index + 1).padStart(3)}  ${about ? name.padEnd(width + 2) : name}`,
        toned('faint', about ?? ''),
      );
    }
    if (options.length > shown.length) stderr.print(`     and ${options.length - shown.length} more`);
    for (;;) {
      const answer = await this.ask(question, usual);
      const option =
        shown[Number(answer) - 1] ?? options.find(({ name }) => name.toLowerCase() === answer.toLowerCase());
      if (option || isOpen) return option?.name ?? answer;
      // Piped answers would now be out of step with the questions.
      if (!process.stdin.isTTY) throw new UsageError(`The answer to "${question}" is none of the choices.`);
      stderr.print('Type one of those numbers or names.');
    }
  }

  close(): void {
    this.#input.close();
  }

  async #line(prompt: string, isSecret = false): Promise<string | undefined> {
    const isTyped = this.#input.terminal && this.#isOpen;
    if (isTyped) {
      this.#input.setPrompt(prompt.replace(/\p{Cc}/gu, ' '));
      this.#input.prompt();
    } else stderr.write(prompt);
    this.#isSecret = isSecret;
    const { value } = await this.#lines.next();
    this.#isSecret = false;
    if (isSecret || !isTyped || value === undefined) stderr.print();
    return value?.trim();
  }
}
