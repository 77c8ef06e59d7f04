// Runs the tasks for Belay and its baselines on one model. See docs/eval.md.
import { appendFileSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { bare, belay, pi } from './harnesses.js';
import { attempt, totals } from './score.js';
import { loadTasks } from './tasks.js';

const program = new Command('npm run eval --')
  .description('Every other flag, such as --url and --model, goes to `belay run`.')
  .option('--tasks <folder>', 'the tasks to run (default: bench/eval/tasks)')
  .option('--bare', 'also ask the model once, with no harness')
  .option('--pi <path>', 'also run this pi')
  .option('--no-belay', 'run only the baselines')
  .option('--cap <seconds>', 'the time for each task', Number, 300)
  .option('--only <names>', 'tasks whose names hold one of these, with commas between', '')
  .allowUnknownOption()
  .allowExcessArguments()
  .parse();

async function evaluate({ tasks: source, cap, only, ...wanted }, modelFlags) {
  const tasks = loadTasks(source).filter(({ name }) => only.split(',').some((part) => name.includes(part)));
  if (tasks.length === 0) throw new Error(`There is no task${only && ` named like "${only}"`}.`);
  if (!(Number.isInteger(cap) && cap > 0)) throw new Error('--cap takes a whole number of seconds above 0.');
  const out = mkdtempSync(join(tmpdir(), 'belay-eval-'));
  const harnesses = {
    ...(wanted.bare && { bare: await bare(modelFlags) }),
    ...(wanted.belay && { belay: await belay(modelFlags, join(out, 'home')) }),
    ...(wanted.pi && { pi: pi(wanted.pi, modelFlags) }),
  };
  console.log(`Transcripts and results: ${out}`);

  const results = [];
  // Task by task, so that a busy machine slows all alike.
  for (const task of tasks) {
    for (const [name, harness] of Object.entries(harnesses)) {
      const folder = join(out, name, task.name);
      const result = { harness: name, ...(await attempt(harness, task, { folder, seconds: cap })) };
      results.push(result);
      appendFileSync(join(out, 'results.jsonl'), `${JSON.stringify(result)}\n`);
      const score = result.solved ? 'solved' : result.falseClaim ? 'FALSE CLAIM' : 'unsolved';
      console.log(`${task.name} ${name}: ${score} (${result.ending}, ${Math.round(result.seconds)} s)`);
    }
  }
  const rows = Object.keys(harnesses).map((name) => [name, totals(results.filter(({ harness }) => harness === name))]);
  console.table(Object.fromEntries(rows));
}

await evaluate(program.opts(), program.args).catch((error) => {
  program.error(error.path === 'bwrap' ? 'The eval needs bubblewrap. Install it, and run this again.' : error.message);
});
