import type { Toolbox } from '../core/toolbox.ts';
import type { Policy } from '../tools/tool.ts';
import { type OpenToolbox, openToolbox } from '../tools/toolbox.ts';
import type { Hooked } from './hooks/fire.ts';
import { type Noting, withHostNotes } from './notes.ts';

/** A role's tools, with the host's notes on their results and the user's hooks around them. */
export async function toolboxFor(names: readonly string[], setting: Hooked & Noting): Promise<Toolbox> {
  const { context, hooks } = setting;
  function open(autoAccept?: Policy['autoAccept']): OpenToolbox {
    const own = autoAccept ? { ...context, policy: { ...context.policy, autoAccept } } : context;
    return withHostNotes(openToolbox(names, own), setting);
  }
  if (!hooks.some(({ event }) => event === 'PreToolUse' || event === 'PostToolUse')) return open();
  return (await import('./hooks/tools.ts')).withToolHooks(open, setting);
}
