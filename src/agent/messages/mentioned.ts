// Attaches the files that a message names as `@path`. They are read as the model would read them, under the same rules.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { mentionsIn } from '../../config/mentions.ts';
import type { Heard } from '../../core/backend.ts';
import type { ToolResult } from '../../core/tool-result.ts';
import { isWithin, realPathOf } from '../../sandbox/paths.ts';
import { isFolder } from '../../tools/search.ts';
import { openToolbox } from '../../tools/toolbox.ts';
import { newInstructions } from '../notes.ts';
import type { MessageContext } from './context.ts';

const MOST_FILES = 20;
const LINES = /(?::|#L?)(\d+)(?:-L?(\d+))?$/;

interface Mention {
  /** As it was typed. */
  name: string;
  path: string;
  offset?: number;
  limit?: number;
}

export async function mentionedFiles(chat: MessageContext, message: string): Promise<Heard> {
  const { live, context } = chat;
  const found = mentionsIn(message).flatMap((readings) =>
    readings.flatMap((each) => mentionOf(each, context.root)).slice(0, 1),
  );
  const mentions = [...new Map(found.map((mention) => [mention.name, mention])).values()];
  // All of them together take no more than two results of a tool would.
  const outputLimit = Math.floor(context.outputLimit / Math.max(Math.min(mentions.length, MOST_FILES) / 2, 1));
  const toolbox = openToolbox(['read', 'ls'], { ...context, outputLimit });
  const results: ToolResult[] = [];

  for (const [at, { name, ...args }] of mentions.entries()) {
    const call = { id: '', name: isFolder(args.path) ? 'ls' : 'read', arguments: JSON.stringify(args) };
    const prepared = await toolbox.prepare(call);
    const objection =
      (at >= MOST_FILES && `A message may have ${MOST_FILES} files.`) ||
      (!isWithin(context.root, realPathOf(args.path)) && 'It lies outside this folder: use /add or /image.') ||
      (prepared.question && 'It is a secret file.');
    const result: ToolResult = objection ? { failed: true, text: objection } : await prepared.execute(live.run.signal);
    if (result.failed) {
      await live.run.journal.append({ type: 'notice', text: `@${name} is not attached. ${result.text}` });
    } else results.push({ ...result, text: `Attached, ${name}:\n${result.text.trimEnd()}` });
  }
  const seen = results.flatMap((result) => result.seen ?? []);
  const instructions = await newInstructions(
    seen.map(({ path }) => path),
    chat,
  );
  const text = [...results.map((result) => result.text), instructions].filter(Boolean).join('\n\n');
  return { text, attachments: results.flatMap((result) => result.attachments ?? []), seen };
}

/** Most words after an `@` are people and packages, so one that names nothing is passed over in silence. */
function mentionOf(name: string, root: string): Mention[] {
  const pathOf = (typed: string): string => resolve(root, typed.replace(/^~(?=\/)/, homedir()));
  if (!/[\p{L}\p{N}]/u.test(name)) return [];
  if (existsSync(pathOf(name))) return [{ name, path: pathOf(name) }];
  const [, first, last] = LINES.exec(name) ?? [];
  const path = pathOf(name.replace(LINES, ''));
  if (first === undefined || !existsSync(path)) return [];
  // One line number points at a place, and the file around it is wanted too.
  if (last === undefined) return [{ name, path }];
  return [{ name, path, offset: Number(first), limit: Math.max(Number(last) - Number(first) + 1, 1) }];
}
