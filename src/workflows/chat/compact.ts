import { routeOf } from '../../agent/consult.ts';
import { Context } from '../../core/context.ts';
import { messageOf, ProviderError, UserError } from '../../core/errors.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import { isAgent } from '../../models/backends.ts';
import { connect } from '../../models/connect.ts';
import { priced } from '../../models/prices.ts';
import { ASSISTANT } from './assistant.ts';

/** Summarises the chat at a person's request. A failure is told and not tried again, so that the chat can go on. */
export async function compact(live: LiveRun, focus: string): Promise<void> {
  const { run, host } = live;
  const route = routeOf(live, 'chat');
  const tell = (text: string): Promise<unknown> => run.journal.append({ type: 'notice', text });
  try {
    if (isAgent(route)) throw new UserError(`${route.backend} is an agent CLI, which shortens its own context.`);
    const model = priced(await connect(route, host), route);
    const context = new Context(model, { run, conversation: run.journal.conversation(ASSISTANT), onText() {} });
    if (!(await context.compact(focus))) await tell('There is too little to summarise.');
  } catch (error) {
    if (!run.signal.aborted && !(error instanceof ProviderError || error instanceof UserError)) throw error;
    await tell(`Nothing was summarised. ${run.signal.aborted ? '' : messageOf(error)}`.trim());
  }
}
