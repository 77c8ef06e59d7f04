// The work is known at launch, and the process ends when it is done. Only the answer goes to stdout.
// `node harness/script.js What time is it?`, or pipe the prompt in.
import { text } from 'node:stream/consumers';
import { assistant, harness } from './circuit.js';

const prompt = process.argv.slice(2).join(' ') || (process.stdin.isTTY ? '' : await text(process.stdin));

try {
  const outcome = await harness.converse(assistant).say(prompt);
  if (outcome.state === 'done') console.log(outcome.result);
  else {
    console.error(`Run ${outcome.id} is ${outcome.state}: ${outcome.reason}`);
    process.exitCode = outcome.state === 'failed' ? 1 : 3;
  }
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
}

await harness.close();
