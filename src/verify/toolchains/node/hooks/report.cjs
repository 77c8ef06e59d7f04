// @ts-nocheck
// The files in this folder run inside the project's test runner, and append JSON lines that ../listen.ts reads.
const { appendFileSync } = require('node:fs');
const { join } = require('node:path');

let unwritten = '';

/** A test may have mocked the file system or altered Object.prototype. What cannot be written then goes with the next. */
function write(record) {
  unwritten += `${JSON.stringify(record)}\n`;
  try {
    appendFileSync(join(__dirname, 'out', 'report.jsonl'), unwritten);
    unwritten = '';
  } catch {
    // If the last record is lost too, the run counts as unfinished.
  }
}

exports.start = () => write('start');
exports.end = () => write('end');

exports.test = (file, path, outcome, error, more) => {
  const message = String(error?.message ?? error ?? '');
  const frames = String(error?.stack ?? '')
    .split('\n')
    .filter((line) => /^\s+at /.test(line) && !/node:|node_modules|<anonymous>\)$/.test(line));
  const detail = [message.trim().slice(0, 10_000), ...frames.slice(0, 3)].join('\n');
  write({ file, path: path.map(String), outcome, detail: outcome === 'failed' ? detail : undefined, ...more });
};
