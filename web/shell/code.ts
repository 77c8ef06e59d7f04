import { useRef } from 'react';
import { api, useQuery } from '../api.ts';

/** A code that lets one browser in. The server gives another once this one is used or old. `null` asks for none. */
export function useCode(purpose: string | null): string | undefined {
  const shown = useRef<string>(undefined);
  const ask = () => api.phone.code.$post({ json: { shown: shown.current } });
  shown.current = useQuery(purpose ? ['code', purpose] : null, ask, { poll: true }).data?.code;
  return shown.current;
}
