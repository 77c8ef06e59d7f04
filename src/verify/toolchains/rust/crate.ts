import { posix } from 'node:path';
import { type Item, itemsOf, tokensOf } from './syntax.ts';

const MAX_DEPTH = 64;

/** An item with its place in a crate. */
export interface Placed extends Item {
  file: string;
  /** As `a::b::`, and empty at the root. */
  module: string;
  isTestOnly: boolean;
  /** The type of which it is a method. */
  owner?: string;
}

export interface Crate {
  items: Placed[];
  /** The file of each module. */
  modules: Map<string, string>;
  /** The name of every item, with its methods if it is a trait. */
  defined: Map<string, string[]>;
}

type Place = Omit<Placed, keyof Item> & {
  /** Where the files of its submodules lie. */
  folder: string;
  /** What a `#[path]` is relative to. */
  anchor: string;
};

export const isTest = ({ kind, attributes }: Item): boolean =>
  kind === 'fn' && attributes.some((attribute) => /^(\w+ : : )*(test|rstest|test_case|quickcheck)\b/.test(attribute));

const isForTests = (item: Item): boolean =>
  isTest(item) ||
  item.attributes.some((attribute) => /^cfg \((?: all \(.*)?(?<!not \() test [,)]/.test(attribute)) ||
  (item.kind === 'macro_rules' && (item.body ?? []).join('').includes('test]'));

/** Follows `mod` from a crate's root file, and keeps what may be test code. `texts` are the Rust files, by path. */
export function crateAt(root: string, texts: ReadonlyMap<string, string>): Crate {
  const crate: Crate = { items: [], modules: new Map(), defined: new Map() };
  const seen = new Set<string>();

  function visitFile(file: string, folder: string, within: Pick<Place, 'module' | 'isTestOnly'>, depth: number): void {
    crate.modules.set(within.module, file);
    if (seen.has(file)) return;
    seen.add(file);
    visit(tokensOf(texts.get(file) ?? ''), { ...within, file, folder, anchor: posix.dirname(file) }, depth);
  }

  function visitModule({ name, attributes, body }: Item, outer: Place, depth: number): void {
    const path = attributes.map((attribute) => /^path = "(.*)"$/.exec(attribute)?.[1]).find(Boolean);
    const folder = path ? posix.join(outer.anchor, path) : posix.join(outer.folder, name.replace('r#', ''));
    const place = { ...outer, module: `${outer.module}${name}::`, folder, anchor: folder };
    if (body) {
      crate.modules.set(place.module, place.file);
      visit(body, place, depth);
      return;
    }
    const file = (path ? [folder] : [`${folder}.rs`, `${folder}/mod.rs`]).find((each) => texts.has(each));
    if (file) visitFile(file, path ? posix.dirname(file) : folder, place, depth);
  }

  function define({ kind, name, body = [] }: Item): void {
    const methods = kind === 'trait' ? itemsOf(body).map((method) => method.name) : [];
    crate.defined.set(name, [...(crate.defined.get(name) ?? []), ...methods]);
  }

  function visit(tokens: readonly string[], outer: Place, depth: number): void {
    for (const item of depth < MAX_DEPTH ? itemsOf(tokens) : []) {
      const place = { ...outer, isTestOnly: outer.isTestOnly || isForTests(item) };
      const isInherent = item.kind === 'impl' && !item.head.includes('for');
      if (!outer.owner && !['use', 'impl', 'other'].includes(item.kind)) define(item);
      if (item.kind === 'mod') visitModule(item, place, depth + 1);
      else if (isInherent) visit(item.body ?? [], { ...place, owner: typeOf(item) }, depth + 1);
      else if (place.isTestOnly || item.kind === 'other') crate.items.push({ ...item, ...place });
      // Macros such as cfg_if! and proptest! hold ordinary items.
      if (item.kind === 'other' && item.body) visit(item.body, place, depth + 1);
    }
  }

  visitFile(root, posix.dirname(root), { module: '', isTestOnly: false }, 0);
  return crate;
}

/** The type that an `impl` is for: its last name outside angle brackets. */
export function typeOf({ head }: Item): string {
  let [depth, name] = [0, ''];
  for (const [at, token] of head.entries()) {
    if (token === 'where') break;
    if (token === '<') depth++;
    else if (token === '>' && head[at - 1] !== '-') depth--;
    else if (depth === 0 && /^\w/.test(token)) name = token;
  }
  return name;
}
