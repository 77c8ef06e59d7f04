import { createInterface } from 'node:readline';
import { stderr, stdout } from '../../stdio/screen.ts';
import type { Controller } from './controller.ts';
import type { Block, Transcript } from './transcript.ts';

/** Replies and the output of commands go to stdout, and all else to stderr. */
function print(block: Block, { showThinking }: Controller): void {
  if ('lines' in block) for (const line of block.lines()) (block.kind === 'output' ? stdout : stderr).print(...line);
  else if (!block.text.trim()) return;
  else if (block.kind === 'reply') stdout.print(block.text.trim());
  else if (block.kind === 'thinking' && showThinking) stderr.print(block.text.trim());
}

/** Prints each new block once it is whole. What a chat held when it was opened is not printed again. */
export function printAsItGoes(controller: Controller): void {
  const printed = new WeakSet<Block>();
  let [transcript, edition, next]: [Transcript?, number?, number?] = [];
  const flush = (): void => {
    const now = controller.chat.transcript;
    if (now !== transcript) for (const block of now.blocks.slice(0, controller.chat.earlierBlocks)) printed.add(block);
    if (now !== transcript || now.edition !== edition) [transcript, edition, next] = [now, now.edition, 0];
    if (now.isStreaming) return;
    for (const block of now.blocks.slice(next)) {
      if (!printed.has(block)) print(block, controller);
      printed.add(block);
    }
    next = now.blocks.length;
  };
  controller.on('change', flush);
}

/** Gives the controller one line of standard input at a time, each when it has dealt with the one before. */
export async function feed(controller: Controller, signal: AbortSignal): Promise<void> {
  const lines = createInterface({ input: process.stdin, terminal: false, signal })[Symbol.asyncIterator]();
  for (;;) {
    await controller.settled();
    if (signal.aborted) return;
    if (controller.asking) stderr.print(...controller.asking.hint);
    else if (process.stdin.isTTY) stderr.write('> ');
    const { value, done } = await lines.next();
    if (done) return;
    controller.submit(value);
  }
}
