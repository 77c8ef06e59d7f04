import { exposes } from './secret-files.ts';
import type { Effect, ToolContext } from './tool.ts';

/**
 * Whether a call may go ahead unasked. What no approval can allow, such as a path outside the workspace, has been
 * refused by now: working out its effect threw.
 */
export async function decide(effect: Effect, context: ToolContext): Promise<'allow' | 'ask'> {
  return !effect.guarded && (await isAllowed(effect, context)) ? 'allow' : 'ask';
}

async function isAllowed(effect: Effect, context: ToolContext): Promise<boolean> {
  const { autoAccept, allowedTools = [] } = context.policy;
  switch (effect.kind) {
    case 'plain':
      return true;
    case 'change':
      return autoAccept === 'all' || autoAccept === 'sandbox';
    case 'mcp':
      return autoAccept !== 'off' && (effect.granted || allowedTools.includes(effect.name));
    case 'web':
      return autoAccept !== 'off' && effect.granted;
    case 'custom':
      return (effect.readOnly || autoAccept === 'sandbox') && mayRunUnasked(effect.line, context);
    case 'command': {
      if (autoAccept === 'off' || !(await mayRunUnasked(effect.line, context))) return false;
      if (autoAccept === 'sandbox') return true;
      if (await exposes(effect.line, context)) return false;
      const { isSafe } = await import('./commands/safe.ts');
      const { confined } = await context.sandbox();
      return isSafe(effect.line, { cwd: effect.cwd, confined, context });
    }
  }
}

/** What holds for every command line: it is confined, or unconfined by choice, and has no denied prefix. */
async function mayRunUnasked(line: string, context: ToolContext): Promise<boolean> {
  const { deniedCommands, unconfinedByChoice } = context.policy;
  const { confined } = await context.sandbox();
  if (!confined && !unconfinedByChoice) return false;
  if (deniedCommands.length === 0) return true;
  const { isDenied } = await import('./commands/denied.ts');
  return !isDenied(line, deniedCommands);
}
