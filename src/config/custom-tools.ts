import * as z from 'zod';
import { parseJsonc } from './jsonc.ts';
import type { ProjectFile } from './trust.ts';

const text = z.string().trim().min(1);

const customTool = z.object({
  name: text,
  description: z.string(),
  category: z.enum(['readonly', 'destructive']),
  parameters: z
    .looseObject({
      type: z.enum(['object']).default('object'),
      properties: z.record(z.string(), z.union([z.looseObject({}), z.boolean()])).default({}),
      required: z.array(z.string()).optional(),
    })
    .default({ type: 'object', properties: {} }),
  command: text,
  timeout_secs: z.number().positive().max(3600).nullish(),
  cwd: text.nullish(),
});

const customToolsFile = z.object({ custom_tools: z.array(customTool).default([]) });

export type CustomTool = z.infer<typeof customTool>;

export const parseCustomTools = ({ path, text }: ProjectFile): CustomTool[] =>
  parseJsonc(text, path, customToolsFile).custom_tools;
