// A role's turn in a phased task. Roles share artefacts, and nothing of what was said to or by another.
import { consult, routeOf } from '../../agent/consult.ts';
import type { Consultation } from '../../agent/consultation.ts';
import { consultInChat } from '../../agent/guidance/remember.ts';
import type { Role } from '../../core/backend.ts';
import type { Finish } from '../../core/events.ts';
import { fill } from '../../core/template.ts';
import { isAgent } from '../../models/backends.ts';
import says from '../prompts/phased/says.md?raw';
import { unlessUnreachable } from '../task/closing-note.ts';
import { presentTurn, turnBegunIn } from '../task/edits.ts';
import { reading } from '../task/guards.ts';
import { consultReviewers } from '../task/reviewing.ts';
import { writing } from '../task/steps.ts';
import { briefed, type Screened } from '../task/task.ts';
import { sharedArtefacts } from './documents.ts';
import { RESULT_TOOLS } from './results.ts';
import type { PhasedTask } from './task.ts';
import type { TurnName } from './turn-names.ts';
import { tracker, undo } from './undo.ts';

export interface Prompt {
  /** The host's part. */
  brief?: Consultation['prompt'] | undefined;
  /** The person's part. In a task's first turn, that is its request. */
  said?: string | undefined;
  /** Default: the role's name. */
  conversation?: string;
}

const STAGES: Partial<Record<TurnName, 'implement' | 'repair' | 'review'>> = {
  'write-tests': 'implement',
  implement: 'implement',
  refactor: 'implement',
  revise: 'implement',
  repair: 'repair',
  prove: 'repair',
  review: 'review',
  explain: 'review',
  walkthrough: 'review',
};

const mayWrite = ({ tools }: Role): boolean => tools.includes('write');

/** Gives the turn's ending and the tree that it left. */
export async function turn(
  task: PhasedTask,
  name: TurnName,
  role: Role,
  prompt: Prompt,
): Promise<Screened & Pick<Prompt, 'said'>> {
  const { live, project, base, shown } = task;
  const { conversation = role.name } = prompt;
  const stage = STAGES[name] ?? 'plan';
  const isFirst = shown.size === 0;

  const { edited, ...work } = await live.run.step(name, async (step): Promise<Screened & { edited?: string }> => {
    const files = await (mayWrite(role) ? project.workspace(base) : project.files(base));
    const track = mayWrite(role) ? await tracker(task, step) : undefined;
    const { key, tree, edited } = await begin(task, step, conversation, role);
    const shared = sharedArtefacts(task, (isFirst && edited) || task.input.task);
    const said = isFirst ? undefined : (edited ?? prompt.said);
    const text = async (room: number): Promise<string> => {
      const hosts = [shared !== shown.get(conversation) && shared, await prompt.brief?.(room)].filter(Boolean);
      return [...hosts, said && hosts.length > 0 ? fill(says, { said }) : said].filter(Boolean).join('\n\n') || shared;
    };
    if (stage === 'review') {
      const seats = [{ role, conversation, tools: RESULT_TOOLS }];
      return { finish: (await consultReviewers(task, { key, seats, tree, prompt: text }))[0] as Finish, tree, edited };
    }

    const cast = { ...(await briefed(task, role)), tools: RESULT_TOOLS };
    const workspace = { ...files, track };
    const consultation = { key, stage, conversation, workspace, role: async () => cast, prompt: text } as const;
    const speak = (): Promise<Finish> =>
      name === 'chat'
        ? consultInChat(live, task.input.folder, said ?? edited ?? task.input.task, consultation)
        : consult(live, consultation);
    // An agent CLI makes its own calls, so its changes can be recorded only for the turn as a whole.
    if (track) return { ...(await writing(task, isAgent(routeOf(live, stage)) ? () => track(speak) : speak)), edited };
    const read = (): Promise<Finish> => reading(task, { stage: 'plan', conversation, tree }, speak);
    return { finish: await (name === 'note' ? unlessUnreachable(live, read) : read()), tree, edited };
  });

  if (isFirst && edited) task.input.task = edited;
  shown.set(conversation, sharedArtefacts(task, task.input.task));
  task.answer = textOf(work.finish);
  task.hasNote = false;
  return { ...work, said: edited ?? prompt.said };
}

export const textOf = (finish: Finish): string => {
  if (finish.kind === 'answered') return finish.text;
  return finish.kind === 'stuck' ? `The model is stuck: ${finish.reason}.` : finish.reason;
};

/** The arguments of the tool that ended a turn, if one did. */
export const resultOf = <Result>(finish: Finish): Partial<Result> =>
  (finish.kind === 'answered' && (finish.result as Result | undefined)) || {};

/** The key of a step's turn, and the tree at its start. After an edit, the earlier attempt is taken back with its changes. */
async function begin(
  task: PhasedTask,
  step: string,
  conversation: string,
  role: Role,
): Promise<{ key: string; tree: string; edited: string | undefined }> {
  const { live, project, base } = task;
  const { journal } = live.run;
  const { key, edited } = presentTurn(journal, step);
  const begun = turnBegunIn(journal, conversation, step);
  if (!begun) return { key, edited, tree: await project.checkpoint(base) };

  const start = journal.all('prompted').find(({ turn }) => turn === begun)?.seq ?? 0;
  const tree = journal.all('checkpoint').findLast(({ seq }) => seq < start)?.tree ?? base;
  if (begun !== key) {
    if (mayWrite(role)) await undo(task, ({ end }) => end > start, key);
    await journal.append({ type: 'rewound', conversation, turn: begun });
  }
  return { key, edited, tree };
}
