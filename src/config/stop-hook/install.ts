// Puts Belay's hooks into an agent's settings file, and takes them out again.
import { existsSync, lstatSync, readdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';
import { UsageError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import { withMember, withoutMember, withText } from '../json-edits.ts';
import type { Places } from '../places.ts';
import { rewrite } from '../save-config.ts';
import { readText } from '../text-file.ts';
import type { Agent, Moment } from './agents.ts';
import { hooksIn, isOwnCommand, parseSettings, readSettings } from './installed.ts';

/** A first install or a long suite takes minutes. The other moments only need a snapshot. */
const SECONDS: Record<Moment, number> = { start: 120, stop: 1800, reload: 60 };

/** What an install found, which the file alone cannot tell afterwards. Without it, whatever is left empty is removed. */
interface Found {
  hadFolder?: boolean;
  hadVersion?: boolean;
  hadHooks?: boolean;
  /** The text of a file that held no JSON value. */
  blank?: string | undefined;
  /** The text of each empty object or list that got a member, by its path. */
  empty: Record<string, string>;
}

const foundFile = ({ state }: Places, path: string): string =>
  join(state, 'hooks', `${hashOf(path).slice(0, 16)}.json`);

const nodeAt = (text: string, path: readonly string[]): Node | undefined => {
  const root = parseTree(text, [], { allowTrailingComma: true });
  return root && findNodeAtLocation(root, [...path]);
};

const textOf = (text: string, { offset, length }: Node): string => text.slice(offset, offset + length);
const isEmpty = (text: string, node: Node): boolean => /^[[{]\s*[\]}]$/.test(textOf(text, node));

function entryFor(agent: Agent, moment: Moment, command: string): object {
  const timeout = (SECONDS[moment] * 1000) / agent.timeoutUnit;
  if (agent.name !== 'cursor') return { hooks: [{ type: 'command', command, timeout }] };
  // Cursor's own limit counts over a whole conversation, and Belay counts the blocks in a row.
  return moment === 'stop' ? { command, timeout, loop_limit: null } : { command, timeout };
}

/** Gives whether the file changed. Hooks of Belay's that differ are replaced. */
export async function installHooks(
  places: Places,
  agent: Agent,
  path: string,
  commandFor: (moment: Moment) => string,
): Promise<boolean> {
  const moments = Object.keys(agent.events) as Moment[];
  const present = hooksIn(agent, readSettings(path)).map(({ command }) => command);
  if (isDeepStrictEqual(present, moments.map(commandFor))) return false;
  for (const keys of [['hooks'], ...Object.values(agent.events).map((event) => ['hooks', event])]) {
    const { type } = nodeAt(readText(path) ?? '', keys) ?? {};
    const wanted = keys.length === 1 ? 'object' : 'array';
    if (type && type !== wanted) throw new UsageError(`In ${path}, ${keys.join('.')} must be an ${wanted}.`);
  }
  await uninstallHooks(places, agent, path);

  const found: Found = { hadFolder: existsSync(dirname(path)), empty: {} };
  const hadFile = existsSync(path);
  await edit(path, (before) => {
    let text = before;
    function add(keys: string[], key: string | undefined, value: unknown): void {
      const [container, original] = [nodeAt(text, keys) as Node, nodeAt(before, keys)];
      if (original && isEmpty(before, original)) found.empty[keys.join('.')] = textOf(before, original);
      text = withMember(text, container, key, value);
    }
    if (!nodeAt(text, [])) {
      found.blank = hadFile ? before : undefined;
      text = `${before.replace(/[^\n]$/, '$&\n')}{}\n`;
    }
    found.hadHooks = Boolean(nodeAt(text, ['hooks'])?.children?.length);
    found.hadVersion = nodeAt(text, ['version']) !== undefined;
    if (agent.name === 'cursor' && !found.hadVersion) add([], 'version', 1);
    if (!nodeAt(text, ['hooks'])) add([], 'hooks', {});
    for (const moment of moments) {
      const event = agent.events[moment] as string;
      if (!nodeAt(text, ['hooks', event])) add(['hooks'], event, []);
      add(['hooks', event], undefined, entryFor(agent, moment, commandFor(moment)));
    }
    return text;
  });
  await rewrite(foundFile(places, path), 0o600, () => JSON.stringify(found));
  return true;
}

/** Gives whether there was anything to remove. */
export async function uninstallHooks(places: Places, agent: Agent, path: string): Promise<boolean> {
  if (hooksIn(agent, readSettings(path)).length === 0) return false;
  const found: Found = JSON.parse(readText(foundFile(places, path)) ?? '{"empty": {}}');
  let isUnneeded = false;
  await edit(path, (before) => {
    let text = before;
    /** Puts a container that is left empty back as it was, or else removes it. */
    function tidy(keys: string[]): void {
      const [node, original] = [nodeAt(text, keys), found.empty[keys.join('.')]];
      if (!node || !isEmpty(text, node)) return;
      if (original) text = withText(text, node, original);
      else if (node.parent) text = withoutMember(text, node.parent);
      else if (found.blank !== undefined) text = found.blank;
      else isUnneeded = text.trim() === textOf(text, node);
    }
    for (const event of Object.values(agent.events)) {
      const own = (): Node | undefined => ownMemberOf(nodeAt(text, ['hooks', event]));
      if (!own()) continue;
      for (let member = own(); member; member = own()) text = withoutMember(text, member);
      tidy(['hooks', event]);
    }
    tidy(['hooks']);
    const version = agent.name === 'cursor' && !found.hadVersion && nodeAt(text, ['version'])?.parent;
    // Cursor needs it for any hook that has been added since.
    if (version && (found.hadHooks || !nodeAt(text, ['hooks'])?.children?.length)) text = withoutMember(text, version);
    tidy([]);
    return text;
  });
  if (isUnneeded && !lstatSync(path).isSymbolicLink()) {
    rmSync(path);
    if (!found.hadFolder && readdirSync(dirname(path)).length === 0) rmdirSync(dirname(path));
  }
  rmSync(foundFile(places, path), { force: true });
  return true;
}

/** A hook of Belay's in an event's list, or its whole group where it is alone there. */
function ownMemberOf(list: Node | undefined): Node | undefined {
  const isOwn = (node: Node): boolean => isOwnCommand(findNodeAtLocation(node, ['command'])?.value);
  for (const item of list?.children ?? []) {
    const hooks = findNodeAtLocation(item, ['hooks'])?.children ?? [item];
    const own = hooks.find(isOwn);
    if (own) return hooks.length === 1 ? item : own;
  }
  return undefined;
}

/** The file keeps its BOM, and is never left in a state that does not parse. */
function edit(path: string, change: (text: string) => string): Promise<void> {
  return rewrite(path, undefined, (before) => {
    const text = change(before);
    parseSettings(text, path);
    return existsSync(path) && readFileSync(path, 'utf8').startsWith('\uFEFF') ? `\uFEFF${text}` : text;
  });
}
