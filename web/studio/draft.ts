// The spec that is being edited. It may be invalid, and this browser keeps it.
import { useMemo } from 'react';
import { specSchema } from '../../src/views/spec.ts';
import type { Spec } from '../../src/views/types.ts';
import { usePreference } from '../stored.ts';

export interface Draft {
  spec: Spec;
  /** What is wrong, by paths such as `tools.0.name`. */
  problems: Map<string, string>;
  get(path: string): unknown;
  set(path: string, value: unknown): void;
}

const valueAt = (root: unknown, keys: string[]): unknown =>
  keys.reduce((inner, key) => (inner as Record<string, unknown>)[key], root);

export function useSpecDraft(initial: Spec): [Draft, (spec: Spec) => void] {
  const [saved, save] = usePreference('spec', JSON.stringify(initial));
  const { spec, problems } = useMemo(() => {
    const spec: Spec = JSON.parse(saved);
    const issues = specSchema.safeParse(spec, { jitless: true }).error?.issues ?? [];
    return { spec, problems: new Map(issues.toReversed().map(({ path, message }) => [path.join('.'), message])) };
  }, [saved]);
  const replace = (next: Spec): void => save(JSON.stringify(next));

  function set(path: string, value: unknown): void {
    const [next, keys] = [structuredClone(spec), path.split('.')];
    Object.assign(valueAt(next, keys.slice(0, -1)) as object, { [keys.at(-1) as string]: value });
    replace(next);
  }
  return [{ spec, problems, set, get: (path) => valueAt(spec, path.split('.')) }, replace];
}
