// @ts-nocheck
import report from './report.cjs';

const OUTCOMES = { pass: 'passed', fail: 'failed' };

function record(file, task, path) {
  const error = task.result?.errors?.[0];
  if (!task.tasks) return report.test(file, path, OUTCOMES[task.result?.state] ?? 'skipped', error);
  if (error) report.test(file, [], 'failed', error);
  for (const child of task.tasks) record(file, child, [...path, child.name]);
}

export default class Reporter {
  #ended = false;

  onInit() {
    report.start();
  }

  /** Vitest 3 and later. */
  onTestRunEnd(modules) {
    this.onFinished(modules.map(({ task }) => task));
  }

  /** Vitest 3 and earlier. */
  onFinished(files = []) {
    if (this.#ended) return;
    this.#ended = true;
    for (const file of files) record(file.filepath, file, []);
    report.end();
  }
}
