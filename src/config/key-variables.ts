import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Places } from './places.ts';
import { readText } from './text-file.ts';
import { isTrusted } from './trust.ts';

const NAMING = /"api[-_]?key[-_]?env"\s*:\s*"\s*(\w+)\s*"/gi;

/**
 * The variables that the user's config, or a trusted one in or above a folder, names as `apiKeyEnv`. Found in the
 * text, so that a config with a mistake in it, whose error may quote anything, still has its secrets kept.
 */
export function keyVariables(places: Places, folder: string): string[] {
  const namesIn = (path: string, needsTrust: boolean): string[] => {
    try {
      const text = existsSync(path) ? readText(path) : undefined;
      if (!text || (needsTrust && !isTrusted(places, { path, text }))) return [];
      return [...text.matchAll(NAMING)].map(([, name = '']) => name);
    } catch {
      return []; // Whatever needs that config will say why it cannot be read.
    }
  };
  const above = (at: string): string[] => [
    ...namesIn(join(at, '.belay', 'config.json'), true),
    ...(dirname(at) === at ? [] : above(dirname(at))),
  ];
  return [...namesIn(places.configFile, false), ...above(folder)];
}
