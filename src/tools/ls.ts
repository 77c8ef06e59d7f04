import { type Dirent, readdirSync } from 'node:fs';
import * as z from 'zod';
import { inFolder } from '../sandbox/exact.ts';
import { readable } from './reach.ts';
import { tool } from './tool.ts';

export const ls = tool({
  description: 'List a folder.',
  parameters: z.object({ path: z.string().optional() }),
  execute({ path = '.' }, context) {
    const entries = inFolder(readable(path, context).path, (folder) => readdirSync(folder, { withFileTypes: true }));
    return entries.length > 0 ? { text: entries.map(label).sort().join('\n') } : { text: '', note: 'Empty folder.' };
  },
});

const label = (entry: Dirent): string => (entry.isDirectory() ? `${entry.name}/` : entry.name);
