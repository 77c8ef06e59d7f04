// Races Belay against its peers on a scripted model. See docs/performance.md.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { median } from '../median.js';

const program = new Command('npm run bench --')
  .option('--pi <path>', 'race this pi')
  .option('--claude <path>', 'race this Claude Code')
  .option('--codex <path>', 'race this Codex')
  .option('--belay <path>', 'race this Belay', join(import.meta.dirname, '../../bin/belay.js'))
  .option('--baseline <path>', 'also race this earlier Belay, which counts as no peer')
  .option('--node <path>', 'the Node that runs Belay', process.execPath)
  .option('--runs <count>', 'laps for each harness', Number, 3)
  .parse();
if (!process.features.typescript)
  program.error('The race needs Node 22.18 or later. --node can name another for Belay.');

const { node, runs, belay, baseline, ...peers } = program.opts();
const entrants = Object.entries({ belay, ...(baseline && { baseline }), ...peers });
const scratch = mkdtempSync(join(tmpdir(), 'belay-race-'));

/** With loopback only, so that no harness reaches anything but the scripted model. */
const ISOLATION = [
  ...['--map-root-user', '--net', '--pid', '--fork', '--kill-child', '--mount-proc'],
  ...['sh', '-c', 'ip link set lo up && "$@"; exit', 'sh'],
];

function lap(name, path, isLong) {
  const terms = { name, program: resolve(path), node: resolve(node), scratch, isLong };
  const script = [join(import.meta.dirname, 'lap.js'), JSON.stringify(terms)];
  const options = { env: { PATH: '/usr/bin:/usr/sbin:/bin:/sbin' }, stdio: ['ignore', 'pipe', 'inherit'] };
  return JSON.parse(execFileSync('unshare', [...ISOLATION, process.execPath, ...script], options));
}

const laps = Object.fromEntries(entrants.map(([name]) => [name, []]));
try {
  // In turn, so that a busy machine slows all alike. Only the first lap has the conversations that take longest.
  for (let run = 0; run < runs; run++) {
    for (const [name, path] of entrants) laps[name].push(lap(name, path, run === 0));
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

function row(measure) {
  const figures = {};
  for (const [name, all] of Object.entries(laps)) {
    const values = all.flatMap((each) => each[measure] ?? []);
    if (values.length > 0) figures[name] = Number(median(values).toFixed(1));
  }
  const ratio = figures.belay / Math.min(...Object.keys(peers).flatMap((name) => figures[name] ?? []));
  return { ...figures, ...(ratio > 0 && { 'of the best peer': Number(ratio.toFixed(2)) }) };
}

console.log(`Medians of ${runs}, load ${loadavg()[0]}`);
console.table(Object.fromEntries(Object.keys(laps.belay[0]).map((measure) => [measure, row(measure)])));
