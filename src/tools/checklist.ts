import * as z from 'zod';
import { tool } from './tool.ts';

/** The list lives in the call itself, where every screen reads it. Its words are few, since each request carries them. */
export const checklist = tool({
  description: 'Show your plan for long work, as lines: [x] done, [>] now, [ ] next.',
  parameters: z.object({ items: z.string().trim().min(1).max(10_000) }),
  execute: ({ items }) => ({
    text: /\[[ >]?\]/.test(items) ? 'Shown. Send the whole list again whenever an item is done.' : 'Shown.',
  }),
});
