import type { Entry, EntryOf } from '../../core/events.ts';
import type { ToolCall } from '../../core/messages.ts';
import { argumentsOf } from '../../core/nesting.ts';

/** A command or a change: something that could alter the user's machine. */
export interface Act {
  run: string;
  at: number;
  what: string;
  allowed: 'auto' | 'approved' | 'unconfined' | 'denied' | 'yours' | 'agent CLI';
  outcome: string;
  ms?: number;
}

const exitIn = (text: string): string | undefined => /exit status (\d+)\]?$/.exec(text)?.[0].replace(/status |\]/g, '');

function describe(call: ToolCall): string {
  const { command, path, file_path: file } = argumentsOf(call);
  return `${call.name} ${command ?? path ?? file ?? call.arguments}`;
}

/** The acts of one chat, oldest first, those of turns that were taken back included. */
export function actsIn(entries: readonly Entry[]): Act[] {
  const acts: Act[] = [];
  const calls = new Map<string, ToolCall>();
  let [isAgent, gate]: [boolean, EntryOf<'asked'>['gate']?] = [false];
  let allowed: Act['allowed'] = 'auto';
  /** The act of the call that has started. It stays as it is if the process died. */
  let open: Act | undefined;

  for (const entry of entries) {
    const stamp = { run: entry.run, at: Date.parse(entry.at) };
    const begin = (call: string): Act => {
      const act = { ...stamp, what: describe(calls.get(call) as ToolCall), allowed, outcome: 'unknown' };
      acts.push(act);
      return act;
    };
    switch (entry.type) {
      case 'ran':
        acts.push({
          ...stamp,
          what: `! ${entry.text}`,
          allowed: 'yours',
          outcome: exitIn(entry.status) ?? entry.status,
        });
        break;
      case 'agent-started':
      case 'agent-stopped':
        isAgent = entry.type === 'agent-started';
        break;
      case 'replied':
        for (const call of entry.message.calls) calls.set(call.id, call);
        break;
      case 'asked':
        gate = entry.gate;
        break;
      case 'answered':
        if (gate?.kind === 'tool') allowed = entry.choice === 'deny' ? 'denied' : 'approved';
        if (gate?.kind === 'unconfined' && entry.choice === 'approve' && open) open.allowed = 'unconfined';
        break;
      case 'call-started':
        open = begin(entry.call);
        break;
      case 'call-finished': {
        const { text, failed } = entry.result;
        const outcome = exitIn(text) ?? (failed ? 'failed' : 'ok');
        if (open) Object.assign(open, { outcome, ms: stamp.at - open.at });
        else if (isAgent) Object.assign(begin(entry.call), { outcome, allowed: 'agent CLI' });
        else if (allowed === 'denied') begin(entry.call).outcome = 'not run';
        [open, allowed] = [undefined, 'auto'];
        break;
      }
    }
  }
  return acts;
}
