// The one circuit that every shell here shares: a model, its instructions and its tools.
import { openHarness, tool } from 'belay-harness';
import * as z from 'zod';

const currentTime = tool({
  name: 'current_time',
  description: 'The date and time now.',
  parameters: z.object({ timeZone: z.string().optional().describe('Such as Europe/Oslo') }),
  effect: 'read',
  execute: ({ timeZone }) => new Date().toLocaleString('en-GB', { timeZone, dateStyle: 'full', timeStyle: 'long' }),
});

/** @type {import('belay-harness').Role} */
export const assistant = {
  name: 'assistant',
  instructions: 'You are a helpful assistant. Use your tools for what you cannot know. Be brief.',
  // Belay's own go by name: 'ls', 'read', 'grep', 'glob', 'write', 'edit', 'run'.
  tools: [currentTime],
};

// Without these variables, the model is the one that `belay setup` chose.
export const harness = await openHarness({
  model: process.env.MODEL,
  url: process.env.MODEL_URL,
  maxRounds: 10,
});
