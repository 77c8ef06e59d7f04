// Redaction changes only what is shown. A model that was shown the placeholder must not write it back.
import { existsSync } from 'node:fs';
import { ToolError } from '../core/errors.ts';
import { formsOf, PLACEHOLDER } from '../core/secrets.ts';
import { readExactly } from '../sandbox/exact.ts';
import { KEPT_BYTES } from './output.ts';
import { sizeOfFile, writable } from './reach.ts';
import { holdsAny } from './ripgrep.ts';
import type { Tool, ToolContext } from './tool.ts';

type Arguments = Record<string, unknown>;

const REFUSAL =
  `${PLACEHOLDER} stands for a secret that you are not shown, so this call was not made. ` +
  'Leave the text around it as it is, with an edit that does not include it, or have the code read the value from ' +
  'its variable. If you do mean that very word, build it from parts.';

const countIn = (text: unknown): number => String(text).split(PLACEHOLDER).length - 1;

/**
 * The arguments of a call that changes something, without any placeholder that stands for a secret. A line that is
 * written back as it was shown gets its secret again. Any other such call is refused.
 */
export async function withoutPlaceholders(tool: Tool, args: Arguments, context: ToolContext): Promise<Arguments> {
  const before = tool.file === 'changes' ? textOf(String(args.path), context) : '';
  const { content, old_str: span } = args;
  const restored =
    tool.file && typeof content === 'string' ? { ...args, content: restore(content, before, context) } : args;

  // The file may have the word itself, as code that masks passwords does.
  const literal = typeof span === 'string' ? 2 * (before.includes(span) ? countIn(span) : 0) : countIn(before);
  if (countIn(JSON.stringify(restored)) <= literal) return restored;
  const { known } = context;
  const mayStandForOne =
    context.redact(before) !== before ||
    known?.hasRedacted() ||
    (await holdsAny(formsOf(known?.secrets() ?? []), context.root));
  if (mayStandForOne) throw new ToolError(REFUSAL);
  return restored;
}

function textOf(path: string, context: ToolContext): string {
  const place = writable(path, context);
  return existsSync(place.path) && sizeOfFile(place) <= KEPT_BYTES ? readExactly(place.path).toString() : '';
}

/** Lines that were shown alike, though they hold different secrets, are put back only if all of them are still there. */
function restore(content: string, before: string, { redact }: ToolContext): string {
  const originals = new Map<string, string[]>();
  for (const line of before.split('\n').map((each) => each.trim())) {
    const shown = redact(line);
    if (shown.includes(PLACEHOLDER)) originals.set(shown, [...(originals.get(shown) ?? []), line]);
  }
  const lines = content.split('\n');
  for (const [shown, found] of originals) {
    const places = lines.flatMap((line, at) => (line.trim() === shown ? at : []));
    if (new Set(found).size > 1 && places.length !== found.length) continue;
    for (const [nth, at] of places.entries())
      lines[at] = String(lines[at]).replace(shown, () => String(found[nth] ?? found[0]));
  }
  return lines.join('\n');
}
