import type { Controller } from '../controller.ts';

/** Whoever began shorter work is still looking at it. */
const LONG_WORK_MS = 10_000;

/** Calls `signal` when the agent begins to wait for an answer, and when long work has ended by itself. */
export function whenNeeded(controller: Controller, signal: () => void): void {
  let gate: string | undefined;
  let jobs = [...controller.jobs.keys()];
  /** A person who has just answered is still there, so work counts as long only from then on. */
  let answeredAt = 0;
  controller.on('change', () => {
    const [asked, running] = [controller.asking?.gate?.id, [...controller.jobs.keys()]];
    if (gate && !asked) answeredAt = Date.now();
    const wasLong = jobs.some(
      (job) => !job.signal.aborted && Date.now() - Math.max(job.since, answeredAt) >= LONG_WORK_MS,
    );
    if ((asked && asked !== gate) || (running.length === 0 && wasLong)) signal();
    [gate, jobs] = [asked, running];
  });
}
