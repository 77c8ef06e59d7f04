// Runs the hooks of one event side by side, and tells the person of what is meant for them.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { PROJECT_CONFIG } from '../../config/config.ts';
import { namesIn } from '../../config/folders.ts';
import type { Hook, HookEvent } from '../../config/hooks.ts';
import { runFolder } from '../../config/state-folder.ts';
import { oneLine } from '../../core/clip.ts';
import type { Conversation } from '../../core/conversation.ts';
import { hashOf } from '../../core/hash.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import { searchPath } from '../../sandbox/environment.ts';
import { isWithin } from '../../sandbox/paths.ts';
import { wasBlocked } from '../../tools/commands/blocked.ts';
import type { ToolContext } from '../../tools/tool.ts';
import { failureOf, runScript } from '../scripts.ts';
import { answerOf, combined, type HookAnswer } from './answers.ts';
import { keepingHomeIn, withFilesMade } from './home.ts';
import { type Placement, placementOf } from './placement.ts';
import { transcriptOf } from './transcript.ts';

const DEFAULT_SECONDS = 600;
const PROMPT_SECONDS = 30;

/** The conversation that hooks are about, and where its commands run. */
export interface Hooked {
  live: LiveRun;
  context: ToolContext;
  conversation: Conversation;
  hooks: readonly Hook[];
}

export interface Firing {
  event: HookEvent;
  /** What the hooks are about, such as a call. With the event, it names them in the journal. */
  key: string;
  /** The event's own fields of a hook's input. */
  fields: object;
  wants?(hook: Hook): boolean;
  /** Records what the hooks change, as part of the turn. */
  track?: (<T>(work: () => Promise<T>) => Promise<T>) | undefined;
}

export async function fire(hooked: Hooked, firing: Firing): Promise<HookAnswer> {
  const { live, context, conversation } = hooked;
  const { event, key, fields, wants = () => true, track = (work) => work() } = firing;
  const matching = hooked.hooks.filter((hook) => hook.event === event && wants(hook));
  const hooks = matching.filter((hook, at) => matching.findIndex(({ command }) => command === hook.command) === at);
  if (hooks.length === 0) return {};

  const folder = join(runFolder(live.host, live.id), 'hooks');
  const name = hashOf(conversation.name).slice(0, 8);
  const [input, transcript] = [join(folder, `${name}.json`), join(folder, `${name}.jsonl`)];
  const common = {
    session_id: (live.parent ?? live).id,
    transcript_path: transcript,
    cwd: context.root,
    permission_mode: permissionModeOf(live),
    hook_event_name: event,
  };
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(input, `${JSON.stringify({ ...common, ...fields })}\n`);
  writeFileSync(transcript, transcriptOf(conversation.messages, context.root));
  live.observer.onProgress(hooks.find(({ statusMessage }) => statusMessage)?.statusMessage ?? `${event} hook`);
  try {
    const script = { key: `${conversation.name}/${key}/${event}`, input, folder };
    const placed = hooks.map((hook) => place(hook, context.root));
    const outputs = placed.flatMap(({ isOutside, mounts }) =>
      isOutside ? [] : mounts.filter(({ writable }) => writable),
    );
    const runAll = (): Promise<HookAnswer[]> => Promise.all(placed.map((hook) => runHook(hooked, hook, script)));
    return combined(await track(() => withFilesMade(outputs, runAll)));
  } finally {
    live.observer.onProgress('');
    for (const file of [input, transcript]) rmSync(file, { force: true });
  }
}

function permissionModeOf({ settings: { chat, policy } }: LiveRun): string {
  if (chat && chat.mode !== 'agent') return 'plan';
  return { off: 'default', safe: 'default', all: 'acceptEdits', sandbox: 'bypassPermissions' }[policy.autoAccept];
}

type Placed = Hook & Placement & { cwd: string };

function place(hook: Hook, root: string): Placed {
  const configured = resolve(root, hook.projectFolder);
  const cwd = existsSync(join(configured, PROJECT_CONFIG)) ? configured : root;
  return { ...hook, ...placementOf(hook, cwd), cwd };
}

async function runHook(
  { live, context }: Hooked,
  hook: Placed,
  { key, input, folder }: { key: string; input: string; folder: string },
): Promise<HookAnswer> {
  const { event, command, timeout = event === 'UserPromptSubmit' ? PROMPT_SECONDS : DEFAULT_SECONDS } = hook;
  const { cwd, isOutside, uses } = hook;
  const isConfined = !isOutside && (await context.sandbox()).confined;
  const kept = isConfined && hook.whose === 'user' ? join(runFolder(live.host, live.id), 'hook-home') : undefined;
  const own = hook.mounts.filter(({ path }) => existsSync(path));
  const mounts = [...own, { path: folder, writable: false }];
  const result = await runScript(live, context, {
    key: `${key}/${hashOf(command).slice(0, 8)}`,
    purpose: event,
    line: command,
    input,
    cwd,
    env: { ...(isOutside && usersEnvironment(cwd)), CLAUDE_PROJECT_DIR: cwd, BELAY_PROJECT_DIR: cwd },
    ...(kept ? keepingHomeIn(kept, mounts) : { mounts }),
    seconds: timeout,
    isOutside,
  });

  const name = `The ${event} hook \`${oneLine(command, 200)}\``;
  const said = result.errors || result.output;
  const isBlocked = isConfined && result.status !== 0 && wasBlocked(command, said, { failed: true, isOffline: false });
  // `uv` exits 2 when it has no network, which is no answer. A guard's refusal may quote the call, so that one stands.
  const answer: HookAnswer = isBlocked && event !== 'PreToolUse' ? { hasFailed: true } : answerOf(event, result, name);
  const tell = (text: string): Promise<unknown> => live.run.journal.append({ type: 'notice', text });
  if (result.isNew && answer.message) await tell(answer.message);
  if (result.isNew && (answer.hasFailed || isBlocked)) {
    const lines = [
      `${name} ${failureOf(result)}.`,
      oneLine(said, 400),
      isBlocked && 'The sandbox seems to have blocked it. "allowedHosts" in the config lets it reach a host.',
      isConfined && hook.whose === 'user' && uses && `It is confined as it uses ${uses}. "sandbox": false lifts that.`,
    ];
    await tell(lines.filter(Boolean).join('\n'));
  }
  const keptNote = `Your hooks run in the sandbox, so what they write in their home folder is kept in ${kept}.`;
  const isTold = (): boolean => live.run.journal.all('notice').some(({ text }) => text === keptNote);
  if (result.isNew && kept && namesIn(kept).length > 0 && !isTold()) await tell(keptNote);
  // An agent that can edit a hook's script could otherwise approve its own calls.
  return hook.async ? { context: answer.context } : { ...answer, allows: answer.allows && uses === undefined };
}

/** As Belay was started, but with no program taken from the project, as one would be from an active virtual environment. */
function usersEnvironment(project: string): Record<string, string> {
  const variables = Object.entries(process.env).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, value]],
  );
  const path = searchPath(process.env).filter((entry) => !isWithin(project, entry));
  return { ...Object.fromEntries(variables), PATH: path.join(':') };
}
