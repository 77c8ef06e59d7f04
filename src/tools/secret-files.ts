// What the tools do about secret files: a file tool asks first, a search leaves them out, and a command does not see them.
import { existsSync, readlinkSync, statSync } from 'node:fs';
import { basename, relative } from 'node:path';
import { smallText } from '../config/credentials.ts';
import { statsOf } from '../config/quarantined.ts';
import { isGitConfig, valuesIn } from '../config/secret-files.ts';
import { ToolError } from '../core/errors.ts';
import type { Question } from '../core/events.ts';
import { redactor } from '../core/secrets.ts';
import { CLOCK_MS } from '../sandbox/exact.ts';
import { Exposure } from './exposure.ts';
import { lifetimeOfKilled, recordingLifetime, recordSaved } from './lifetime.ts';
import { readable, writable } from './reach.ts';
import type { Effect, Output, SecretFiles, Tool, ToolContext } from './tool.ts';

const MOST_NAMED = 5;
const MOST_LISTED = 100;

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

/** No cover hides a name, and most calls can show one. So none is made until a person has looked the new names over. */
export async function refuseBeforeNewNames(call: string, { secretFiles, chat, root }: ToolContext): Promise<void> {
  const names = secretFiles?.newNames();
  if (!names?.paths.length) return;
  const shown = (path: string): string =>
    relative(root, path) + (statsOf(path)?.isSymbolicLink() ? ` -> ${readlinkSync(path)}` : '');
  const more = names.paths.length > MOST_LISTED ? [`and ${names.paths.length - MOST_LISTED} more`] : [];
  const detail = [...names.paths.slice(0, MOST_LISTED).map(shown), ...more].join('\n');
  const title =
    'These names were made while a command could read a secret file, and may spell it. Let the model see them';
  if (await chat?.offerSecretFiles(detail, title, call)) return names.waive();
  names.announce();
  throw new ToolError(
    'Not run: the user must first look over the files that are in quarantine. Stop, and ask them to.',
  );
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

/** Tells whether a secret file was saved during a command that was killed. What it wrote then goes into quarantine. */
export async function quarantineAfterKill(spoolFile: string, { secretFiles }: ToolContext): Promise<boolean> {
  const lifetime = lifetimeOfKilled(spoolFile);
  if (!lifetime || !secretFiles) return false;
  const { began, ended } = lifetime;
  const saved = new Set<string>();
  for (const path of lifetime.saved) if (await secretFiles.includes(path)) saved.add(path);
  for (const path of await secretFiles.list()) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats && stats.ctimeMs >= began - CLOCK_MS && stats.birthtimeMs <= ended) saved.add(path);
  }
  if (saved.size > 0) (await secretFiles.noteExposed([...saved], began, ended)).announce();
  return saved.size > 0;
}

type Attempt = (where: ToolContext) => Promise<Output>;

/** Makes a call with the secret files out of its reach. */
export async function aroundSecretFiles(
  effect: Effect | undefined,
  { call, path, spoolFile }: { call: string; path: unknown; spoolFile: string },
  context: ToolContext,
  attempt: Attempt,
): Promise<Output> {
  const { secretFiles } = context;
  if (secretFiles && (effect?.kind === 'command' || effect?.kind === 'custom')) {
    return runCovered({ line: effect.line, call, spoolFile, secretFiles }, context, attempt);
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
  { line, call, spoolFile, secretFiles }: { line: string; call: string; spoolFile: string; secretFiles: SecretFiles },
  context: ToolContext,
  attempt: Attempt,
): Promise<Output> {
  const { root } = context;
  let hidden: string[] = [];
  let redactValues = redactor([]);

  function redact(text: string): string {
    const shown = redactValues(text);
    if (shown !== text) context.known?.noteRedaction();
    return context.redact(shown);
  }

  /** Gives a note for the model if it must not have what the command did. */
  async function judge(exposure: Exposure): Promise<string | undefined> {
    if (!(await context.sandbox()).confined) return undefined;
    const exposed = await exposure.find(/\bgit\b/.test(line) ? (await context.repositories?.())?.top : undefined);
    if (exposed.length === 0) return undefined;
    redactValues = redactor([...exposure.files, ...exposed].flatMap(valuesIn));
    // The quarantine comes first, since Belay may be killed while it waits for the answer.
    const quarantine = await secretFiles.noteExposed(exposed, exposure.safeUntil);
    const names = inWords(exposed, root);
    const title = `This could read the secret file ${names}, which was saved while it ran. Let the model have what it did`;
    const detail = [line, 'If not, its output is withheld.'];
    if (quarantine.paths.length > 0) detail.push(`These are then hidden too: ${inWords(quarantine.paths, root)}.`);
    if (await context.chat?.offerSecretFiles(detail.join('\n'), title, call)) {
      quarantine.waive();
      return undefined;
    }
    quarantine.announce();
    context.background.opened()?.dropTemporaryFiles();
    // The command may have named the later ones after what it read.
    const first = inWords(exposed.slice(0, 1), root);
    return `Its output is withheld, because the secret file ${first} was saved while it ran. Later commands cannot see that`;
  }

  async function runWith(lentSecrets: string[]): Promise<Output & { isWithheld?: true }> {
    const exposure = await Exposure.begin(secretFiles, lentSecrets, (path) => recordSaved(spoolFile, path));
    exposure.expect(line);
    hidden = exposure.covers.flatMap(({ path, standIn }) => (standIn ? [] : path));
    // A build may have copied a value elsewhere, and some commands do get to see the files.
    redactValues = redactor(exposure.files.flatMap(valuesIn));
    const mounts = [...context.mounts, ...exposure.covers];
    let judged: Promise<string | undefined> | undefined;
    const withheldNote = (): Promise<string | undefined> => (judged ??= judge(exposure));
    const isWithheld = async (): Promise<boolean> => (await withheldNote()) !== undefined;
    return recordingLifetime(spoolFile, async () => {
      const { text, overflow, ...rest } = await attempt({ ...context, redact, mounts, lentSecrets, isWithheld });
      const note = await withheldNote();
      if (note) return { text: '', note, failed: true, isWithheld: true as const };
      return { ...rest, text: redact(text), overflow: overflow && { ...overflow, tail: redact(overflow.tail) } };
    }).finally(() => exposure.close());
  }

  const output = await runWith([]);
  if (output.isWithheld || hidden.length === 0 || !(await context.sandbox()).confined) return output;

  const wanted = hidden.filter((path) => mentions(line, path) || (output.failed && isMissed(path, output.text)));
  const names = inWords(wanted.length > 0 ? wanted : hidden, root);
  const title = `This seems to need the secret file ${names}. Run it once more with that`;
  if (output.failed && wanted.length > 0 && (await context.chat?.offerSecretFiles(line, title, call))) {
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
