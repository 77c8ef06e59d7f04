// @ts-nocheck
// Loaded first by every Node process of a check. If the process is a test runner, this adds Belay's reporter.
const { readFileSync, realpathSync, statSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const report = require('./report.cjs');

const { argv, env, execArgv } = process;
const isFile = argv[1] && statSync(argv[1], { throwIfNoEntry: false })?.isFile();
const program = isFile ? realpathSync(argv[1]) : '';

/** Jest, and the programs that run it in their own process with their own arguments. */
const JEST = /\/(jest(-cli)?\/bin\/jest|(react-scripts|react-app-rewired|craco(\/dist)?)\/scripts\/test)\.js$/;

/** What a test itself starts is not part of the report, even if it is a test runner. */
function stopListening() {
  env.NODE_OPTIONS = (env.NODE_OPTIONS ?? '').replace(env.BELAY_HOOK, '').trim();
  delete env.BELAY_HOOK;
  delete env.BELAY_RUNNER;
}

/** A script that is written for a person may wait for files to change. */
function leaveWatchMode() {
  const at = argv.findIndex((word) => /^--watch(All)?(=true)?$/.test(word));
  if (at > 0) argv.splice(at, 1);
}

/** A runner that stopped at an old failure would hide a new one behind it. Only a proof wants it to stop. */
const runsToTheEnd = !env.BELAY_BAIL;

function dropBail() {
  const at = runsToTheEnd ? argv.findIndex((word) => /^(--bail(=\w+)?|--fail-fast|-b)$/.test(word)) : -1;
  if (at > 0) argv.splice(at, /^\d+$/.test(argv[at + 1]) ? 2 : 1);
}

function addArguments(...added) {
  stopListening();
  leaveWatchMode();
  dropBail();
  argv.splice(argv.includes('--') ? argv.indexOf('--') : argv.length, 0, ...added);
}

/** Node has read its options by now, so it starts again with one more reporter. Each needs a destination. */
function restartWithReporter() {
  const options = [...execArgv, ...(env.NODE_OPTIONS ?? '').split(' ')];
  const has = (flag) => options.some((option) => option.split('=')[0] === flag);
  const added = [
    `--test-reporter=${join(__dirname, 'node-test.cjs')}`,
    '--test-reporter-destination=stdout',
    ...(has('--test-reporter') ? [] : ['--test-reporter=spec']),
    ...(has('--test-reporter-destination') ? [] : ['--test-reporter-destination=stdout']),
  ];
  // Reporters and destinations pair up in order, and those of NODE_OPTIONS come first.
  const own = execArgv.filter((option) => option !== '--');
  const { status } = require('node:child_process').spawnSync(process.execPath, [...added, ...own, ...argv.slice(1)], {
    stdio: 'inherit',
    env: { ...env, BELAY_RUNNER: '1' },
  });
  process.exit(status ?? 1);
}

/** node:test takes a file that exits with 0 for a pass, whatever was left to run. */
function watchForEarlyExit() {
  stopListening();
  const { exit } = process;
  process.exit = function exitEarly(...args) {
    const caller = String(new Error().stack).split('\n')[2] ?? '';
    const isPlainScript =
      !process.moduleLoadList.includes('NativeModule test') &&
      [program, pathToFileURL(program).href].some((name) => caller.includes(name));
    if (!isPlainScript && !caller.includes('node:internal/test_runner')) {
      report.test(program, [], 'failed', `process.exit() was called before the tests had finished\n${caller}`);
    }
    return exit.apply(process, args);
  };
}

/** As Mocha's own `titlePath`, which came only with release 4. */
const titlesOf = ({ root, parent, title }) => (root ? [] : [...(parent ? titlesOf(parent) : []), title]);

/** Mocha takes a single reporter, so this listens to its runner instead. */
function listenToMocha(root) {
  leaveWatchMode();
  // From release 12 on, it is an ES module.
  const loaded = require(root);
  const Mocha = loaded.default ?? loaded;
  const before = (prototype, method, action) => {
    const original = prototype[method];
    prototype[method] = function (...args) {
      action(this);
      return original.apply(this, args);
    };
  };
  const begin = (mocha) => {
    if (runsToTheEnd) mocha.bail(false);
    if (env.BELAY_HOOK) report.start();
    stopListening();
  };
  for (const method of ['loadFiles', 'loadFilesAsync', 'run']) before(Mocha.prototype, method, begin);
  const { run } = Mocha.prototype;
  Mocha.prototype.run = function (...args) {
    const record = (outcome) => (test, error) => {
      const path = test.type === 'hook' ? [] : titlesOf(test);
      report.test(test.file ?? test.parent?.file ?? process.cwd(), path, outcome, error);
    };
    const Reporter = this._reporter;
    this._reporter = class extends Reporter {
      constructor(runner, options) {
        super(runner, options);
        runner.on('pass', record('passed')).on('fail', record('failed')).on('pending', record('skipped'));
        runner.once('end', report.end);
      }
    };
    return run.apply(this, args);
  };
}

/** Whether this is a file of node:test tests that is run without --test. */
function isTestFile() {
  if (!isFile || process.send || program.includes('/node_modules/')) return false;
  const text = readFileSync(program, 'utf8');
  return /["']node:test["']/.test(text) && !/\{[^{}]*\brun\b[^{}]*\}[^\n]*node:test/.test(text);
}

async function attach() {
  const mocha = /^(.*\/node_modules\/mocha)\/(bin|lib\/cli)\//.exec(program);
  const ava = /^(.*\/node_modules\/ava)\/(entrypoints\/)?cli\.m?js$/.exec(program);
  if (env.BELAY_RUNNER) {
    if (env.NODE_TEST_CONTEXT || !execArgv.includes('--test')) watchForEarlyExit();
  } else if (execArgv.includes('--test')) restartWithReporter();
  else if (/\/vitest\/vitest\.mjs$/.test(program)) {
    addArguments('--reporter=default', `--reporter=${join(__dirname, 'node_modules/reporter.mjs')}`);
  } else if (JEST.test(program)) {
    addArguments(
      '--reporters=default',
      `--reporters=${join(__dirname, 'jest.cjs')}`,
      ...(runsToTheEnd ? ['--bail=0'] : []),
    );
  } else if (mocha) listenToMocha(mocha[1]);
  else if (ava) {
    dropBail();
    await require('./ava.cjs')(ava[1], stopListening);
  } else if (/\/node_modules\/(tap|@tapjs\/run)\//.test(program)) {
    // It then prints TAP whatever reporter its settings name, and Belay reads that.
    stopListening();
    dropBail();
    env.TAP_REPORTER = 'tap';
  } else if (!env.NODE_TEST_CONTEXT && isTestFile()) restartWithReporter();
  else require('./libraries.cjs')(stopListening);
}

if (env.BELAY_HOOK && require('node:worker_threads').isMainThread) {
  // A release of a runner that is laid out in a new way must still run. It then counts by its exit code.
  attach().catch((error) => console.error(`Belay cannot follow each test of ${program}: ${error.message}`));
}
