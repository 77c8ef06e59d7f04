// A journal from a handoff file. Belay believes its own journals, so this one is checked before it becomes one.
import * as z from 'zod';
import type { Entry, Event } from '../../core/events.ts';
import { TURNS } from '../../workflows/phased/turn-names.ts';
import { taskName } from '../../workflows/task/name.ts';

export const objectId = z.string().regex(/^[0-9a-f]{40}$/, 'not the id of a git object');
export const sha256 = z.string().regex(/^[0-9a-f]{64}$/, 'not a hash');

const object = z.looseObject;
const text = z.string();
const texts = z.array(text);
const usage = object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number(),
  cost: z.number().optional(),
});
const attachments = z.array(object({ mediaType: text, blob: sha256, name: text })).optional();
const said = { conversation: text };

/** The fields whose values reach git as arguments, at any depth of what a workflow stored. */
const REVISIONS = new Set(['', 'tree', 'base', 'from', 'to', 'commit', 'head', 'mergeBase', 'frozenAt']);
const receipt = object({ verdict: text, checks: z.array(object({})), tests: z.array(object({})) }).nullish();

const stored = z.unknown().superRefine((value, context) => {
  JSON.stringify(value, (key, field) => {
    const isOption =
      REVISIONS.has(key) && /^-/.test(Array.isArray(field) ? String(field[0]) : typeof field === 'string' ? field : '');
    if (isOption || (key === 'receipt' && !receipt.safeParse(field).success))
      context.addIssue(`"${key}" has a value that Belay never writes`);
    return field;
  });
});

/** A comment must go to the pull request that the page shows. */
const pull = object({ url: text, repository: text, number: z.int() }).refine(({ url, repository, number }) =>
  url.toLowerCase().endsWith(`/${repository.toLowerCase()}/pull/${number}`),
);

const pins = z.object({
  memory: sha256.optional(),
  agents: z.record(text, object({ id: text, version: sha256, name: text, instructions: text })).optional(),
});

/** By type. `false` marks an event that no named task has. */
const EVENTS: Partial<Record<Event['type'], z.ZodRawShape | false>> = {
  created: {
    workflow: text,
    version: z.int().min(1),
    title: text,
    input: stored.pipe(
      object({ name: taskName, base: z.object({ ref: text, commit: objectId }), pull: pull.optional() }),
    ),
    pins: pins.optional(),
    parent: z.undefined().optional(),
    call: z.undefined().optional(),
    pack: z.undefined().optional(),
  },
  claimed: { owner: z.object({ pid: z.literal(0) }) },
  'step-started': { step: text },
  'step-finished': { step: text, result: stored.optional() },
  checkpoint: { tree: objectId },
  changing: { turn: text, from: objectId, path: text.optional() },
  changed: { turn: text, from: objectId, to: objectId, path: text.optional() },
  progressed: { progress: stored.pipe(object({})) },
  asked: { gate: object({ id: text, hash: text, kind: text, title: text, detail: text, choices: texts }) },
  answered: { gate: text, choice: text, text: text.optional() },
  message: { text, attachments },
  edited: { step: text, text },
  renamed: { title: text },
  notice: { text, memory: sha256.optional() },
  pinned: { memory: sha256 },
  imported: { from: text },
  reopened: { request: z.int().min(1) },
  stopped: { state: text, reason: text.optional(), result: stored.optional(), usage },
  opened: { ...said, role: text, instructions: text, tools: z.array(object({ name: text })) },
  prompted: { ...said, text, attachments },
  replied: {
    ...said,
    model: text,
    usage,
    message: object({ text, calls: z.array(object({ id: text, name: text, arguments: text })) }),
  },
  'call-finished': { ...said, call: text, result: object({ text, attachments }) },
  ended: { ...said, ending: object({ kind: text }) },
  cancel: false,
  moved: false,
  approved: false,
  recheck: false,
  marked: false,
  packed: false,
  'child-started': false,
};

const SCHEMAS = new Map(Object.entries(EVENTS).map(([type, shape]) => [type, shape ? object(shape) : z.never()]));

const entry = object({ type: text, at: z.iso.datetime() }).superRefine((value, context) => {
  const schemas = [SCHEMAS.get(value.type), 'model' in value ? object({ model: text, usage }) : undefined];
  for (const schema of schemas) {
    for (const { path, message } of schema?.safeParse(value).error?.issues ?? [])
      context.addIssue({ code: 'custom', path, message });
  }
});

/** An entry's place gives its number. */
export type Carried = Event & Pick<Entry, 'at'>;

export const journal = z
  .array(entry)
  .refine((entries) => entries.findLastIndex(({ type }) => type === 'created') === 0, 'not the journal of one run')
  .transform((entries) => entries as unknown as Carried[]);

/** The steps that have begun and not finished. */
export function openSteps(entries: readonly Event[]): string[] {
  const open = new Set<string>();
  for (const entry of entries) {
    if (entry.type === 'step-started') open.add(entry.step);
    if (entry.type === 'step-finished') open.delete(entry.step);
  }
  return [...open];
}

/** The steps that may go on after a handoff: a model's turns and the checks. None of them commits or publishes. */
const PORTABLE_STEPS = [...TURNS, 'snapshot', 'answer', 'detect', 'provision', 'verify', 'links'];

/** Whether a journal ends where it cannot be taken up elsewhere: not at a gate, an outcome or in one of those steps. */
export function isMidway(entries: readonly Event[]): boolean {
  const [open, ...others] = openSteps(entries);
  if (open) return others.length > 0 || !PORTABLE_STEPS.some((name) => open.startsWith(`${name}#`));
  const last = entries.findLast(({ type }) => ['claimed', 'answered', 'message', 'stopped'].includes(type));
  return last?.type !== 'stopped' || !['waiting', 'done', 'escalated'].includes(last.state);
}
