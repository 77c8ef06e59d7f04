import { HTTPException } from 'hono/http-exception';
import { projectFolder } from '../../../config/folders.ts';
import type { Spec } from '../../../config/spec.ts';
import { UsageError } from '../../../core/errors.ts';
import { type Found, findRun } from '../../../core/find.ts';
import type { SettingFlags } from '../../../execution/settings.ts';
import { enqueue } from '../../../runs/create.ts';
import { listProjects } from '../../../runs/projects.ts';
import { specRun } from '../../../runs/specs.ts';
import type { SpecInput } from '../../../workflows/spec/spec.ts';
import type { Served } from '../context.ts';
import { Trace } from './trace.ts';

export interface SpecRun extends Found {
  input: SpecInput;
  trace: Trace;
}

export const FOLDER_ADVICE = 'Give the path of a folder on this computer.';

/** Where a run works if its request does not say. */
export function usualFolder({ host }: Served): string {
  const [only, ...others] = listProjects(host);
  return only && others.length === 0 ? only.folder : projectFolder();
}

/** A spec has its own rounds, and its own sandbox unless that is `local`. */
const flagsFor = ({ runtime }: Spec, { maxRounds: _, sandbox, ...others }: SettingFlags): SettingFlags =>
  runtime.sandbox.provider === 'local' ? { ...others, sandbox } : others;

export async function startSpecRun(served: Served, spec: Spec, text: string, folder?: string): Promise<string> {
  const { host, flags, runner } = served;
  const notices: string[] = [];
  const input = { spec, text, folder: projectFolder(folder ?? usualFolder(served), FOLDER_ADVICE), isServed: true };
  const run = await specRun(host, input, flagsFor(spec, flags), (note) => notices.push(note));
  const id = await enqueue(host, { ...run, notices });
  await runner.go(id);
  return id;
}

export async function findSpecRun({ host: { store } }: Served, id: string): Promise<SpecRun> {
  if (!/^[\w-]{1,128}$/.test(id)) throw new UsageError('A run id has up to 128 letters, digits, "_" and "-".');
  const found = (await store.find(id)).includes(id) ? await findRun(store, id) : undefined;
  if (found?.status.created.workflow !== 'spec') throw new HTTPException(404, { message: `No spec has a run ${id}.` });
  const input = found.status.created.input as SpecInput;
  return { ...found, input, trace: await new Trace(store, input.spec).take(found.entries) };
}

/**
 * The wire format has no route to resume a run, so one that a server began goes on as soon as a client asks after it.
 * The app has a button for that, and never calls this.
 */
export async function reviveSpecRun(served: Served, id: string): Promise<SpecRun> {
  const run = await findSpecRun(served, id);
  if (!run.input.isServed || !(run.status.cause === 'owner-died' || run.status.state === 'queued')) return run;
  await served.runner.go(id);
  return findSpecRun(served, id);
}

export interface WireRun {
  id: string;
  [field: string]: unknown;
}

export function recordOf({ status, input, trace }: SpecRun): WireRun {
  const last = (type: string): Record<string, unknown> | undefined => {
    const event = trace.events.findLast((each) => each.type === type);
    return event && { ...event.payload, at: event.timestamp };
  };
  const end = trace.isOver ? last(`run.${trace.status}`) : undefined;
  return {
    id: status.id,
    prompt: input.text,
    spec: input.spec,
    status: trace.status,
    revision: trace.events.filter(({ type }) => type === 'run.status_changed').length,
    createdAt: status.created.at,
    updatedAt: status.updatedAt,
    startedAt: last('run.started')?.at,
    completedAt: end?.at,
    pendingApprovalId: status.gate?.id,
    approvalDecision: last('approval.resolved')?.decision,
    artifactPath: end?.artifactPath ?? undefined,
    finalMessage: trace.status === 'completed' ? last('message.completed')?.content : undefined,
    error: trace.status === 'failed' ? end?.summary : undefined,
  };
}
