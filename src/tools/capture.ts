import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Redact } from '../core/secrets.ts';
import { KEPT_BYTES, MIB } from './output.ts';
import { plain } from './plain-output.ts';
import type { Output } from './tool.ts';

const TAIL_BYTES = MIB;
const HEAD_BYTES = KEPT_BYTES - 2 * TAIL_BYTES;
const LONGEST_SECRET = 4096;

/** A command's output in bounded memory: its head, which is also spooled to outlast a crash, and its tail. */
export class Capture {
  readonly #spoolFile: string;
  readonly #redact: Redact;
  readonly #head: Buffer[] = [];
  #headBytes = 0;
  /** A ring, so that the chunks of an endless output are garbage at once. */
  #tail: Buffer | undefined;
  #laterBytes = 0;
  /** The spool's unfinished line, which is written again with the next chunk, since a secret may span the two. */
  #openLine = '';
  #closedBytes = 0;

  constructor(spoolFile: string, redact: Redact) {
    this.#spoolFile = spoolFile;
    this.#redact = redact;
  }

  add(chunk: Buffer): void {
    if (this.#headBytes < HEAD_BYTES) {
      this.#head.push(chunk);
      this.#headBytes += chunk.length;
      this.#spool(chunk);
      return;
    }
    this.#tail ??= Buffer.alloc(TAIL_BYTES);
    for (let copied = 0; copied < chunk.length; ) {
      copied += chunk.copy(this.#tail, (this.#laterBytes + copied) % TAIL_BYTES, copied);
    }
    this.#laterBytes += chunk.length;
  }

  /** Gives the output and removes the spool file. */
  close(): Pick<Output, 'text' | 'overflow'> {
    rmSync(this.#spoolFile, { force: true });
    const ring = this.#tail ?? Buffer.alloc(0);
    const dropped = this.#laterBytes - TAIL_BYTES;
    if (dropped <= 0) return { text: plain([...this.#head, ring.subarray(0, this.#laterBytes)]) };
    const oldest = this.#laterBytes % TAIL_BYTES;
    const tail = plain([ring.subarray(oldest), ring.subarray(0, oldest)]);
    return { text: plain(this.#head), overflow: { dropped, tail } };
  }

  #spool(chunk: Buffer): void {
    try {
      if (this.#head.length === 1) mkdirSync(dirname(this.#spoolFile), { recursive: true, mode: 0o700 });
      // As Latin-1, a character that is split between chunks keeps its bytes.
      const text = this.#openLine + chunk.toString('latin1');
      const shown = this.#redact(text);
      if (this.#openLine) truncateSync(this.#spoolFile, this.#closedBytes);
      appendFileSync(this.#spoolFile, shown, { encoding: 'latin1', mode: 0o600 });
      this.#openLine = shown.slice(shown.lastIndexOf('\n') + 1).slice(-LONGEST_SECRET);
      this.#closedBytes += shown.length - this.#openLine.length;
    } catch {
      // The spool matters only after a crash, so a full disk need not end the command.
    }
  }
}

/** Takes the output that a dead process had spooled. */
export function takeSpooled(spoolFile: string): string {
  if (!existsSync(spoolFile)) return '';
  const text = plain([readFileSync(spoolFile)]);
  rmSync(spoolFile);
  return text;
}
