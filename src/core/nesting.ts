// The arguments of a call are copied and checked by functions that recurse, so their depth has a limit.
import type { ToolCall } from './messages.ts';
export const DEEPEST_ARGUMENTS = 100;

const isContainer = (value: unknown): value is object => typeof value === 'object' && value !== null;

export function isTooDeep(value: unknown): boolean {
  let level = [value].filter(isContainer);
  for (let depth = 0; level.length > 0; depth++) {
    if (depth === DEEPEST_ARGUMENTS) return true;
    level = level.flatMap((container) => Object.values(container).filter(isContainer));
  }
  return false;
}

/** Parsed arguments as text again. Those that are too deep become the shortest text that is refused for the same. */
export const argumentsText = (value: unknown): string =>
  isTooDeep(value) ? '['.repeat(DEEPEST_ARGUMENTS + 1) + ']'.repeat(DEEPEST_ARGUMENTS + 1) : JSON.stringify(value);

/** A call's arguments as an object. Servers parse those in a history, and refuse all of it over one bad call. */
export function argumentsOf(call: ToolCall): Record<string, unknown> {
  try {
    const value = JSON.parse(call.arguments);
    if (value && typeof value === 'object' && !Array.isArray(value) && !isTooDeep(value)) return value;
  } catch {
    // Kept as text below, so that the model can see its mistake.
  }
  return { invalid_arguments: call.arguments };
}
