import * as z from 'zod';
import { MODES } from './choices.ts';

/** The config's keys that concern a chat. */
export const chatSettings = z.lazy(() =>
  z.strictObject({
    mode: z.enum(MODES).optional(),
    autoCompact: z.boolean().optional(),
    showThinking: z.boolean().optional(),
    bell: z.boolean().optional(),
  }),
);
