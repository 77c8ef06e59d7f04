import type { ToolCall } from '../../../core/messages.ts';
import { argumentsOf } from '../../../core/nesting.ts';

/** The tool that a call is for, and its arguments, also where it goes through `tool_call`. */
export function meantBy(call: ToolCall): { name: string; args: Record<string, unknown> } {
  const args = argumentsOf(call);
  if (call.name !== 'tool_call') return { name: call.name, args };
  return { name: String(args.name), args: Object(args.arguments) };
}
