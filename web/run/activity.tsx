import type { ReactNode } from 'react';
import type { CallState, ItemOf } from '../../src/views/transcript.ts';
import { Code } from '../ui/code.tsx';
import { Fold, useSome } from '../ui/fold.tsx';
import { counted, numbered } from '../wording.ts';

type Call = ItemOf<'call'>;

const CALLS_AT_FIRST = 50;

/** What a tool's calls amount to: a verb in the past and in the present, and what it counts. */
const DEEDS: Record<string, [string, string, string]> = {
  read: ['read', 'reading', 'file'],
  ls: ['listed', 'listing', 'folder'],
  grep: ['searched', 'searching', 'pattern'],
  glob: ['searched', 'searching', 'pattern'],
  write: ['made', 'making', 'edit'],
  edit: ['made', 'making', 'edit'],
  run: ['ran', 'running', 'command'],
};

/** What is said of a call that has not simply run to its end. */
const REMARKS: Partial<Record<CallState, string>> = {
  queued: 'not run yet',
  waiting: 'waiting for you',
  stopped: 'interrupted',
  denied: 'denied',
  skipped: 'not run',
  failed: 'failed',
};

/** A call's part of the summary, with `#` where the count of such calls goes. Only one that ran is said to have. */
function phraseOf(item: Call): [phrase: string, noun: string] {
  const [name, { state }] = [nameOf(item), item];
  const [did, doing, noun] = (Object.hasOwn(DEEDS, name) && DEEDS[name]) || ['made', 'making', `${name} call`];
  if (state === 'done') return [`${did} #`, noun];
  return [state === 'running' ? `${doing} #` : `# ${REMARKS[state]}`, noun];
}

function inWords(calls: Call[]): string {
  const groups = new Map<string, number>();
  for (const key of calls.map((call) => JSON.stringify(phraseOf(call)))) groups.set(key, (groups.get(key) ?? 0) + 1);
  const words = [...groups].map(([key, count]) => {
    const [phrase, noun]: [string, string] = JSON.parse(key);
    return phrase.replace('#', () => counted(count, noun));
  });
  return words.join(', ').replace(/^./, (first) => first.toUpperCase());
}

/** A model's arguments need not be valid JSON. */
function argumentsOf({ call }: Call): Record<string, unknown> {
  try {
    return { ...JSON.parse(call.arguments) };
  } catch {
    return { arguments: call.arguments };
  }
}

/** A tool that is loaded on demand is called through another. */
const nameOf = (item: Call): string =>
  /^(tool|mcp)_call$/.test(item.call.name) ? String(argumentsOf(item).name) : item.call.name;

function CallRow({ call }: { call: Call }): ReactNode {
  const { command, pattern, path, file_path: file, url, query } = argumentsOf(call);
  const subject = [command, pattern, path, file, url, query].find((each) => typeof each === 'string');
  const given = Object.entries(argumentsOf(call)).map(
    ([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value, null, 2)}`,
  );
  const summary = (
    <>
      <strong>{nameOf(call)}</strong>
      <code className="clipped">{subject}</code>
      {REMARKS[call.state] && (
        <span className="small toned" data-tone={call.state === 'failed' ? 'bad' : 'warn'}>
          {REMARKS[call.state]}
        </span>
      )}
    </>
  );
  return (
    <Fold summary={summary}>
      <Code text={given.join('\n')} />
      {call.result && <Code text={call.result.text} />}
    </Fold>
  );
}

/** Tool calls in a row, folded into one line. */
export function Activity({ calls }: { calls: Call[] }): ReactNode {
  const [shown, more] = useSome(calls, CALLS_AT_FIRST, 'call');
  return (
    <Fold summary={inWords(calls)}>
      {numbered(shown).map(([place, call]) => (
        <CallRow key={place} call={call} />
      ))}
      {more}
    </Fold>
  );
}
