import * as z from 'zod';
import { ToolError } from '../core/errors.ts';
import { tool } from './tool.ts';

const MOST_TASKS = 32;

/** It has no effect of its own: each subagent's calls are judged and journaled, so after a crash it simply goes on. */
export const delegate = tool({
  description: 'Give independent tasks to parallel subagents. Each sees only its task.',
  parameters: z.object({ tasks: z.array(z.string().trim().min(1)).min(1).max(MOST_TASKS) }),
  execute({ tasks }, context, { call }) {
    if (!context.delegate) throw new ToolError('There are no subagents here. Do the work yourself.');
    return context.delegate(tasks, call);
  },
});
