import * as z from 'zod';
import { readable } from './reach.ts';
import { globTest, search } from './ripgrep.ts';
import { tool } from './tool.ts';

const MOST_FILES = 500;

export const glob = tool({
  description: 'Find files by glob, such as src/**/*.ts.',
  parameters: z.object({ pattern: z.string().min(1) }),
  async execute({ pattern }, context, { signal }) {
    const matches = await globTest(pattern, context.root);
    const show = (path: string): string | undefined => (matches(path) ? path : undefined);
    const place = readable('.', context);
    return search({ flags: ['--files'], place, limit: MOST_FILES, show, covers: matches }, context, signal);
  },
});
