import { useSyncExternalStore } from 'react';

const listeners = new Set<() => void>();

const tellListeners = (): void => listeners.forEach((listener) => void listener());

// The browser tells a tab only of what other tabs have stored.
addEventListener('storage', tellListeners);

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function useStored(storage: Storage, key: string, initial: string): [string, (value: string | undefined) => void] {
  const value = useSyncExternalStore(subscribe, () => storage.getItem(key));
  function set(next: string | undefined): void {
    if (next === undefined) storage.removeItem(key);
    else storage.setItem(key, next);
    tellListeners();
  }
  return [value ?? initial, set];
}

/** Text that this tab keeps through page changes and reloads. Setting `undefined` forgets it. */
export const useDraft = (key: string, initial = ''): ReturnType<typeof useStored> =>
  useStored(sessionStorage, key, initial);

/** A choice that this browser keeps. */
export const usePreference = (key: string, initial: string): ReturnType<typeof useStored> =>
  useStored(localStorage, key, initial);
