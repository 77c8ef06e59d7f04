// One start of a CLI, from its job to its end.
import { messageOf, ProviderError } from '../../core/errors.ts';
import { NO_USAGE } from '../../core/messages.ts';
import { costAt, priceOfSum } from '../prices.ts';
import { type Agent, keptLogin, withFreshHome } from './agent.ts';
import { type Act, type End, type Job, objectIn } from './cli.ts';
import { type AgentExit, launch, type Place } from './launch.ts';
import { lentPartOf } from './own-login.ts';
import { type Objection, withRelay } from './relay.ts';

const MAX_STRAY = 2000;
const RENEWAL_SECONDS = 60;

interface Watcher {
  place?: Place | undefined;
  signal?: AbortSignal | undefined;
  objection?: Objection | undefined;
  onAct(act: Exclude<Act, End>): void;
}

/** Whatever went wrong comes back as the end's `failure`. */
export async function work(agent: Agent, job: Job, { onAct, objection, ...where }: Watcher): Promise<End> {
  const { cli, route } = agent;
  const { output } = cli;
  let end: End | undefined;
  let unread = '';
  let stray = '';

  function readLine(line: string): void {
    const event = objectIn(line);
    if (!event && stray.length < MAX_STRAY) stray += `${line}\n`;
    try {
      for (const act of event && 'event' in output ? output.event(event as never) : []) {
        if (act.kind === 'end') end = act;
        else onAct(act);
      }
    } catch (error) {
      onAct({ kind: 'notice', text: `One of its events could not be read: ${messageOf(error)}` });
    }
  }

  function onOutput(text: string): void {
    const [first = '', ...others] = 'event' in output ? text.split('\n') : [text];
    const lines = [unread + first, ...others];
    unread = lines.pop() ?? '';
    lines.forEach(readLine);
  }

  function start(relayed: Agent): Promise<AgentExit> {
    const relay = relayed.relayPort ? `http://127.0.0.1:${relayed.relayPort}/v1` : undefined;
    return launch(relayed, cli.start({ ...job, relay }), { ...where, seconds: route.timeout ?? cli.timeout, onOutput });
  }

  const ready = await withLoginOnHost(agent, where.signal);
  const { problem, errors } = await withFreshHome(ready, (fresh) => withRelay(fresh, objection, start));
  if ('event' in output) readLine(unread);
  else if (problem) stray = unread;
  else end = output.whole(unread);

  const cause = [problem ?? 'it ended without a result', stray.trim(), errors].filter(Boolean).join(': ');
  const failure = end?.failure ?? (problem || !end ? cause : undefined);
  const { usage, model = route.model } = end ?? {};
  const ended = { ...end, kind: 'end', failure, model } as const;
  if (route.price) return { ...ended, usage: { ...NO_USAGE, ...usage, cost: costAt(route.price, usage ?? NO_USAGE) } };
  const cost = usage && cli.vendor ? await priceOfSum(usage, model, cli.vendor) : usage?.cost;
  return { ...ended, usage: usage && { ...usage, cost } };
}

/**
 * A login that `belay setup` made is relayed as the user's own is, so the CLI cannot renew it while it works. It does
 * that beforehand, as it lists its models: no model takes part in that, and no project is in reach. It runs in its
 * lasting home, because Codex does not save a renewed login through a hard link.
 */
async function withLoginOnHost(agent: Agent, signal: AbortSignal | undefined): Promise<Agent> {
  const { cli, route } = agent;
  if (agent.borrowed || !cli.api || !keptLogin(agent)) return agent;
  // If this fails, the token may still hold, and otherwise the turn says why.
  if (cli.catalogue) await launch(agent, cli.catalogue.ask(route), { seconds: RENEWAL_SECONDS, signal, onOutput() {} });
  const borrowed = lentPartOf(route.backend, keptLogin(agent));
  if (borrowed) return { ...agent, borrowed };
  throw new ProviderError(
    `Belay cannot keep this kind of login from the commands of ${route.backend}. ` +
      `Give it a key with \`belay setup --model ${route.backend}\`.`,
  );
}
