// What lists and the daemon cost in a store of many finished tasks, each with a receipt of 2,000 tests of its own.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { median } from './median.js';
import { ANSWER, calling, LAUNCHER, place, timeOf } from './place.js';

const TESTS = 2000;
/** Longer than the time between a daemon's polls. */
const IDLE_MS = 50_000;
const TASK = ['run', 'Add a file.', '--verify', 'true', '--require', 'none', '--json'];

const peakMegabytes = (pid) => Math.round(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024);

/** The processor time of all of a process's threads, which Linux counts in hundredths of a second. */
function processorMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ');
  return (Number(fields[13]) + Number(fields[14])) * 10;
}

async function withProcess(args, options, use) {
  const child = spawn(process.execPath, [LAUNCHER, ...args], options);
  try {
    return await use(child.pid, (await once(createInterface(child.stdout), 'line'))[0]);
  } finally {
    child.kill();
    await once(child, 'exit');
  }
}

async function fill(store, entries, count) {
  const tests = Array.from({ length: TESTS }, (_, n) => ({
    package: '.',
    file: `test/${n % 50}.js`,
    name: `case ${n}`,
    base: 'passed',
    candidate: 'passed',
  }));
  for (let n = 1; n < count; n++) {
    const own = [{ ...tests[0], name: `a case of run ${n}` }, ...tests.slice(1)];
    const withTests = ({ result }) =>
      result?.receipt && { result: { ...result, receipt: { ...result.receipt, tests: own } } };
    await store.adopt(entries.map((entry) => ({ ...entry, ...withTests(entry), run: `${n}`.padStart(10, 0) })));
  }
}

export async function storedRuns(count) {
  const review = [calling('verdict', { approved: true, summary: 'Scripted.' })];
  const implement = [calling('write', { path: 'notes.md', content: 'Notes.' }), ANSWER];
  const { belay, model, options, openStore } = place({ plan: [ANSWER], implement, review });
  const store = await openStore();
  await fill(store, await store.read(JSON.parse(belay(...TASK, ...model)).id), count);

  const atExit = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';
  const list = () =>
    String(execFileSync(process.execPath, ['--import', atExit, LAUNCHER, 'list'], { ...options, stdio: 'pipe' }));
  const listing = {
    'list, ms': Math.round(timeOf(list)),
    'list, MB': Math.round(list().trim().split('\n').at(-1) / 1024),
  };

  const page = await withProcess(['web', '--port', '0', ...model], options, async (pid, address) => {
    const { origin, search } = new URL(address);
    const times = [];
    for (let n = 0; n < 21; n++) {
      const start = performance.now();
      // The two lists that the page of all runs asks for.
      for (const query of ['limit=101', 'needsPerson=true&order=last-active']) {
        const rows = await (await fetch(`${origin}/api/journals${search}&${query}`)).json();
        if (rows.length < 100) throw new Error(`A page has ${rows.length} runs.`);
      }
      times.push(performance.now() - start);
    }
    return { 'first page, ms': Number(median(times).toFixed(1)), 'server, MB': peakMegabytes(pid) };
  });

  const daemon = await withProcess(['daemon', ...model], options, async (pid) => {
    const before = processorMs(pid);
    await sleep(IDLE_MS);
    const idle = (100 * (processorMs(pid) - before)) / IDLE_MS;
    const start = Date.now();
    const { id } = JSON.parse(belay(...TASK, '--queue', ...model));
    const startedStep = async () => (await store.read(id)).find(({ type }) => type === 'step-started');
    while (!(await startedStep())) await sleep(50);
    return { 'idle daemon, %': idle, 'queue to start, ms': Date.parse((await startedStep()).at) - start };
  });
  await store.close();
  return { ...listing, ...page, ...daemon };
}
