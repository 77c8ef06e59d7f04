// One harness's turn in the race, run by race.js in namespaces of its own. Prints its figures as JSON.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { commitAll, writeFiles } from '../files.js';
import { median } from '../median.js';
import { HARNESSES } from './harnesses.js';
import { ANSWER, prefixBreaks, serveCalls } from './model.js';

const [FEW, MANY] = [50, 500];
const STARTS = 5;

const { name, program, node, scratch, isLong } = JSON.parse(process.argv[2]);
const harness = HARNESSES[name];
const root = mkdtempSync(join(scratch, 'lap-'));
const [home, project] = [join(root, 'home'), join(root, 'project')];

const fileAt = (n) => join(project, `notes/${n}.txt`);
const proofOf = (n) => `proof-${n}-ends`;

/** The memory of all that the harness started. In this namespace that is every process but its first and this one. */
function residentMb() {
  const pids = readdirSync('/proc').filter((pid) => pid > 1 && Number(pid) !== process.pid);
  const sizes = pids.map((pid) => {
    try {
      return readFileSync(`/proc/${pid}/statm`, 'utf8').split(' ', 2).map(Number);
    } catch {
      return [0, 0];
    }
  });
  // A child that has forked and not yet started its program has its parent's size, and counts once.
  return [...new Map(sizes).values()].reduce((sum, pages) => sum + pages, 0) / 256;
}

/** Runs the harness through `count` calls. It fails unless each call's output came back to the model. */
async function timed(count, callFor, isConfined) {
  const { url, turns, close } = await serveCalls(Array.from({ length: count }, (_, n) => callFor(n)));
  const { argv, env, files = {} } = harness.start(program, url, { node, isConfined });
  writeFiles(home, files);
  const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
  const options = { cwd: project, env: { PATH, HOME: home, LANG: 'C.UTF-8', ...env }, timeout: 600_000 };

  let peak = 0;
  const sampler = setInterval(() => {
    peak = Math.max(peak, residentMb());
  }, 10);
  const started = performance.now();
  const child = spawn(argv[0], [...argv.slice(1), 'Go through the notes.'], { ...options, stdio: ['ignore'] });
  const output = Promise.all([text(child.stdout), text(child.stderr)]);
  await once(child, 'exit');
  const whole = performance.now() - started;
  clearInterval(sampler);
  close();

  const [stdout, stderr] = await output;
  const later = turns.slice(1);
  if (!stdout.includes(ANSWER) || later.length !== count || later.some(({ body }, n) => !body.includes(proofOf(n)))) {
    throw new Error(`${name} did not get through ${count} calls in ${turns.length} requests:\n${stderr.slice(-2000)}`);
  }
  const turn = later.reduce((sum, { arrived }, n) => sum + arrived - turns[n].replied, 0) / count;
  return { first: turns[0].arrived - started, whole, turn, peak, breaks: prefixBreaks(turns) };
}

mkdirSync(home);
const note = (n) => `${proofOf(n)}\n${'Sixty-four bytes to a line make a file of about four kilobytes.\n'.repeat(63)}`;
writeFiles(project, Object.fromEntries(Array.from({ length: MANY }, (_, n) => [`notes/${n}.txt`, note(n)])));
commitAll(project);

const reading = (n) => harness.read(fileAt(n));
await timed(0); // A first start sets up the home.
const answers = [];
while (answers.length < STARTS) answers.push(await timed(0));
const [one, few] = [await timed(1, reading), await timed(FEW, reading)];
const many = isLong ? await timed(MANY, reading) : undefined;
const commands = (rest) =>
  harness.confined && timed(FEW, (n) => harness.confined(`head -n 1 ${fileAt(n)}${rest}`), true);
const [looking, writing] = [await commands(''), isLong ? await commands(' | tee last.txt') : undefined];
rmSync(root, { recursive: true, force: true, maxRetries: 5 });

console.log(
  JSON.stringify({
    'start to first request, ms': median(answers.map(({ first }) => first)),
    'a whole one-answer run, ms': median(answers.map(({ whole }) => whole)),
    [`a tool turn over ${FEW}, ms`]: few.turn,
    [`a tool turn over ${MANY}, ms`]: many?.turn,
    'peak memory at 1 turn, MB': one.peak,
    [`peak memory at ${MANY}, MB`]: many?.peak,
    'a sandboxed command that reads, ms': looking?.turn,
    'a sandboxed command that writes, ms': writing?.turn,
    'broken prefixes': many?.breaks,
  }),
);
