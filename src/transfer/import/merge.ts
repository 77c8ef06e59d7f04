// Adds to the user's files what they lack. What they have stays, and so does every comment.
import { isDeepStrictEqual } from 'node:util';
import { parseTree, stripComments } from 'jsonc-parser';
import * as z from 'zod';
import { type Config, parseConfig } from '../../config/config.ts';
import { parseCustomTools } from '../../config/custom-tools.ts';
import { fold, parseJsonc } from '../../config/jsonc.ts';
import { saveConfig, saveSecret } from '../../config/save-config.ts';
import { readText } from '../../config/text-file.ts';
import type { ProjectFile } from '../../config/trust.ts';
import { UsageError } from '../../core/errors.ts';
import { findBackend } from '../../models/backends.ts';
import { Fields, type Group, isMap, NO_EQUIVALENT } from './conversion.ts';

/** Names of what was carried over now, of what was there already, and of what was not, with the reason. */
export interface Merged {
  carried: string[];
  present: string[];
  left: string[];
}

/** Sorts a group into the outcome, and tells whether to save it. */
function admits(group: Group, own: Group, outcome: Merged, prefix = ''): boolean {
  const names = Object.keys(group).filter((key) => group[key] !== undefined);
  if (names.length === 0) return false;
  const label = names.map((name) => prefix + name).join(', ');
  const isSame = (key: string): boolean => isDeepStrictEqual(own[key], group[key]);
  const yours = Object.keys(group).filter((key) => own[key] !== undefined && !isSame(key));
  const isNew = !names.every(isSame);
  if (!isNew) outcome.present.push(label);
  else if (yours.length === 0) outcome.carried.push(label);
  else outcome.left.push(`${label}: you have set ${yours.map((key) => prefix + key).join(', ')} yourself`);
  return isNew && yours.length === 0;
}

export async function mergeSettings(path: string, groups: Group[], outcome: Merged): Promise<void> {
  const before = parseConfig(readText(path) ?? '', path);
  for (const group of groups.flatMap((each) => checked(each, outcome))) {
    const text = readText(path) ?? '';
    const config = parseConfig(text, path);
    const objection = objectionTo(group, { text, config, before });
    const { key, entry } = placeOf(group);
    if (objection) outcome.left.push(`${labelOf(group)}: ${objection}`);
    else if (entry === undefined) {
      if (admits(group, config, outcome)) await saveConfig(path, group);
    } else if (admits(group[key] as Group, { [entry]: entryOf(config, key, entry) }, outcome, `${key}.`)) {
      await saveConfig(path, { [key]: { ...written(text, path, key), ...(group[key] as Group) } });
    }
  }
}

/** A group sets keys at the top, or else one entry of a map such as `backends`. */
function placeOf(group: Group): { key: string; entry: string | undefined; value: unknown } {
  const [key = '', value] = Object.entries(group)[0] ?? [];
  const [entry, inner] = (isMap(value) && Object.entries(value)[0]) || [];
  return { key, entry, value: inner ?? value };
}

function labelOf(group: Group): string {
  const { key, entry } = placeOf(group);
  return entry === undefined ? key : `${key}.${entry}`;
}

const entryOf = (config: Group, key: string, entry: string): unknown => new Fields(config[key]).take(entry);

/** The user's config as it is now, and as it was before this file's first group. */
interface Target {
  text: string;
  config: Config;
  before: Config;
}

/** Why a group would do harm, though it replaces no value. */
function objectionTo(group: Group, { text, config, before }: Target): string | undefined {
  const { key, entry, value } = placeOf(group);
  const backend = key === 'router' && isMap(value) ? value.backend : group.backend;
  if (typeof backend === 'string' && !findBackend(backend) && !entryOf(config, 'backends', backend)) {
    return `there is no backend ${backend}`;
  }
  if (entry === undefined || entryOf(config, key, entry) !== undefined) return undefined;
  const chosen = JSON.stringify([before.backend, before.model, before.router]).toLowerCase();
  const isInUse = [`"${entry}"`, `"${entry}/`].some((use) => chosen.includes(use.toLowerCase()));
  if (key === 'backends' && isInUse) return 'it would change what that name means in your config';
  return hasComments(text, key)
    ? `your "${key}" has comments, so add it by hand: ${JSON.stringify(group[key])}`
    : undefined;
}

/** The group as the config's schema spells it, if that takes it. */
function checked(group: Group, outcome: Merged): Group[] {
  try {
    return [{ ...group, ...parseConfig(JSON.stringify(group), '') }];
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const label = labelOf(group);
    const problems = error.message.split(/\n +/).slice(1).join('; ').replace(`${label}: `, '');
    outcome.left.push(`${label}: ${problems.startsWith('top level') ? NO_EQUIVALENT : problems}`);
    return [];
  }
}

/** A key's value with nothing respelled or filled in. */
const written = (text: string, path: string, key: string): object =>
  (new Fields(parseJsonc(text, path, z.looseObject({}))).take(key) as object | undefined) ?? {};

/** Saving replaces a key's whole value, and with it any comment inside. */
export function hasComments(text: string, key: string): boolean {
  const property = parseTree(text)?.children?.find(({ children }) => fold(children?.[0]?.value) === fold(key));
  const source = property ? text.slice(property.offset, property.offset + property.length) : '';
  return stripComments(source) !== source;
}

export async function mergeVariables(
  path: string,
  groups: Group[],
  env: NodeJS.ProcessEnv,
  outcome: Merged,
): Promise<void> {
  const own = Object.fromEntries(Object.entries(env).filter(([, value]) => value));
  for (const group of groups) {
    const texts = Object.fromEntries(Object.entries(group).map(([name, value]) => [name, value?.toString()]));
    if (!admits(texts, own, outcome)) continue;
    for (const [name, value] of Object.entries(texts)) if (value) await saveSecret(path, name, value);
  }
}

export async function mergeCustomTools(path: string, theirs: ProjectFile, outcome: Merged): Promise<void> {
  for (const tool of new Map(parseCustomTools(theirs).map((each) => [each.name, each])).values()) {
    const text = readText(path) ?? '';
    const mine = parseCustomTools({ path, text }).find(({ name }) => name === tool.name);
    if (!mine && hasComments(text, 'custom_tools')) {
      outcome.left.push(`${tool.name}: the list in ${path} has comments, so add it by hand`);
    } else if (admits({ [tool.name]: tool }, { [tool.name]: mine }, outcome)) {
      await saveConfig(path, { custom_tools: [...Object.values(written(text, path, 'custom_tools')), tool] });
    }
  }
}
