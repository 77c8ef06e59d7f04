// One repository, polled: new labellings and feedback become runs, and withdrawn issues cancel theirs.
import { among } from '../../config/folders.ts';
import type { Row } from '../../core/status.ts';
import type { Settings } from '../../execution/settings.ts';
import { enqueueOnce, type NewRun } from '../../runs/create.ts';
import { consider, refuse, runFor, type Source } from '../../runs/issues.ts';
import { cancel } from '../../runs/requests.ts';
import { GitHubError } from '../../services/github/client.ts';
import { openPulls } from '../../services/github/feedback.ts';
import { type Issue, isWithdrawn, labelledIssues } from '../../services/github/issues.ts';
import { type Daemon, notifyOnce } from './context.ts';
import { considerPull, inputOf, isUnderWay, runsByPull } from './follow-ups.ts';

/** An issue's time of change is in whole seconds, so one reading may miss a change in the same second. */
const READINGS = 2;

export class Watch {
  readonly name: string;
  readonly #daemon: Daemon;
  readonly #source: Source;
  /** Absent in a dry run, which only logs what it would do. */
  readonly #settings: Settings | undefined;
  /** How often each listed issue has been read as it is now. This only saves requests. */
  #readings = new Map<string, number>();

  constructor(daemon: Daemon, source: Source, settings: Settings | undefined) {
    this.name = source.repo.name;
    this.#daemon = daemon;
    this.#source = source;
    this.#settings = settings;
  }

  /** `all` is every delivery in the store, newest first. */
  async poll(all: Row[]): Promise<void> {
    const runs = all.filter((status) => among([inputOf(status).repository], this.name));
    const underWay = runs.filter(isUnderWay);
    const issues = await labelledIssues(this.#source.github, this.#source.repo);
    await this.#cancelWithdrawn(underWay, new Set(issues.map(({ number }) => number)));

    const version = ({ number, updated_at: at }: Issue): string => `${number}/${at}`;
    this.#readings = new Map(issues.map(version).map((each) => [each, this.#readings.get(each) ?? 0]));
    for (const issue of issues) {
      const readings = this.#readings.get(version(issue)) ?? 0;
      if (readings >= READINGS) continue;
      await this.#apart(issue.number, async () => {
        await this.#take(issue, underWay);
        this.#readings.set(version(issue), readings + 1);
      });
    }
    await this.#followPulls(runsByPull(runs));
  }

  async #take(issue: Issue, underWay: Row[]): Promise<void> {
    const intake = await consider(this.#source, issue);
    for (const status of underWay) {
      const { number, labelling = 0 } = inputOf(status).issue ?? {};
      if (number === issue.number && labelling < intake.labelling) await this.#cancel(status);
    }
    const about = { repo: this.name, issue: issue.number };
    if (intake.kind === 'refused' && (!this.#settings || (await refuse(this.#source, issue, intake)))) {
      this.#daemon.log('warn', 'refused', { ...about, reason: intake.reason });
    } else if (intake.kind === 'new') {
      if (this.#settings) await this.#enqueue(intake.id, runFor(intake, this.#settings), about);
      else this.#daemon.log('info', 'would-queue', { ...about, title: intake.text });
    }
  }

  async #cancelWithdrawn(underWay: Row[], listed: Set<number>): Promise<void> {
    for (const status of underWay) {
      const { issue } = inputOf(status);
      if (!issue || listed.has(issue.number)) continue;
      // A list that changes between its pages can miss an issue, so the issue itself is asked.
      const thread = { repository: this.name, number: issue.number };
      await this.#apart(issue.number, async () => {
        if (await isWithdrawn(this.#source.github, thread, issue.label)) await this.#cancel(status);
      });
    }
  }

  /** Cancels a run, unless it has pushed its work already. After that, a withdrawn issue changes nothing. */
  async #cancel(status: Row): Promise<void> {
    const { host, log } = this.#daemon;
    const journal = await host.store.read(status.id);
    if (journal.some((entry) => entry.type === 'cancel' || (entry.type === 'step-finished' && entry.step === 'push#1')))
      return;
    if (this.#settings) await cancel(this.#daemon, status.id);
    log('info', this.#settings ? 'withdrawn' : 'would-cancel', {
      run: status.id,
      repo: this.name,
      issue: inputOf(status).issue?.number,
    });
  }

  async #followPulls(families: Map<string, Row[]>): Promise<void> {
    const { github, repo } = this.#source;
    if (families.size === 0 || repo.maxFollowUps === 0) return;
    for (const pull of await openPulls(github, repo)) {
      await this.#apart(pull.number, async () => {
        const next = await considerPull(this.#source, pull, families.get(pull.html_url) ?? []);
        const about = { repo: this.name, pullRequest: pull.html_url };
        if (next.kind === 'new' && this.#settings) await this.#enqueue(next.id, next.run, about);
        else if (next.kind === 'new') this.#daemon.log('info', 'would-queue', { ...about, title: next.run.text });
        else if (next.kind === 'exhausted' && this.#settings) {
          await notifyOnce(this.#daemon, `follow-ups/${pull.html_url}`, {
            title: `Belay leaves ${this.name}#${pull.number} to you`,
            message: `It has more feedback, but has had its ${repo.maxFollowUps} follow-ups (maxFollowUps).`,
            click: pull.html_url,
          });
        }
      });
    }
  }

  async #enqueue(id: string, run: NewRun, about: object): Promise<void> {
    const { host, log } = this.#daemon;
    if (await enqueueOnce(host, id, run)) log('info', 'queued', { run: id, ...about, title: run.text });
  }

  /** A refusal that concerns one issue or pull request does not hold up the others. */
  async #apart(number: number, work: () => Promise<void>): Promise<void> {
    await work().catch((error: unknown) => {
      if (!(error instanceof GitHubError)) throw error;
      this.#daemon.log('warn', 'poll-failed', { repo: this.name, number, reason: error.message });
    });
  }
}
