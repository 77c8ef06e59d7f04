// What the tools do about secret files: a file tool asks first, a search leaves them out, and a command does not see them.
import { existsSync } from 'node:fs';
import { basename, relative } from 'node:path';
import { smallText } from '../config/credentials.ts';
import { isGitConfig, valuesIn } from '../config/secret-files.ts';
import type { Question } from '../core/events.ts';
import { redactor } from '../core/secrets.ts';
import { readable, writable } from './reach.ts';
import type { Effect, Output, SecretFiles, Tool, ToolContext } from './tool.ts';

const MOST_NAMED = 5;

export function inWords(paths: readonly string[], root: string): string {
  const names = paths.slice(0, MOST_NAMED).map((path) => relative(root, path));
  return names.join(', ') + (paths.length > MOST_NAMED ? ` and ${paths.length - MOST_NAMED} more` : '');
}

/** What a person is asked if a file tool is to open a secret file. No level of `--auto-accept` passes it. */
export async function questionBeforeOpening(
  { file }: Tool,
  args: Record<string, unknown>,
  context: ToolContext,
): Promise<Question | undefined> {
  const { path: given, ...rest } = args;
  if (!file || !context.secretFiles || typeof given !== 'string' || given.startsWith('blob:')) return undefined;
  const { path, name } = (file === 'changes' ? writable : readable)(given, context);
  if (!existsSync(path) || !(await context.secretFiles.includes(path))) return undefined;
  const fields = Object.entries(rest).map(([key, value]) => `${key}: ${value}`);
  return {
    kind: 'tool',
    title: `${file === 'changes' ? 'Change' : 'Read'} the secret file ${name}`,
    detail: [name, ...fields, "The model's provider may then see what is in it."].join('\n'),
    choices: ['approve', 'deny'],
  };
}

/** Whether a text has a file's name as a word of its own, which `process.env` and `.env.example` do not for `.env`. */
const mentions = (text: string, path: string): boolean =>
  text.split(/[^\w.~@+-]+/).some((word) => word.replace(/\.$/, '') === basename(path));

/** With no sandbox nothing is hidden, so a command that names a secret file asks, however safe it is otherwise. */
export async function exposes(line: string, context: ToolContext): Promise<boolean> {
  if (!context.secretFiles || (await context.sandbox()).confined) return false;
  return (await context.secretFiles.list()).some((path) => !isGitConfig(path) && mentions(line, path));
}

/** A program that lacks its `.env` often names only the variable that it misses. */
function isMissed(path: string, output: string): boolean {
  const variables = [...smallText(path).matchAll(/^(?:export +)?([A-Z][A-Z\d]*_\w+) *=/gm)].map(([, name]) => name);
  const words = new Set(output.split(/\W+/));
  return mentions(output, path) || variables.some((name = '') => words.has(name));
}

type Attempt = (where: ToolContext) => Promise<Output>;

/** Makes a call with the secret files out of its reach. */
export async function aroundSecretFiles(
  effect: Effect | undefined,
  { call, path }: { call: string; path: unknown },
  context: ToolContext,
  attempt: Attempt,
): Promise<Output> {
  const { secretFiles } = context;
  if (secretFiles && (effect?.kind === 'command' || effect?.kind === 'custom')) {
    return runCovered({ line: effect.line, call, secretFiles }, context, attempt);
  }
  if (!secretFiles || effect?.kind !== 'change') return attempt(context);
  const written = writable(String(path), context).path;
  const isUsers = existsSync(written) && (await secretFiles.includes(written));
  const output = await attempt(context);
  if (!isUsers) secretFiles.adopt(written);
  return output;
}

/** If a command fails for want of some of the files, a person may let it have those once. */
async function runCovered(
  { line, call, secretFiles }: { line: string; call: string; secretFiles: SecretFiles },
  context: ToolContext,
  attempt: Attempt,
): Promise<Output> {
  const { root } = context;
  const files = await secretFiles.list();
  const covers = secretFiles.covers(files);
  // A build may have copied a value elsewhere, and some commands do get to see the files.
  let redactValues = redactor(files.flatMap(valuesIn));

  function redact(text: string): string {
    const shown = redactValues(text);
    if (shown !== text) context.known?.noteRedaction();
    return context.redact(shown);
  }

  async function runWith(lentSecrets: string[]): Promise<Output> {
    const mounts = [...context.mounts, ...covers.filter(({ path }) => !lentSecrets.includes(path))];
    const { text, overflow, ...rest } = await attempt({ ...context, redact, mounts, lentSecrets });
    // A file that has appeared meanwhile is the agent's only if its command names it. The user may have saved any other.
    const appeared = (await secretFiles.list()).filter((path) => !files.includes(path));
    for (const path of appeared.filter((each) => mentions(line, each))) secretFiles.adopt(path);
    redactValues = redactor([...files, ...appeared.filter((each) => !mentions(line, each))].flatMap(valuesIn));
    return { ...rest, text: redact(text), overflow: overflow && { ...overflow, tail: redact(overflow.tail) } };
  }

  const output = await runWith([]);
  const hidden = covers.flatMap(({ path, standIn }) => (standIn ? [] : path));
  if (hidden.length === 0 || !(await context.sandbox()).confined) return output;

  const wanted = hidden.filter((path) => mentions(line, path) || (output.failed && isMissed(path, output.text)));
  const names = inWords(wanted.length > 0 ? wanted : hidden, root);
  if (output.failed && wanted.length > 0 && (await context.chat?.offerSecretFiles(line, names, call))) {
    const again = await runWith(wanted);
    return { ...again, note: `The user had it run again with ${names}; ${again.note}` };
  }
  if (wanted.length > 0) {
    const note = `Commands cannot see the secret file ${names}. Do without, or ask the user to lift it in secretFiles`;
    return { ...output, note: `${note}; ${output.note}` };
  }
  return output.failed
    ? { ...output, note: `Secret files are hidden from commands (${names}); ${output.note}` }
    : output;
}
