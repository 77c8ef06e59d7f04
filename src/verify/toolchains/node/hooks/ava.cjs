// @ts-nocheck
const { join } = require('node:path');
const { fileURLToPath, pathToFileURL } = require('node:url');
const report = require('./report.cjs');

const OUTCOMES = { 'test-passed': 'passed', 'test-failed': 'failed' };
const FILE_FAILURE = /^(hook-failed|uncaught-exception|unhandled-rejection|worker-failed|process-exit|internal-error)$/;

/** Later releases wrap each event with its name. */
const unwrapped = (listener) => (event) => listener(event.data ?? event);

function record({ type, testFile = process.cwd(), title, skip, todo, err }) {
  const file = testFile.startsWith('file:') ? fileURLToPath(testFile) : testFile;
  const values = (err?.formattedDetails ?? err?.values ?? []).map(({ label, formatted }) => `${label}\n${formatted}`);
  const error = { message: [err?.message ?? err?.formattedError ?? type, ...values].join('\n'), stack: err?.stack };
  if (OUTCOMES[type]) report.test(file, [title], OUTCOMES[type], error);
  else if (type === 'selected-test' && (skip || todo)) report.test(file, [title], 'skipped');
  else if (FILE_FAILURE.test(type)) report.test(file, [], 'failed', error);
}

function listenTo(Api) {
  const { run } = Api.prototype;
  Api.prototype.run = async function (...args) {
    report.start();
    this.on(
      'run',
      unwrapped(({ status }) => {
        status.on('stateChange', unwrapped(record));
      }),
    );
    const status = await run.apply(this, args);
    report.end();
    return status;
  };
}

/** AVA takes no reporter, so this listens to the class that its command line drives. */
module.exports = async function listenToAva(root, stopListening) {
  stopListening();
  const file = join(root, 'lib/api.js');
  if (require(join(root, 'package.json')).type === 'module')
    return listenTo((await import(pathToFileURL(file))).default);
  // Before release 4, that class cannot be loaded until the command line has set things up.
  const load = require.extensions['.js'];
  require.extensions['.js'] = (loaded, path) => {
    load(loaded, path);
    if (path === file) listenTo(loaded.exports);
  };
};
