import { join } from 'node:path';
import { privatePaths, runFolder, workspaceFolder } from '../config/state-folder.ts';
import { type Role, type Turn, takeTurn } from '../core/backend.ts';
import type { Finish } from '../core/events.ts';
import { hashOf } from '../core/hash.ts';
import { knownHosts } from '../execution/known-hosts.ts';
import type { LiveRun } from '../execution/live-run.ts';
import type { Route } from '../models/route.ts';
import { KEPT_BYTES } from '../tools/output.ts';
import { backgroundOf } from '../workspace/background.ts';
import { secretFilesOf } from '../workspace/secret-files.ts';
import { backendFor } from './backend.ts';
import type { Cast, Consultation } from './consultation.ts';
import { pinsIn } from './guidance/pins.ts';
import type { MessageContext } from './messages/context.ts';
import { hear } from './messages/hear.ts';
import { withSandboxBriefing } from './sandbox-briefing.ts';
import { toolboxFor } from './toolbox.ts';
import { hasSeenOnlyPart, lastHeardAt, versionsSeen } from './versions-seen.ts';

const MAX_RESULT_BYTES = 32_000;

export function routeOf({ settings }: LiveRun, stage: Consultation['stage']): Route {
  const route = settings.routes[stage];
  if (!route) throw new Error(`The run has no model for its ${stage} stage.`);
  return route;
}

/** Gives a role one turn, on the backend that is routed to its stage. */
export async function consult(live: LiveRun, consultation: Consultation): Promise<Finish> {
  const { run, host } = live;
  const { key, role, stage, workspace, chat, message } = consultation;
  const { backend, contextLimit } = consultation.backend
    ? { backend: consultation.backend, contextLimit: undefined }
    : await backendFor(live, routeOf(live, stage), consultation);
  // A token is about four bytes, so this is a quarter of the window.
  const room = contextLimit ?? 100_000;

  // This is done here, so that every shell and every workflow gives its roles the same memory and agents.
  const pins = pinsIn((live.parent ?? live).run.journal);
  const brief = async ({ role }: Cast): Promise<Role> =>
    pins ? (await import('./guidance/briefing.ts')).briefedWith(host, pins, role, workspace.root, room) : role;

  const secretFiles = secretFilesOf(live, workspace);
  const isShared = workspace.track !== undefined || workspace.root !== workspaceFolder(host, (live.parent ?? live).id);
  let cast: Cast = typeof role === 'function' ? await role(room) : 'role' in role ? role : { role };
  const { conversation = cast.role.name } = consultation;
  const background = backgroundOf(live, conversation, workspace, secretFiles);
  const contextNow = (): MessageContext => ({
    live,
    conversation: run.journal.conversation(conversation),
    hooks: cast.hooks ?? [],
    instructionsAbove: cast.instructionsAbove,
    commands: async () => message?.commands() ?? [],
    context: {
      ...workspace,
      chat,
      tools: cast.tools,
      hidden: privatePaths(host),
      get policy() {
        return { ...live.settings.policy, unconfinedByChoice: live.settings.sandbox.name === 'none' };
      },
      spool: join(runFolder(host, live.id), 'spool', hashOf(conversation).slice(0, 8)),
      versionsSeen: (name) => versionsSeen(run.journal, conversation, name),
      hasSeenOnlyPart: (name) => hasSeenOnlyPart(run.journal, conversation, name),
      lastHeardAt: isShared ? () => lastHeardAt(run.journal, conversation) : undefined,
      blobs: host.store,
      redact: host.redact,
      known: host,
      secretFiles,
      background,
      onOutput: live.observer.onOutput,
      hosts: knownHosts(live),
      outputLimit: consultation.wholeResults ? KEPT_BYTES : Math.min(room, MAX_RESULT_BYTES),
      delegate: async (tasks, call) =>
        (await import('./subagents/subagents.ts')).runSubagents({ live, consultation, cast, consult }, tasks, call),
    },
  });
  const equipped = async (): Promise<Pick<Turn, 'role' | 'toolbox'>> => ({
    role: withSandboxBriefing(await brief(cast), live.settings, stage, workspace),
    toolbox: await toolboxFor(cast.role.tools, contextNow()),
  });

  const hasBegun = run.journal.conversation(conversation).turn.key === key;
  const heard =
    message?.text !== undefined && !hasBegun ? await hear(contextNow(), message.text, key, true) : undefined;
  if (heard?.refusal) return { kind: 'gave-up', by: 'hook', reason: heard.refusal };
  const hasStopHooks = message && cast.hooks?.some(({ event }) => event === 'Stop');
  const answering = hasStopHooks ? (await import('./hooks/stop.ts')).withStopHooks(backend, contextNow) : backend;

  const finish = await takeTurn(answering, {
    run,
    key,
    ...(await equipped()),
    async recast() {
      const before = cast;
      if (typeof role === 'function') cast = await role(room);
      return cast === before ? undefined : equipped();
    },
    conversation: run.journal.conversation(conversation),
    prompt: await consultation.prompt(room, heard?.text),
    attachments: heard?.attachments?.length
      ? [...(consultation.attachments ?? []), ...heard.attachments]
      : consultation.attachments,
    said:
      message?.text !== undefined && heard && heard.text !== message.text
        ? { typed: message.text, seen: heard.seen }
        : undefined,
    hear: message && ((text, key) => hear(contextNow(), text, key, false)),
    checkpoint: workspace.checkpoint,
    limits: live.settings.limits,
    payer: live.parent?.run,
    onText: live.observer.onText,
    onThinking: live.observer.onThinking,
  });
  // A manifest that was changed after the last command needs its lock file too.
  if (cast.role.tools.includes('write')) await workspace.install?.();
  return finish;
}
