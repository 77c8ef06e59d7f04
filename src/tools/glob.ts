import { relative, resolve } from 'node:path';
import * as z from 'zod';
import { readable } from './reach.ts';
import { globTest, isFolder, search } from './search.ts';
import { type ToolContext, tool } from './tool.ts';

const MOST_FILES = 500;

export const glob = tool({
  description: 'Find files by glob.',
  parameters: z.object({ pattern: z.string().min(1) }),
  async execute({ pattern }, context, { signal }) {
    const covers = await globTest(pattern, context.root);
    const show = (path: string): string | undefined => (covers(path) ? path : undefined);
    const [flags, place] = [['--files'], readable('.', context)];
    const output = await search({ flags, namesOnly: flags, place, limit: MOST_FILES, show, covers }, context, signal);
    if (output.count > 0) return output;
    return { ...output, note: [await adviceFor(pattern, context), output.note].filter(Boolean).join(' ') };
  },
});

/** Why a pattern may have found nothing, judged by its part before the first wildcard. */
async function adviceFor(pattern: string, context: ToolContext): Promise<string> {
  if (/(^|\/)\.git\//.test(pattern)) return '.git is not searched. Use ls.';
  const fixed = pattern.replace(/(^|\/)[^/]*[*?{].*$/s, '');
  const path = resolve(context.root, fixed);
  const name = relative(context.root, path);
  if (fixed === '' || name.startsWith('..')) return '';
  if (isFolder(path)) return fixed === pattern ? `${name} is a folder. Its files are ${name}/**.` : '';
  const nearest = (await import('./nearest.ts')).nearestNames(name, context);
  return nearest && `${nearest}.`;
}
