// Reads one of TinyHarness's session files.
import { readFileSync, statSync } from 'node:fs';
import * as z from 'zod';
import { UsageError } from '../../core/errors.ts';

const MOST_MIB = 256;

const metaLine = z.object({
  type: z.literal('meta'),
  id: z.string().min(1),
  working_dir: z.string().min(1),
  updated_at: z.number().catch(0),
  provider: z.string().nullish(),
  model: z.string().nullish(),
  name: z.string().nullish(),
});

const call = z.object({
  id: z.string().nullish(),
  function: z.object({ name: z.string(), arguments: z.unknown().optional() }),
});

const messageLine = z.object({
  type: z.literal('message'),
  role: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['system', 'user', 'assistant', 'tool'])),
  content: z.string().nullish(),
  tool_calls: z.array(call).nullish(),
  tool_call_id: z.string().nullish(),
  images: z.array(z.object({ path: z.string().optional(), mime_type: z.string(), base64_data: z.string() })).nullish(),
});

export type SessionMessage = z.infer<typeof messageLine>;

export interface Session {
  meta: z.infer<typeof metaLine>;
  messages: SessionMessage[];
  /** How many lines were neither, as after a crash. */
  damaged: number;
}

export function readSession(path: string): Session {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MOST_MIB * 2 ** 20) {
    throw new UsageError(`${path} is not a regular file of at most ${MOST_MIB} MiB.`);
  }
  const lines = new TextDecoder()
    .decode(readFileSync(path))
    .split(/[\r\n]+/)
    .filter((line) => line.trim());
  const anyLine = z.discriminatedUnion('type', [metaLine, messageLine]);
  const records = lines.flatMap((line) => {
    try {
      return [anyLine.parse(JSON.parse(line))];
    } catch {
      return [];
    }
  });
  const meta = records.find((record) => record.type === 'meta');
  if (!meta) throw new UsageError(`${path} is not a TinyHarness session: it has no "meta" line.`);
  return {
    meta,
    messages: records.filter((record) => record.type === 'message'),
    damaged: lines.length - records.length,
  };
}
