// All that is checked of a handoff file before anything of it is kept.
import { encodeMemory } from '../../agent/guidance/memory.ts';
import { advance, type Conversation, newConversation } from '../../core/conversation.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import type { EntryOf } from '../../core/events.ts';
import { hashOf } from '../../core/hash.ts';
import { addPack, beyond, describeObjects, linkLeaving, mostFilesIn, objectsIn } from '../../git/packs.ts';
import type { Trees } from '../../git/trees.ts';
import { workflowNamed } from '../../workflows/workflows.ts';
import type { Named } from '../../workspace/worktree.ts';
import { blobIn, type CarriedTask, type Handoff, refused, stringsIn } from './format.ts';
import { isMidway, sha256 } from './journal.ts';

const WORKFLOWS = ['phased', 'review'];
const MAX_UNPACKED_MB = 512;
const MAX_FILES = 500_000;

export const creationOf = ({ entries }: CarriedTask): EntryOf<'created'> & { input: Named } =>
  entries[0] as EntryOf<'created'> & { input: Named };

/** Runs `check`, and turns any error in it into a refusal of the file. */
export async function checking<T>(part: string, check: () => Promise<T> | T): Promise<T> {
  try {
    return await check();
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw refused(
      `in ${part}, ${messageOf(error)
        .replace(/^git \S+ failed in .*?: /, '')
        .slice(0, 500)}`,
    );
  }
}

/** The bytes of each version of the memory. */
export const memoryBlobs = (handoff: Handoff): Buffer[] =>
  handoff.memory.versions.map(({ id, sources, ...rest }) => {
    const files = sources.map((file) => ({ ...file, content: blobIn(handoff, file.content).toString() }));
    const content = encodeMemory({ ...rest, sources: files });
    if (hashOf(content) !== id) throw new Error(`version ${id.slice(0, 8)} is not what its id says`);
    return content;
  });

/** The blobs to store for a task. */
export const taskBlobs = (handoff: Handoff, { entries }: CarriedTask): Buffer[] =>
  stringsIn(entries, sha256, 'blob').map((name) => blobIn(handoff, name));

export function checkVersions({ memory, tasks }: Handoff): void {
  const named = [memory.current ?? [], ...tasks.map(({ entries }) => stringsIn(entries, sha256, 'memory'))].flat();
  if (!named.every((id) => memory.versions.some((each) => each.id === id))) throw new Error('a version is absent');
}

export async function checkJournal(handoff: Handoff, task: CarriedTask): Promise<void> {
  const { workflow, version } = creationOf(task);
  if (!WORKFLOWS.includes(workflow) || version > (await workflowNamed(workflow)).version) {
    throw new Error('the workflow is one that this Belay lacks, so update Belay');
  }
  if (isMidway(task.entries)) throw new Error('the journal does not end at a gate');
  const conversations = new Map<string, Conversation>();
  for (const entry of task.entries) {
    if (!('conversation' in entry)) continue;
    const conversation = conversations.get(entry.conversation) ?? newConversation(entry.conversation);
    advance(conversation, entry);
    conversations.set(entry.conversation, conversation);
  }
  taskBlobs(handoff, task);
  for (const name of Object.values(task.reports)) blobIn(handoff, name);
}

/** Adds a task's objects to `joint`, a scratch repository that has its base commit. */
export async function checkCode(joint: Trees, handoff: Handoff, task: CarriedTask): Promise<void> {
  const { commit } = creationOf(task).input.base;
  const { head, tree, trees } = task;
  await addPack(joint, blobIn(handoff, task.pack), { strict: true });
  const [tip, ...states] = await describeObjects(joint, [head, tree, ...trees]);
  if (tip?.type !== 'commit' || states.some(({ type }) => type !== 'tree'))
    throw new Error('a commit or a tree is absent');

  const objects = await objectsIn(joint, beyond(commit, [head, tree, ...trees]));
  const size = objects.reduce((sum, each) => sum + each.size, 0);
  if (size > MAX_UNPACKED_MB * 2 ** 20) throw new Error(`the files unpack to more than ${MAX_UNPACKED_MB} MB`);
  if ((await mostFilesIn(joint, objects)) > MAX_FILES) throw new Error('there are more than 500,000 files');
  const link = await linkLeaving(joint, commit, tree);
  if (link) throw new Error(`the link ${link} leads out of the worktree`);
}
