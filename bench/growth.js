// How Belay's own time grows with ten times the work, and with a hundred times the stored runs. See docs/performance.md.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { loadavg } from 'node:os';
import { createInterface } from 'node:readline';
import { ANSWER, calling, LAUNCHER, place, root, timeOf } from './place.js';
import { storedRuns } from './stored-runs.js';

function turns(count) {
  const reads = Array.from({ length: count }, (_, n) => calling('read', { path: 'src/0/0.js', limit: n + 1 }));
  const { belay, model } = place([...reads, ANSWER]);
  return timeOf(() => belay('ask', 'Read.', ...model));
}

function files(count) {
  const review = [calling('verdict', { approved: true, summary: 'Scripted.' })];
  const implement = [calling('write', { path: 'new.js', content: '' }), ANSWER];
  const { belay, model } = place({ plan: [ANSWER], implement, review }, count);
  return timeOf(() => belay('run', 'Add a file.', '--verify', 'true', ...model));
}

/** The processor time that the server takes to pass 50 events, a tenth of a second apart, to every stream. */
async function streams(count) {
  const { belay, model, options, openStore } = place([ANSWER]);
  const { id } = JSON.parse(belay('ask', 'Hello.', '--json', ...model));
  const server = spawn(process.execPath, [LAUNCHER, 'web', '--port', '0', ...model], options);
  const store = await openStore();
  const used = () => Number(readFileSync(`/proc/${server.pid}/schedstat`, 'utf8').split(' ')[0]) / 1e6;
  try {
    const { origin, search } = new URL((await once(createInterface(server.stdout), 'line'))[0]);
    const open = () => fetch(`${origin}/api/journals/${id}/events${search}`);
    const ends = (await Promise.all(Array.from({ length: count }, open))).map(async ({ body }) => {
      for await (const text of body.pipeThrough(new TextDecoderStream())) if (text.includes('event 50')) return;
      throw new Error('A stream ended early.');
    });
    const before = used();
    for (let n = 1; n <= 50; n++) {
      await store.append(id, { type: 'notice', text: `event ${n}` });
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    await Promise.all(ends);
    return used() - before;
  } finally {
    server.kill();
    await Promise.all([once(server, 'exit'), store.close()]);
  }
}

const CASES = [
  ['turns in a run', turns, 500],
  ['files in a task', files, 2000],
  ['live streams', streams, 10],
];

async function growthOfCases() {
  const rows = {};
  for (const [name, measure, size] of CASES) {
    const [usual, tenfold] = [await measure(size), await measure(size * 10)].map(Math.round);
    rows[name] = { size, ms: usual, 'ms at ten times': tenfold, growth: Number((tenfold / usual).toFixed(1)) };
  }
  return rows;
}

try {
  console.log(`Node ${process.version}, load ${loadavg()[0]}`);
  if (process.argv[2] !== 'store') console.table(await growthOfCases());
  console.table({ '100 runs': await storedRuns(100), '10,000 runs': await storedRuns(10_000) });
} finally {
  rmSync(root, { recursive: true, force: true });
}
