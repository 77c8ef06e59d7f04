// Changes the user's config and `.env` as text, so that all else in them stays as it was typed.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import {
  applyEdits,
  createScanner,
  type Edit,
  type FormattingOptions,
  modify,
  type Node,
  parseTree,
} from 'jsonc-parser';
import * as z from 'zod';
import { codeOf, UsageError } from '../core/errors.ts';
import { parseDotEnv } from './dot-env.ts';
import { fold, parseJsonc } from './jsonc.ts';
import { readText } from './text-file.ts';

/** A save takes milliseconds, so an older lock was left by a process that died. */
const STALE_LOCK_MS = 10_000;

/** Sets top-level keys. `undefined` removes one. A file that does not parse is reported and left alone. */
export const saveConfig = (path: string, changes: Record<string, unknown>): Promise<void> =>
  changeConfig(path, () => changes);

const commands = z.array(z.string()).default([]);
const commandLists = z.looseObject({ safeCommands: commands, deniedCommands: commands });

export type CommandList = 'safeCommands' | 'deniedCommands';

/** Changes a list of commands as the file has it at this moment, so that no other process's addition is lost. */
export const saveCommands = (path: string, key: CommandList, revise: (list: string[]) => string[]): Promise<void> =>
  changeConfig(path, (text) => {
    const list = [...new Set(revise(parseJsonc(text, path, commandLists)[key]))];
    return { [key]: list.length > 0 ? list : undefined };
  });

const webHosts = z.looseObject({ web: z.looseObject({ allowedHosts: commands }).optional() });

/** Adds a host to `web.allowedHosts`. */
export const saveAllowedHost = (path: string, host: string): Promise<void> =>
  rewrite(path, undefined, (before) => {
    if (parseJsonc(before, path, webHosts).web?.allowedHosts.includes(host)) return before;
    const text = parseTree(before) ? before : `${before.replace(/[^\n]$/, '$&\n')}{}\n`;
    const web = propertyOf(parseTree(text), 'web');
    const list = propertyOf(web?.children?.[1], 'allowedHosts');
    const keys = [web?.children?.[0]?.value ?? 'web', list?.children?.[0]?.value ?? 'allowedHosts', -1];
    return applyEdits(text, modify(text, keys, host, { formattingOptions: formattingOf(text) }));
  });

const propertyOf = (object: Node | undefined, key: string): Node | undefined =>
  object?.children?.find(({ children }) => fold(children?.[0]?.value) === fold(key));

const formattingOf = (text: string): FormattingOptions => ({ insertSpaces: !/^\t/m.test(text), tabSize: 2 });

/** Like `saveConfig`, with changes that depend on the file's text at this moment. */
export const changeConfig = (path: string, changesTo: (text: string) => Record<string, unknown>): Promise<void> =>
  rewrite(path, undefined, (before) => {
    parseJsonc(before, path, z.looseObject({}));
    const changes = changesTo(before);
    let text = parseTree(before) ? before : `${before.replace(/[^\n]$/, '$&\n')}{}\n`;
    // Each goes to the top, where it comes between no line and its comment.
    for (const [key, value] of Object.entries(changes).reverse()) text = applyEdits(text, editsFor(text, key, value));
    return text;
  });

function editsFor(text: string, key: string, value: unknown): Edit[] {
  const root = parseTree(text);
  const property = propertyOf(root, key);
  if (value === undefined) return property ? removal(text, property, root?.children?.at(-2)) : [];
  return modify(text, [property?.children?.[0]?.value ?? key], value, {
    formattingOptions: formattingOf(text),
    getInsertionIndex: () => 0,
  });
}

/** A property and one comma. The library's own removal takes the comments around them too. */
function removal(text: string, property: Node, lastButOne: Node | undefined): Edit[] {
  const commaAfter = (node: Node | undefined): Edit | undefined => {
    const scanner = createScanner(text, true);
    scanner.setPosition(node ? node.offset + node.length : text.length);
    scanner.scan();
    const offset = scanner.getTokenOffset();
    return text[offset] === ',' ? { offset, length: 1, content: '' } : undefined;
  };
  const comma = commaAfter(property) ?? commaAfter(lastButOne);
  const lineStart = text.lastIndexOf('\n', property.offset);
  const isAlone =
    /^\n[ \t]*$/.test(text.slice(lineStart, property.offset)) &&
    /^,?\r?\n/.test(text.slice(property.offset + property.length));
  const offset = isAlone ? lineStart - Number(text[lineStart - 1] === '\r') : property.offset;
  return [{ offset, length: property.offset + property.length - offset, content: '' }, ...(comma ? [comma] : [])];
}

/** Sets a variable in a `.env` file that only its owner can read. `undefined` removes it. */
export const saveSecret = (path: string, name: string, value: string | undefined): Promise<void> =>
  rewrite(path, 0o600, (before) => {
    const assigned = (line: string): string | undefined => /^\s*(?:export\s+)?(\w+)\s*=/.exec(line)?.[1];
    const kept = before.split(/(?<=\n)/).filter((line) => assigned(line) !== name);
    const quote = ["'", '"', '`'].find((mark) => !value?.includes(mark)) ?? '';
    const line = value === undefined ? '' : `${name}=${quote}${value}${quote}\n`;
    const text = kept.join('').replace(/[^\n]$/, '$&\n') + line;

    const { [name]: _, ...others } = parseDotEnv(before);
    if (isDeepStrictEqual(parseDotEnv(text), value === undefined ? others : { ...others, [name]: value })) return text;
    throw new UsageError(`Cannot change ${name} in ${path} so that the file reads back right. Edit it by hand.`);
  });

/** Reads, changes and replaces a file under a lock. A reader sees the old text or the new, and a link stays a link. */
export async function rewrite(
  given: string,
  mode: number | undefined,
  change: (text: string) => string,
): Promise<void> {
  mkdirSync(dirname(given), { recursive: true });
  const path = existsSync(given) ? realpathSync(given) : given;
  const [lock, draft] = [`${path}.lock`, `${path}.${randomUUID()}.tmp`];
  while (!takeLock(lock)) await sleep(5 + Math.random() * 20);
  try {
    const text = change(readText(path) ?? '');
    writeFileSync(draft, text, { mode: mode ?? statSync(path, { throwIfNoEntry: false })?.mode, flush: true });
    renameSync(draft, path);
  } finally {
    for (const leftover of [draft, lock]) rmSync(leftover, { force: true });
  }
}

function takeLock(lock: string): boolean {
  try {
    writeFileSync(lock, '', { flag: 'wx' });
    return true;
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
    const taken = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
    if (taken !== undefined && Math.abs(Date.now() - taken) > STALE_LOCK_MS) rmSync(lock, { force: true });
    return false;
  }
}
