// Belay's own time for a receipt on a large repository with warm caches: `belay verify`, less the checks and the proof.
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { commitAll, writeFiles } from './files.js';
import { median } from './median.js';

const FILES = Number(process.argv[2] ?? 20_000);
const DEPENDENCY_FILES = 5000;
const SAMPLES = 7;
const LAUNCHER = join(import.meta.dirname, '../bin/belay.js');

const root = mkdtempSync(join(tmpdir(), 'belay-bench-'));
const [home, project] = [join(root, 'home'), join(root, 'project')];
const options = { cwd: project, env: { PATH: process.env.PATH, HOME: home }, encoding: 'utf8' };

const write = (path, content) => writeFiles(root, { [path]: content });

function fill(folder, count) {
  for (let n = 0; n < count; n++) write(`${folder}/m${n % 400}/f${n}.js`, `export const value = ${n};\n`.repeat(40));
}

function timed(program, args, input) {
  const start = performance.now();
  const result = spawnSync(program, args, { ...options, input });
  if (result.status !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${result.stdout}${result.stderr}`);
  return { ms: performance.now() - start, stdout: result.stdout, stderr: result.stderr };
}

const usual = (measure) => median(Array.from({ length: SAMPLES }, measure));

try {
  mkdirSync(home);
  fill('project/src', FILES);
  fill('package', DEPENDENCY_FILES);
  write('package/package.json', '{"name": "large", "version": "1.0.0"}');
  execFileSync('tar', ['czf', 'project/large.tgz', 'package'], { cwd: root });
  const manifest = {
    type: 'module',
    scripts: { test: 'node --test a.test.js' },
    dependencies: { large: 'file:large.tgz' },
  };
  write('project/package.json', JSON.stringify(manifest));
  write('project/a.test.js', "import { test } from 'node:test';\ntest('first', () => {});\n");
  commitAll(project);

  const check = usual(() => timed('node', ['--test', 'a.test.js']).ms);
  const ownTime = () => {
    const { ms, stderr } = timed('node', [LAUNCHER, 'verify', '--no-proof']);
    return ms - check * stderr.match(/^Running /gm).length;
  };
  const after = (edits) =>
    usual((_, n) => {
      for (const [path, line] of edits(n)) appendFileSync(join(project, path), `${line}\n`);
      return ownTime();
    });
  const source = (n) => ['src/m0/f0.js', `// ${n}`];
  function hook(moment) {
    const { ms, stdout } = timed('node', [LAUNCHER, 'hook', moment, 'claude'], '{"session_id": "bench"}');
    if (stdout !== '{}\n') throw new Error(`The ${moment} hook was not silent: ${stdout}`);
    return ms;
  }
  const rows = {
    'cold caches': ownTime(),
    "a session's start": hook('start'),
    'a stop, nothing changed': usual(() => hook('stop')),
    'a source file changed': after((n) => [source(n)]),
    'and a test added': after((n) => [source(n), ['a.test.js', `test('new ${n}', () => {});`]]),
  };
  console.log(
    `${FILES} files, ${DEPENDENCY_FILES} more in dependencies, Node ${process.version}, load ${loadavg()[0]}`,
  );
  for (const [name, ms] of Object.entries(rows)) console.log(`${name.padEnd(26)}${(ms / 1000).toFixed(2)} s`);
} finally {
  rmSync(root, { recursive: true, force: true });
}
