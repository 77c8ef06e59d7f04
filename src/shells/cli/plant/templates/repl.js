// Work comes from a person, and the process ends when they leave. One conversation grows turn by turn.
// `node harness/repl.js ID` goes on with an earlier one; `npx belay list` has the ids.
import { createInterface } from 'node:readline';
import { assistant, harness } from './circuit.js';

const conversation = harness.converse(assistant, process.argv[2]);
const terminal = createInterface({ input: process.stdin, output: process.stdout });
const lines = terminal[Symbol.asyncIterator]();

/** @type {AbortController | undefined} */
let turn;
terminal.on('SIGINT', () => (turn ? turn.abort() : terminal.close()));

/** Control characters are left out, so that a model cannot drive the terminal. */
const show = (/** @type {string} */ text) => void process.stdout.write(text.replace(/[^\P{Cc}\t\n]/gu, ''));

/** @type {Promise<IteratorResult<string>> | undefined} */
let pending;
let hasEnded = false;
terminal.on('close', () => {
  hasEnded = true;
});

/** The next line, or nothing at the end of the input. A question that became moot leaves its line to the next. */
async function ask(/** @type {string} */ prompt) {
  terminal.setPrompt(prompt);
  if (!hasEnded) terminal.prompt();
  pending ??= lines.next();
  const { value = '' } = await pending;
  pending = undefined;
  return value.trim();
}

for (let text = await ask('> '); text; text = await ask('> ')) {
  turn = new AbortController();
  try {
    const outcome = await conversation.say(text, {
      signal: turn.signal,
      onText: show,
      onEntry(entry) {
        if (entry.type === 'notice') show(`\n[${entry.text}]\n`);
        if (entry.type === 'replied')
          for (const call of entry.message.calls) show(`\n* ${call.name} ${call.arguments}\n`);
      },
      async onGate({ title, detail }) {
        show(`${title}\n${detail}\n`);
        return { choice: /^y(es)?$/i.test(await ask('Allow? [y/N] ')) ? 'approve' : 'deny' };
      },
    });
    show(outcome.state === 'done' ? '\n' : `\n[${outcome.state}: ${outcome.reason}]\n`);
  } catch (error) {
    show(`${error instanceof Error ? error.message : error}\n`);
  }
  turn = undefined;
}

terminal.close();
await harness.close();
