import { oneLine } from '../../../core/clip.ts';
import type { Mark } from '../../../core/conversation.ts';
import { UsageError } from '../../../core/errors.ts';
import { statusOf } from '../../../core/find.ts';
import { checkoutRoot } from '../../../git/revision.ts';
import { offersChecks } from '../../../runs/result.ts';
import { diffLines, receiptLines } from '../../../stdio/changes.ts';
import { stepName } from '../../../views/transcript.ts';
import { counted } from '../../../views/wording.ts';
import { REPAIR } from '../../../workflows/chat/assistant.ts';
import { diffOf } from '../../../workflows/chat/changes.ts';
import { requireSandbox } from '../../../workspace/sandboxes.ts';
import type { Controller } from '../controller.ts';
import { table } from '../lines.ts';
import { type Command, oneOf, split, wholeNumber } from './command.ts';
import { JOBS } from './jobs.ts';

const LISTED_TURNS = 15;
const KEEP = 'keep';

export const WORK: Command[] = [
  { usage: 'diff', summary: 'show what this chat has changed', run: diff },
  JOBS,
  {
    usage: 'undo [keep]',
    summary: 'take back the last turn and its changes to files',
    options: [KEEP],
    needsRest: true,
    run: (controller, word) => takeBack(controller, turnsOf(controller).length - 1, word),
  },
  { usage: 'rewind [N] [keep]', summary: 'take back turn N and all after it', needsRest: true, run: rewind },
  {
    usage: 'continue',
    summary: 'go on with an interrupted turn',
    needsRest: true,
    async run({ session, chat, host }) {
      const { state } = session.id ? await statusOf(session.entries, host.store) : { state: 'done' };
      if (state === 'done' || state === 'escalated')
        throw new UsageError('No turn was interrupted. /sessions lists other chats.');
      chat.drive();
    },
  },
  { usage: 'verify [REV]', summary: 'give a receipt for the working tree', run: verify },
  {
    usage: 'task TEXT',
    summary: 'hand work to a task in the background',
    run: async (controller, text) => (await import('./task.ts')).handOver(controller, text),
  },
];

async function diff(controller: Controller): Promise<void> {
  const { host, session } = controller;
  const text = await diffOf(host, session.folder, session.entries);
  controller.say(text ? diffLines(host.redact(text)) : 'This chat has changed no files.');
}

const ownTurns = ({ session }: Controller): Mark[] =>
  session.conversation.marks.filter(({ turn }) => stepName(turn) !== REPAIR);

function turnsOf(controller: Controller): Mark[] {
  const marks = ownTurns(controller);
  if (marks.length === 0) throw new UsageError('There is no turn to take back.');
  return marks;
}

async function rewind(controller: Controller, argument: string): Promise<void> {
  const turns = turnsOf(controller);
  if (!argument)
    controller.say(
      table(turns.map(({ text, typed = text }, at) => [`${at + 1}`, oneLine(typed, 70)]).slice(-LISTED_TURNS)),
    );
  const typed = argument || (await controller.ask(['Go back to before which turn? Add "keep" to leave the files.']));
  if (typed === undefined) return;
  const [number, word] = split(typed);
  await takeBack(controller, wholeNumber(number, 1, turns.length) - 1, word);
}

async function takeBack(controller: Controller, first: number, word: string): Promise<void> {
  const { chat } = controller;
  const keepFiles = word !== '' && oneOf(word, [KEEP]) === KEEP;
  const turns = ownTurns(controller).slice(first);
  const [{ turn, text, typed = text }] = turns as [Mark];
  await chat.request({ type: 'rewind', turn, text: typed, keepFiles });
  const { driving } = chat;
  // Beside further input, since the rewind may ask a question.
  void controller.work('', async () => {
    await driving;
    await report(controller, first, turns);
  });
}

async function report(controller: Controller, first: number, turns: Mark[]): Promise<void> {
  const { host, session } = controller;
  if (ownTurns(controller).length > first) {
    if ((await statusOf(session.entries, host.store)).gate) return;
    throw new UsageError(`Adding "${KEEP}", as in /undo ${KEEP}, takes back only the conversation.`);
  }
  const { files = [], copies, unrecorded = [] } = session.all('rewound').at(-1) ?? {};
  const changes =
    files.length > 0 ? `, and the changes to ${oneLine(files.join(', '), 400)}` : '. No file was put back';
  controller.say(`Took back ${counted(turns.length, 'turn')}${changes}.${copies ? ` Copies are in ${copies}` : ''}`);
  if (unrecorded.length > 0) {
    const places = unrecorded.includes('./') ? 'this folder' : oneLine(unrecorded.join(', '), 400);
    controller.say(`Belay has no earlier copy of ${places}, so whatever the agent did there stays.`);
  }
  const [{ text, typed = text }] = turns as [Mark];
  controller.emit('draft', typed);
}

async function verify(controller: Controller, revision: string): Promise<void> {
  const { host, flags, session, chat } = controller;
  const isOffered = session.id && offersChecks((await statusOf(session.entries, host.store)).result);
  if (isOffered && !revision) return chat.request({ type: 'recheck' });
  const { verify: usual } = controller.config();
  void controller.work('verifying', async (job) => {
    const [{ verifyWorkingTree }, { repairBrief }] = await Promise.all([
      import('../../../workspace/working-tree.ts'),
      import('../../../verify/explain.ts'),
    ]);
    const receipt = await verifyWorkingTree(host, {
      folder: (await checkoutRoot(session.folder)) ?? session.folder,
      sandbox: await requireSandbox(host, session.settings.sandbox),
      settings: { ...usual, commands: flags.verify ?? usual?.commands },
      revision: revision || undefined,
      mustPass: undefined,
      signal: job.signal,
      onProgress(text) {
        job.label = host.redact(text);
      },
    });
    // The model gets the failures as it does a command's output, so that "fix that" is enough.
    if (receipt.verdict === 'red')
      await session.append({ type: 'ran', text: 'belay verify', output: repairBrief(receipt), status: 'red' });
    controller.say(receiptLines(receipt));
  });
}
