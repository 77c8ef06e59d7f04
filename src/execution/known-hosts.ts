// The hosts that a run may fetch from because the user has named them, or has said yes to them.
import type { Journal } from '../core/journal.ts';
import { ruleFrom } from '../sandbox/allowlist.ts';
import type { ToolContext } from '../tools/tool.ts';
import type { LiveRun } from './live-run.ts';

/** Without a scheme, only endings that no file has count: `setup.py` and `notes.md` are names that anyone can register. */
const NAMED =
  /\bhttps?:\/\/([^\s/?#<>"'`),;]+)|(?<![\w@./-])(www(?:\.[\w-]+){2,}|(?:[\w-]+\.)+(?:com|org|net|io|dev|edu|gov))(?!\.?[\w-])/gi;

/** What "always" has added to the config, which a chat that stays open has read already. */
const saved = new Set<string>();

export const hostsNamedIn = (text: string): string[] =>
  [...text.matchAll(NAMED)].flatMap(([, inUrl, bare]) => ruleFrom(inUrl ?? bare ?? '')?.host ?? []);

function named(journal: Journal): string[] {
  const { text = '', task = '' } = (journal.all('created')[0]?.input ?? {}) as { text?: string; task?: string };
  return [text, task, ...journal.all('message').map((message) => message.text)].flatMap(hostsNamedIn);
}

/** An approval counts once its own call is over. That call must still come to its gate, which is where "always" is saved. */
function approved(journal: Journal): string[] {
  const lastCall = journal.all('call-finished').at(-1)?.seq ?? 0;
  const answers = journal.all('answered').filter(({ choice, seq }) => choice !== 'deny' && seq < lastCall);
  return journal.all('asked').flatMap(({ gate }) => (answers.some((each) => each.gate === gate.id) && gate.host) || []);
}

/** A subagent's task is a model's words, so only its parent's messages name hosts. */
export function knownHosts(live: LiveRun): NonNullable<ToolContext['hosts']> {
  const [own, users] = [live.run.journal, (live.parent ?? live).run.journal];
  return {
    has: (host) => saved.has(host) || [...named(users), ...approved(users), ...approved(own)].includes(host),
    async allow(host) {
      await (await import('../config/save-config.ts')).saveAllowedHost(live.host.places.configFile, host);
      saved.add(host);
    },
  };
}
