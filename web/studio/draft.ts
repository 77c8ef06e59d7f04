// The specs that are being edited. They may be invalid, and this browser keeps them.
import { useMemo } from 'react';
import { isUnknown, specSchema, type ToolsOnOffer } from '../../src/views/spec.ts';
import type { Spec } from '../../src/views/types.ts';
import { useDraft, usePreference } from '../stored.ts';

export interface Draft {
  spec: Spec;
  /** What is wrong, by paths such as `tools.0.name`. */
  problems: Map<string, string>;
  /** Whether it fits the format, though this computer may lack some of its tools. */
  isValid: boolean;
  unknownTools: string[];
  /** The names to suggest for a tool. */
  toolNames: string[];
  get(path: string): unknown;
  set(path: string, value: unknown): void;
}

const UNKNOWN_TOOL = 'No built-in, custom or MCP tool has this name';

const valueAt = (root: unknown, keys: string[]): unknown =>
  keys.reduce((inner, key) => (inner as Record<string, unknown>)[key], root);

/** The specs in the studio: the one that this tab shows, and every draft that this browser keeps. */
export interface Shelf {
  draft: Draft;
  /** By id. */
  drafts: Record<string, Spec>;
  /** The id of a draft, or the slug of a starting point. */
  shown: string;
  show(id: string): void;
  /** Keeps a spec as a new draft, and shows it. */
  add(spec: Spec): void;
  forget(id: string): void;
}

/** The first edit of a starting point makes a new draft, so nothing that a person has typed is ever replaced. */
export function useShelf(starters: Spec[], tools: ToolsOnOffer | undefined): Shelf {
  // Belay 0.1 kept one draft, under this key.
  const [earlier] = usePreference('spec', '');
  const [kept, keep] = usePreference('spec drafts', earlier ? `{"earlier":${earlier}}` : '{}');
  const [chosen, show] = useDraft('spec');
  const drafts: Record<string, Spec> = useMemo(() => JSON.parse(kept), [kept]);
  const spec = drafts[chosen] ?? starters.find(({ slug }) => slug === chosen) ?? (starters[0] as Spec);
  const invalid = useMemo(() => {
    const issues = specSchema.safeParse(spec, { jitless: true }).error?.issues ?? [];
    return issues.toReversed().map(({ path, message }) => [path.join('.'), message] as const);
  }, [spec]);
  const unknownTools = spec.tools.filter((tool) => tools && isUnknown(tool, tools));
  const unknown = unknownTools.map((tool) => [`tools.${spec.tools.indexOf(tool)}.name`, UNKNOWN_TOOL] as const);

  function store(id: string, next: Spec): void {
    keep(JSON.stringify({ ...drafts, [id]: next }));
    show(id);
  }
  const add = (next: Spec): void => store(crypto.randomUUID(), next);

  function set(path: string, value: unknown): void {
    const [next, keys] = [structuredClone(spec), path.split('.')];
    Object.assign(valueAt(next, keys.slice(0, -1)) as object, { [keys.at(-1) as string]: value });
    if (drafts[chosen]) store(chosen, next);
    else add(next);
  }
  const draft = {
    spec,
    problems: new Map([...unknown, ...invalid]),
    isValid: invalid.length === 0,
    unknownTools: unknownTools.map(({ name }) => name),
    toolNames: tools?.names ?? [],
    get: (path: string) => valueAt(spec, path.split('.')),
    set,
  };
  const forget = (id: string): void => keep(JSON.stringify({ ...drafts, [id]: undefined }));
  return { draft, drafts, shown: drafts[chosen] ? chosen : spec.slug, show, add, forget };
}
