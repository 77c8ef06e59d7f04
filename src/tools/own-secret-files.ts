// No system tells who has written a file. These are the signs by which a secret file that appears during a command is
// taken for the command's own. None may hold for a command that waits for the user's file and only pretends to write it.
import { basename, dirname, join } from 'node:path';
import { smallText } from '../config/credentials.ts';
import { namesIn } from '../config/folders.ts';
import { statsOf } from '../config/quarantined.ts';

const EXAMPLE = /^\.env.*[._-](example|sample|template|dist)$/i;
/** The option with which most programs name their output. */
const OUTPUT = /(?:>|\s(?:-o|-out|-keyout|-keystore|--output|ssh-keygen\s.*-f)[\s=])\s*["']?([^\s"';&|]+)/g;
/** Programs that write or look at files and end at once. */
const QUICK =
  /^(\[|base64|cat|cd|chmod|cp|cut|echo|grep|head|keytool|ls|mkdir|mv|openssl|printf|rm|sed|ssh-keygen|tee|test|touch|tr|true|uuidgen|wc)$/;
const LOOPS = ['While', 'For', 'ArithmeticFor', 'Select', 'Function', 'Coproc'];
const SPACE_OR_PUNCTUATION = /[\s!-/:-@[-`{-~]+/;

/** How a file looked just after it had changed. */
export interface Save {
  at: number;
  /** Absent if the file was gone by then, or too large to read. */
  text?: string | undefined;
  /** Whether the change gave it its name. */
  isNew?: boolean;
}

export function saveOf(path: string, isNew = false): Save {
  const [stats, text] = [statsOf(path), smallText(path)];
  return { at: stats?.ctimeMs ?? Date.now(), text: text || stats?.size === 0 ? text : undefined, isNew };
}

/** What the agent has said that it will write: a shell line, or the input of a tool that writes `file`. */
export interface Claim {
  at: number;
  text: string;
  file?: string;
}

/** Whether a claim names a file as one that it writes, and whether it can do little else. */
export async function weigh({ at, text, file }: Claim, path: string): Promise<'none' | 'named' | 'quick'> {
  if (file !== undefined) return basename(file) === basename(path) ? 'quick' : 'none';
  const [{ pathsWrittenBy }, { nodesOf, wordsOf }] = await Promise.all([
    import('./commands/written.ts'),
    import('./commands/syntax.ts'),
  ]);
  const nodes = nodesOf(text);
  const commands = (nodes ?? []).flatMap((node) => (node.type === 'Command' ? [wordsOf(node)] : []));
  // Some agent CLIs report each line with the shell that runs it.
  const [shell, option, inner] = commands.length === 1 ? (commands[0] ?? []) : [];
  if (inner?.literal && /sh -l?c$/.test(`${shell?.value} ${option?.value}`))
    return weigh({ at, text: inner.value }, path);
  const written = [...pathsWrittenBy(text), ...[...text.matchAll(OUTPUT)].map(([, name = '']) => name)];
  if (!written.some((each) => basename(each) === basename(path))) return 'none';
  const isQuick =
    nodes?.every(({ type }) => !LOOPS.includes(type)) && commands.every(([name]) => !name || QUICK.test(name.value));
  return isQuick ? 'quick' : 'named';
}

/** The examples beside a file, from which many projects start their `.env`. A newer one may be a copy of the file. */
export const examplesBeside = (path: string, before: number): string[] =>
  namesIn(dirname(path))
    .filter((name) => EXAMPLE.test(name))
    .map((name) => join(dirname(path), name))
    .filter((example) => statsOf(example)?.isFile() && (statsOf(example)?.ctimeMs ?? before) < before)
    .map(smallText);

/** Whether a file was made once, and has held nothing but words from these texts whenever it was looked at. */
export function holdsNoNews(saves: readonly Save[], known: readonly string[]): boolean {
  const isKnown = (word: string): boolean => known.some((text) => text.includes(word));
  return (
    saves.filter(({ isNew }) => isNew).length <= 1 &&
    saves.every(({ text }) => text?.split(SPACE_OR_PUNCTUATION).filter(Boolean).every(isKnown))
  );
}
