import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { codeOf, messageOf, ToolError, UsageError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import type { ToolCall } from '../core/messages.ts';
import { PLACEHOLDER } from '../core/secrets.ts';
import type { ToolResult } from '../core/tool-result.ts';
import type { PreparedCall, Toolbox } from '../core/toolbox.ts';
import { fold, jsonSchemaOf, parseArguments } from './arguments.ts';
import { autoCompact } from './auto-compact.ts';
import { takeSpooled } from './capture.ts';
import { checklist } from './checklist.ts';
import { delegate } from './delegate.ts';
import { edit } from './edit.ts';
import { giveUp } from './give-up.ts';
import { glob } from './glob.ts';
import { grep } from './grep.ts';
import { ls } from './ls.ts';
import { nearestNames } from './nearest.ts';
import { resultOf } from './output.ts';
import { decide } from './policy.ts';
import { question } from './question.ts';
import { readable, writable } from './reach.ts';
import { read } from './read.ts';
import { run } from './run.ts';
import { screenshot } from './screenshot.ts';
import { aroundSecretFiles, quarantineAfterKill, questionBeforeOpening, refuseBeforeNewNames } from './secret-files.ts';
import { sightingsIn, withSightings } from './seen.ts';
import { switchMode } from './switch-mode.ts';
import type { Effect, Output, Tool, ToolContext } from './tool.ts';
import { verdict } from './verdict.ts';
import { write } from './write.ts';

const TOOLS: Record<string, Tool> = {
  ls,
  read,
  grep,
  glob,
  write,
  edit,
  run,
  give_up: giveUp,
  verdict,
  question,
  checklist,
  delegate,
  screenshot,
  switch_mode: switchMode,
  auto_compact: autoCompact,
};

export const isBuiltIn = (name: string): boolean => Object.hasOwn(TOOLS, name);

/** Other harnesses' names for these tools, as `fold` leaves them. */
const ALIASES: Record<string, string[]> = {
  ls: ['listdir', 'listfiles', 'listdirectory'],
  read: ['readfile'],
  write: ['writefile', 'createfile'],
  edit: ['editfile', 'strreplace'],
  run: ['bash', 'shell', 'runcommand'],
};

const SALVAGED =
  'This call was interrupted. Its outcome is unknown, and it was not run again. Check before repeating it.';

const TOO_LARGE = 'This call is too large or too deeply nested. Do the work in smaller, simpler calls.';

const SYSTEM_ERRORS: Record<string, string> = {
  ENOENT: 'does not exist. Use ls or glob to find the right path.',
  ENOTDIR: 'treats a file as a folder. Use read for a file.',
  ELOOP: 'is a loop of symbolic links.',
  EACCES: 'is closed to you by its permissions.',
  ENOSPC: 'was not written, because the disk is full.',
};

export function builtIn(name: string): Tool {
  const tool = TOOLS[name];
  if (!tool) throw new Error(`There is no tool named ${name}.`);
  return tool;
}

/** A valid call: the tool that it means, and its arguments under that tool's own names. */
export interface Understood {
  name: string;
  tool: Tool;
  args: Record<string, unknown>;
  /** Whether it came through a tool that only passes calls on, such as `mcp_call`. */
  isPassedOn: boolean;
}

export interface OpenToolbox extends Toolbox {
  /** Gives nothing for a call that is invalid. */
  understand(call: ToolCall): Understood | undefined;
}

/** The named tools behind the one wrapper: validation, policy, errors, redaction and the output limit. */
export function openToolbox(names: readonly string[], context: ToolContext): OpenToolbox {
  const offered = names.map((name) => {
    const tool = context.tools?.[name] ?? builtIn(name);
    return { name, tool, schema: jsonSchemaOf(tool.parameters) };
  });
  const spoolFileOf = (call: ToolCall): string => join(context.spool, hashOf(`${call.id}\n${call.arguments}`));

  function understand(call: ToolCall): Understood {
    const found =
      offered.find(({ name }) => name === call.name) ??
      offered.find(({ name }) => [fold(name), ...(ALIASES[name] ?? [])].includes(fold(call.name)));
    if (!found) throw new ToolError(`There is no tool named "${call.name}" here. Use one of: ${names.join(', ')}.`);
    const given = parseArguments(call.arguments, found.tool.parameters, found.schema);
    const [tool, args] = found.tool.meant?.(given) ?? [found.tool, given];
    const isPassedOn = tool !== found.tool && typeof given.name === 'string';
    return { name: isPassedOn ? String(given.name) : found.name, tool, args, isPassedOn };
  }

  async function prepare(call: ToolCall): Promise<PreparedCall> {
    // A write would make it again, with nothing else in it.
    if (!existsSync(context.root)) throw new UsageError(`The folder ${context.root} was deleted. Resume to go on.`);
    const { tool: named, args } = understand(call);
    if (named !== giveUp) await refuseBeforeNewNames(call.id, context);
    const tool = (await named.instead?.(args, context)) ?? named;
    context.judged = new Map();
    const { path } = args;
    if (tool.file && typeof path === 'string') context.judged.set(path, readable(path, context).path);
    if (tool.file === 'changes') await refuseIfObeyed(String(args.path), context);
    const question = await questionBeforeOpening(tool, args, context);
    if (!question) return prepareUnderstood(call, tool, args);
    // Even to work out its effect would read the file, and a refusal might quote it.
    return {
      question,
      readOnly: tool.file === 'reads',
      execute: async (signal) => (await prepareUnderstood(call, tool, args).catch(refuse)).execute(signal),
    };
  }

  async function prepareUnderstood(call: ToolCall, tool: Tool, given: Record<string, unknown>): Promise<PreparedCall> {
    const mayWritePlaceholder =
      JSON.stringify(given).includes(PLACEHOLDER) &&
      (tool.file === 'changes' || !isReadOnly(tool.effect?.(given, context)));
    const args = mayWritePlaceholder
      ? await (await import('./placeholder.ts')).withoutPlaceholders(tool, given, context)
      : given;
    const effect = tool.effect?.(args, context);
    const asks = effect && (await decide(effect, context)) === 'ask';
    const readOnly = isReadOnly(effect);

    async function attempt(signal: AbortSignal, place: ToolContext): Promise<Output> {
      async function work(where: ToolContext): Promise<Output> {
        effect?.confirm?.();
        const execution = { signal, call: call.id, spoolFile: spoolFileOf(call) };
        const perform = async (): Promise<Output> => tool.execute(args, where, execution);
        const output = await (effect?.kind === 'command' ? withSightings(effect, where, perform) : perform());
        // This is judged before the snapshot that follows, which would take a new secret file for the agent's work.
        await where.isWithheld?.();
        return output;
      }
      if (!effect || readOnly || !context.track) return work(place);
      const sealed =
        effect.kind === 'command' && (await (await import('./reading-command.ts')).readOnlyContextFor(effect, place));
      if (sealed) return work(sealed);
      const path = effect.kind === 'change' ? writable(String(args.path), context).name : undefined;
      return context.track(() => work(place), path);
    }

    async function execute(signal: AbortSignal): Promise<Output> {
      const about = { call: call.id, path: args.path, spoolFile: spoolFileOf(call) };
      const guarded = (where: ToolContext): Promise<Output> =>
        amidBackground(effect, where, () =>
          aroundSecretFiles(effect, about, where, (covered) => attempt(signal, covered)),
        );
      const output = await guarded(context);
      const outside = output.blocked && effect && (await context.chat?.offerRerun(effect.detail, call.id));
      if (!outside) return output;
      const again = await guarded({ ...context, sandbox: async () => outside });
      return { ...again, note: `The user had it run again, outside the sandbox; ${again.note}` };
    }

    return {
      ...(asks && (await (await import('./approval.ts')).approvalOf(effect, args, context))),
      readOnly,
      execute: async (signal) => resultOf(await execute(signal).catch((error) => failure(error, context)), context),
    };
  }

  function refuse(error: unknown): PreparedCall {
    const output = failure(error, context);
    return { readOnly: true, execute: () => resultOf(output, context) };
  }

  async function salvage(call: ToolCall): Promise<ToolResult> {
    try {
      const { tool, args } = understand(call);
      tool.tidy?.(args, context);
    } catch {
      // The workspace has changed since, and the call is reported all the same.
    }
    const isWithheld = await quarantineAfterKill(spoolFileOf(call), context);
    const text = takeSpooled(spoolFileOf(call));
    return resultOf({ text: isWithheld ? '' : text, note: SALVAGED, failed: true }, context);
  }

  return {
    specs: offered.map(({ name, tool, schema }) => ({ name, description: tool.description, parameters: schema })),
    prepare: (call) => prepare(call).catch(refuse),
    salvage,
    understand(call) {
      try {
        return understand(call);
      } catch {
        return undefined; // Preparing the call says what is wrong with it.
      }
    },
    async tellNews(tell) {
      for (const note of (await context.settle?.()) ?? []) await tell(`[${note}]`);
      await context.background.tellOfEnds(tell);
    },
    seenIn(prompt) {
      const seen = names.includes('write') && context.versionsSeen ? sightingsIn(prompt, context) : [];
      return seen.length > 0 ? seen : undefined;
    },
  };
}

async function refuseIfObeyed(given: string, context: ToolContext): Promise<void> {
  const { path } = writable(given, context);
  if (!(await (await context.guard?.())?.isObeyed(path))) return;
  throw new ToolError(`Only the user may change ${given}, since their git obeys it outside the sandbox.`);
}

/** Makes a call while commands may be running in the background. A command's result also gets what those have printed. */
async function amidBackground(
  effect: Effect | undefined,
  context: ToolContext,
  call: () => Promise<Output>,
): Promise<Output> {
  const commands = effect?.kind === 'command' ? await context.background.open() : context.background.opened();
  if (!commands || (effect?.kind !== 'command' && effect?.kind !== 'custom' && effect?.kind !== 'change'))
    return call();
  const earlier = commands.running;
  const output = await commands.around(call);
  if (effect.kind !== 'command' || earlier.length === 0 || output.overflow) return output;
  const printed = (await import('./jobs.ts')).alongside(earlier);
  if (printed.length === 0) return output;
  // The command's own output comes last, where a screen shows it.
  return { ...output, text: [...printed, '[This command printed]', output.text].join('\n') };
}

const isReadOnly = (effect: Effect | undefined): boolean =>
  !effect || effect.kind === 'web' || (effect.kind === 'plain' && effect.readOnly);

/** An error that the model can act on, as its output. Any other is not the call's fault, and is thrown on. */
function failure(error: unknown, context: ToolContext): Output {
  const code = codeOf(error);
  // The same call would overflow the stack or a string again at every resume.
  if (error instanceof RangeError && !code) return { text: TOO_LARGE, failed: true };
  if (!(error instanceof ToolError) && !code) throw error;
  const { path } = error as NodeJS.ErrnoException;
  const advice = code && SYSTEM_ERRORS[code];
  const name = path ? relative(context.root, path) || '.' : 'The file';
  const nearest = code === 'ENOENT' && path && nearestNames(name, context);
  if (nearest) return { text: `${name} does not exist. ${nearest}`, failed: true };
  return { text: advice ? `${name} ${advice}` : messageOf(error), failed: true };
}
