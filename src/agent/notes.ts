// What the host adds to a tool's result: new syntax errors, and the instructions of a folder that is touched first.
// Both go in the result, and not in the role's instructions, so that each request still extends the one before it.
import { dirname } from 'node:path';
import { headingOf, type Instructions, instructionText } from '../config/instructions.ts';
import { readTextExactly } from '../config/text-file.ts';
import { orWarn } from '../config/warning.ts';
import type { Conversation } from '../core/conversation.ts';
import { codeOf, ToolError } from '../core/errors.ts';
import type { ToolResult } from '../core/tool-result.ts';
import { type Place, readable } from '../tools/reach.ts';
import type { ToolContext } from '../tools/tool.ts';
import type { OpenToolbox, Understood } from '../tools/toolbox.ts';
import { dialectOf } from '../verify/syntax/languages.ts';

const MOST_ERRORS = 3;
const LINE_LENGTH = 200;

type Note = string | false | undefined;

export function withNotes(result: ToolResult, notes: readonly Note[]): ToolResult {
  const added = notes.filter(Boolean);
  return added.length > 0 ? { ...result, text: [result.text.trimEnd(), ...added].join('\n\n') } : result;
}

/** The file that a call opens, if it names one that is in reach. */
export function fileOf({ tool, args: { path } }: Understood, context: ToolContext): Place | undefined {
  try {
    return tool.file && typeof path === 'string' ? readable(path, context) : undefined;
  } catch (error) {
    if (error instanceof ToolError || codeOf(error)) return undefined; // The call itself says so.
    throw error;
  }
}

export interface Noting {
  context: ToolContext;
  conversation: Conversation;
  instructionsAbove: Instructions['above'] | undefined;
}

export function withHostNotes(toolbox: OpenToolbox, noting: Noting): OpenToolbox {
  const { context } = noting;
  return {
    ...toolbox,
    async prepare(call) {
      const prepared = await toolbox.prepare(call);
      async function execute(signal: AbortSignal): Promise<ToolResult> {
        const understood = toolbox.understand(call);
        const file = understood && fileOf(understood, context);
        const source = understood?.tool.file === 'changes' && file && isParsable(file.name) ? file : undefined;
        const before = source ? textAt(source) : '';
        const result = await prepared.execute(signal);
        if (result.failed) return result;
        const touched = [...(file ? [file.name] : []), ...(result.seen ?? []).map(({ path }) => path)];
        return withNotes(result, [
          source && (await syntaxNote(source, before, context)),
          await newInstructions(touched, noting),
        ]);
      }
      return { ...prepared, execute };
    },
  };
}

const isParsable = (name: string): boolean => /\.jsonc?$/i.test(name) || dialectOf(name) !== undefined;

/** A file that is missing, too large or not UTF-8 has no text to check. */
const textAt = ({ path }: Place): string =>
  orWarn(
    () => {},
    () => readTextExactly(path),
  ) ?? '';

async function syntaxNote(place: Place, before: string, { redact }: ToolContext): Promise<Note> {
  const { newSyntaxErrors } = await import('../verify/syntax/edits.ts');
  const [{ name }, after] = [place, textAt(place)];
  // The file is saved, so a parser that fails must not lose the call its result.
  const errors = (await newSyntaxErrors(name, before, after).catch(() => [])).slice(0, MOST_ERRORS);
  const quote = (line: number): string => redact(after.split('\n')[line - 1]?.trim() ?? '').slice(0, LINE_LENGTH);
  const lines = errors.map(({ line, message }) => `${name}:${line}: ${message}\n  ${quote(line)}`.trimEnd());
  return errors.length > 0 && ['The file now seems to have a syntax error:', ...lines].join('\n');
}

/** A file is new if no message that the model still sees holds it, so it comes again after a compaction or a rewind. */
export async function newInstructions(names: readonly string[], noting: Noting): Promise<Note> {
  const { context, conversation, instructionsAbove } = noting;
  if (!instructionsAbove) return undefined;
  const onePerFolder = new Map(names.map((name) => [dirname(name), name]));
  const found = (await Promise.all([...onePerFolder.values()].map(instructionsAbove))).flat();
  const files = [...new Map(found.map((file) => [file.target, file])).values()];
  const unseen = files.filter((file) => !conversation.messages.some(({ text }) => text.includes(headingOf(file))));
  return context.redact(instructionText(unseen, context.outputLimit / 2));
}
