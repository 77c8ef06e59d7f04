// @ts-nocheck
const { resolve } = require('node:path');
const { fileURLToPath } = require('node:url');
const report = require('./report.cjs');

/** A node:test reporter. Node 20's own JUnit report does not say which file a test is in. */
module.exports = async function* reporter(events) {
  report.start();
  const names = [];
  const errorOutput = new Map();
  for await (const { type, data } of events) {
    const place = data?.file ?? process.cwd();
    const file = place.startsWith('file:') ? fileURLToPath(place) : resolve(place);
    if (type === 'test:start') names[data.nesting] = data.name;
    if (type === 'test:stderr') errorOutput.set(file, `${errorOutput.get(file) ?? ''}${data.message}`.slice(-4000));
    if (type !== 'test:pass' && type !== 'test:fail') continue;

    const isSkipped = [data.skip, data.todo].some((mark) => mark !== undefined && mark !== false);
    const outcome = isSkipped ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed';
    const { error, type: kind } = data.details ?? {};
    const cause = error?.cause ?? error;
    if (data.nesting === 0 && resolve(data.name) === file)
      report.test(file, [], outcome, errorOutput.get(file) ?? cause);
    else if (kind !== 'suite') report.test(file, [...names.slice(0, data.nesting), data.name], outcome, cause);
    else if (outcome === 'failed' && error?.failureType !== 'subtestsFailed') report.test(file, [], outcome, cause);
  }
  report.end();
  yield '';
};
