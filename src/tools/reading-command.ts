// Most commands only look at the project. The sandbox holds those to that, so they need no snapshot before or after.
import { isSafe } from './commands/safe.ts';
import type { ToolContext } from './tool.ts';

/** A container's mounts are fixed, so another would have to be started. */
const MOUNTED_PER_COMMAND = ['bubblewrap', 'seatbelt'];

/** The context with every mount read-only, if a line has only built-in safe commands. The user's own may write. */
export async function readOnlyContextFor(
  { line, cwd }: { line: string; cwd: string },
  context: ToolContext,
): Promise<ToolContext | undefined> {
  // An install by the host, which comes before a task's command, changes the lock file.
  if (context.install || !MOUNTED_PER_COMMAND.includes((await context.sandbox()).name)) return undefined;
  const builtInOnly = { ...context, policy: { ...context.policy, safeCommands: [] } };
  if (!isSafe(line, { cwd, confined: true, context: builtInOnly })) return undefined;
  // The writable mounts stay beneath these, since the sandbox follows no link out of a folder that it knows as writable.
  const sealed = context.mounts.filter(({ writable }) => writable).map(({ path }) => ({ path, writable: false }));
  return { ...context, mounts: [...context.mounts, ...sealed] };
}
