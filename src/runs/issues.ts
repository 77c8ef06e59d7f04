// From a labelled issue to a queued run.
import type { Repo } from '../config/delivery-settings.ts';
import type { Host } from '../config/host.ts';
import { clip } from '../core/clip.ts';
import { hashOf } from '../core/hash.ts';
import { setMark } from '../core/marks.ts';
import type { Settings } from '../execution/settings.ts';
import type { GitHub } from '../services/github/client.ts';
import { NO_RUN, putStatus } from '../services/github/comments.ts';
import { type Issue, readIssue } from '../services/github/issues.ts';
import { deliveryInput } from '../workflows/delivery/input.ts';
import type { NewRun } from './create.ts';

/** In characters. GitHub limits one comment, but not how many there are. */
export const TASK_LIMIT = 200_000;

export interface Source {
  host: Host;
  github: GitHub;
  repo: Repo;
}

/** `id` follows from the issue and its labelling, so that no two processes can both queue it. */
export type Intake = {
  id: string;
  labelling: number;
} /** `isRepeat`: it is forced, and another run has had this id and its branch. */ & (
  | { kind: 'new'; text: string; input: object; isRepeat: boolean }
  | { kind: 'refused'; reason: string }
  | { kind: 'stored' }
  /** By a Belay with another store, such as a workflow's. */
  | { kind: 'ran-elsewhere' }
);

/** An id of the usual shape for the run that something causes. */
export const idFor = (cause: string): string => hashOf(cause).slice(0, 10);

/** What an issue's present labelling calls for. It changes nothing. */
export async function consider({ host, github, repo }: Source, issue: Issue, force = false): Promise<Intake> {
  const reading = await readIssue(github, repo, issue);
  const { labelling, answeredBy = NO_RUN } = reading;
  const known = { id: idFor(`${issue.html_url}/${labelling}`), labelling };
  if (!force && (await host.store.find(known.id)).length > 0) return { ...known, kind: 'stored' };
  if ('refusal' in reading) return { ...known, kind: 'refused', reason: reading.refusal };
  if (!force && answeredBy !== NO_RUN) return { ...known, kind: 'ran-elsewhere' };
  const input = {
    ...deliveryInput(host, repo, clip(reading.task, TASK_LIMIT)),
    issue: { number: issue.number, label: repo.label, labelling },
  };
  return { ...known, kind: 'new', text: reading.title, input, isRepeat: answeredBy !== NO_RUN };
}

export const runFor = ({ text, input }: Extract<Intake, { kind: 'new' }>, settings: Settings): NewRun => ({
  workflow: 'delivery',
  text,
  input,
  settings,
});

/** Says on the issue why it is refused, and gives whether this process was the one to. */
export async function refuse(
  { host, github, repo }: Source,
  issue: Issue,
  intake: Extract<Intake, { kind: 'refused' }>,
): Promise<boolean> {
  // Marked first: a refusal that goes unsaid does less harm than two comments.
  if (!(await setMark(host.store, `refusal/${intake.id}`))) return false;
  const thread = { repository: repo.name, number: issue.number };
  await putStatus(
    github,
    thread,
    { run: NO_RUN, labelling: intake.labelling },
    `Belay has not taken this issue. ${intake.reason}`,
  );
  return true;
}
