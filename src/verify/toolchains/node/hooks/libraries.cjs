// @ts-nocheck
// uvu, tape and Jasmine are libraries that any script may load, so these wait for that.
const { existsSync } = require('node:fs');
const Module = require('node:module');
const { join } = require('node:path');
const { fileURLToPath } = require('node:url');
const report = require('./report.cjs');

/** The nearest file of the project on the stack. */
function callingFile() {
  const paths = String(new Error().stack).matchAll(/[( ]((?:file:\/\/)?\/.*):\d+:\d+\)?$/gm);
  const files = [...paths].map(([, path]) => (path.startsWith('file:') ? fileURLToPath(path) : path));
  return files.find((file) => !file.includes('/node_modules/') && !file.startsWith(__dirname)) ?? process.cwd();
}

/** uvu prints no names and has no events. It binds its `runner` to each suite, which is the one way to their tests. */
function listenToUvu() {
  const { bind } = Function.prototype;
  Function.prototype.bind = function (self, ...args) {
    const bound = bind.call(this, self, ...args);
    const [suite, name] = args;
    return this.name === 'runner' && suite?.bEach ? watchedSuite(bound, suite, name, callingFile()) : bound;
  };
}

function watchedSuite(run, { only, tests }, name, file) {
  const chosen = only.length > 0 ? only : tests;
  const errors = new Map(chosen.map((test) => [test, 'A hook failed before the test ran.']));
  for (const test of chosen) {
    const { handler } = test;
    test.handler = async (state) => {
      try {
        await handler(state);
        errors.delete(test);
      } catch (error) {
        errors.set(test, error);
        throw error;
      }
    };
  }
  report.start();
  return async () => {
    const result = await run();
    for (const test of new Set([...chosen, ...tests])) {
      const outcome = !chosen.includes(test) ? 'skipped' : errors.has(test) ? 'failed' : 'passed';
      report.test(file, name ? [name, test.name] : [test.name], outcome, errors.get(test));
    }
    report.end();
    return result;
  };
}

/** tape's own output is often piped into a formatter, and does not say which file a test is in. */
function listenToTape(Results) {
  const { push, close } = Results.prototype;
  let main;
  Results.prototype.push = function (test) {
    // Any later harness is one that a test has made.
    if (!main) report.start();
    main ??= this;
    if (this === main) follow(test, callingFile(), []);
    return push.call(this, test);
  };
  Results.prototype.close = function (...args) {
    if (this === main && !this.closed) report.end();
    return close.apply(this, args);
  };
}

function follow(test, file, parents) {
  const path = [...parents, test.name];
  test.on('test', (inner) => follow(inner, file, path));
  test.on('result', ({ ok, skip, todo, name, error, expected, actual }) => {
    if (ok === undefined) return; // It is a comment.
    const outcome = skip || todo ? 'skipped' : ok ? 'passed' : 'failed';
    const { inspect } = require('node:util');
    const detail = !ok && {
      message: `expected: ${inspect(expected)}\nactual: ${inspect(actual)}`,
      stack: error?.stack,
    };
    report.test(file, [...path, name], outcome, detail, { mayBeError: !ok });
  });
}

function listenToJasmine(Jasmine) {
  const { execute } = Jasmine.prototype;
  Jasmine.prototype.execute = function (...args) {
    // Added to its environment directly, this leaves its own choice of reporters as it is.
    this.env.addReporter({
      jasmineStarted: report.start,
      jasmineDone: report.end,
      specDone({ filename = process.cwd(), fullName, status, failedExpectations }) {
        const outcome = status === 'passed' || status === 'failed' ? status : 'skipped';
        const file = filename.startsWith('file:') ? fileURLToPath(filename) : filename;
        report.test(file, [fullName], outcome, failedExpectations[0]);
      },
    });
    return execute.apply(this, args);
  };
}

const WATCHED = { '/tape/lib/results.js': listenToTape, '/jasmine/lib/jasmine.js': listenToJasmine };

module.exports = function listenToLibraries(stopListening) {
  const { load } = Module.prototype;
  Module.prototype.load = function (file) {
    const result = load.call(this, file);
    const listen = WATCHED[file.split('/node_modules').at(-1)];
    if (listen) {
      stopListening();
      listen(this.exports);
    }
    return result;
  };
  // Some runners take a global that they do not know for a leak.
  const places = Module._nodeModulePaths(process.cwd());
  if (!places.some((folder) => existsSync(join(folder, 'uvu')))) return;
  Object.defineProperty(globalThis, 'UVU_QUEUE', {
    configurable: true,
    set(value) {
      Object.defineProperty(globalThis, 'UVU_QUEUE', { value, writable: true });
      stopListening();
      listenToUvu();
    },
  });
};
