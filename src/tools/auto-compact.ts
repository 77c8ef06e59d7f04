import * as z from 'zod';
import { tool } from './tool.ts';

export const autoCompact = tool({
  description: 'Summarise the conversation to free room.',
  parameters: z.object({ focus: z.string().optional() }),
  execute: ({ focus = '' }) => ({ text: 'Any older messages are now summarised. Go on.', summarise: { focus } }),
});
