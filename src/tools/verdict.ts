import * as z from 'zod';
import { tool } from './tool.ts';

const finding = z.object({
  severity: z.enum(['critical', 'high', 'medium', 'low', 'info']),
  title: z.string(),
  detail: z.string().default(''),
  path: z.string().optional(),
  line: z.int().optional(),
});

const parameters = z.object({ approved: z.boolean(), summary: z.string(), findings: z.array(finding).default([]) });

export type Finding = z.output<typeof finding>;
export type ReviewVerdict = z.output<typeof parameters>;

export const verdict = tool({
  description: 'End the review with your verdict.',
  parameters,
  execute: (result) => ({ text: 'Noted.', conclusion: { kind: 'answered', text: result.summary, result } }),
});
