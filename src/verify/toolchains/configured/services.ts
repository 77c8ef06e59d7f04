import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { VerifySettings } from '../../../config/verify-settings.ts';
import type { Mount } from '../../../core/sandbox.ts';
import { quote } from '../../site.ts';
import serve from './services.sh?raw';

/** Shell text that starts each throwaway service with an empty folder of its own, under `folder`. */
export function startServices({ services = [] }: VerifySettings, folder: string): { script: string; mounts: Mount[] } {
  if (services.length === 0) return { script: '', mounts: [] };
  const starts = services.map(({ command, ready }, number) => {
    const own = join(folder, String(number));
    mkdirSync(own, { recursive: true, mode: 0o700 });
    return `serve ${[own, command, ready].map(quote).join(' ')}\n`;
  });
  return { script: serve + starts.join(''), mounts: [{ path: folder, writable: true }] };
}
