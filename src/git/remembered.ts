// An object never changes, so what git said of one can be used again. That saves most of the git processes of a receipt.

/** Keeps the values that were used last for each owner, such as an open git directory, and drops them with it. */
export interface Remembered<Value> {
  get(owner: object, key: string): Value | undefined;
  set(owner: object, key: string, value: Value): void;
  last(owner: object): [key: string, value: Value] | undefined;
}

export function remembered<Value>(most: number): Remembered<Value> {
  const byOwner = new WeakMap<object, Map<string, Value>>();
  function set(owner: object, key: string, value: Value): void {
    const values = byOwner.get(owner) ?? new Map<string, Value>();
    byOwner.set(owner, values);
    // A map keeps its keys in the order of their insertion, so the first is the one that was used longest ago.
    values.delete(key);
    values.set(key, value);
    if (values.size > most) values.delete(values.keys().next().value as string);
  }
  function get(owner: object, key: string): Value | undefined {
    const value = byOwner.get(owner)?.get(key);
    if (value !== undefined) set(owner, key, value);
    return value;
  }
  return { get, set, last: (owner) => [...(byOwner.get(owner) ?? [])].at(-1) };
}

/** Only a whole id always names the same object. */
export const isObjectId = (name: string): boolean => /^([\da-f]{40}|[\da-f]{64})$/.test(name);
