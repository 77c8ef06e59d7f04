import type { ToolResult } from '../core/tool-result.ts';
import type { Output, ToolContext } from './tool.ts';

export const MIB = 1024 * 1024;

/** The most that is kept of one result. */
export const KEPT_BYTES = 16 * MIB;

/** A secret that was cut in two cannot be recognised, so this much on each side of a gap is dropped as well. */
const SEAM_BYTES = 8192;

/** Room for the lines that say what was left out. */
const NOTICE_BYTES = 256;

/** What the model gets of an output: redacted, and within the limit, with the rest in a blob. */
export async function resultOf(output: Output, context: ToolContext): Promise<ToolResult> {
  const { redact, blobs, outputLimit } = context;
  const { overflow, note, failed = false, conclusion, attachments, summarise, seen = [] } = output;
  const finish = (body: string): ToolResult => ({
    text: note ? `${body}${body === '' || body.endsWith('\n') ? '' : '\n'}[${note}]` : body,
    failed,
    ...(conclusion && { conclusion }),
    ...(attachments && { attachments }),
    ...(summarise && { summarise }),
    ...(context.versionsSeen && seen.length > 0 && { seen }),
  });

  const text = redact(output.text);
  const room = outputLimit - Buffer.byteLength(note ? `\n[${note}]` : '');
  if (!overflow && Buffer.byteLength(text) <= room) return finish(text);

  let kept: Buffer = Buffer.from(text);
  let size = kept.length;
  if (overflow) {
    const tail = Buffer.from(redact(overflow.tail));
    size += overflow.dropped + tail.length;
    const [before, after] = [headOf(kept, kept.length - SEAM_BYTES), tailOf(tail, tail.length - SEAM_BYTES)];
    const gap = `\n[... ${size - before.length - after.length} bytes not kept ...]\n`;
    kept = Buffer.concat([before, Buffer.from(gap), after]);
  }

  const half = Math.floor(Math.min(room - NOTICE_BYTES, kept.length) / 2);
  const [head, tail] = [headOf(kept, half), tailOf(kept, half)];
  const blob = await blobs.putBlob(headOf(kept, KEPT_BYTES));
  const extent = size > KEPT_BYTES || overflow ? `Up to ${KEPT_BYTES / MIB} MiB` : 'All';
  const notice = `${size - head.length - tail.length} bytes left out. ${extent} is saved: read path "blob:${blob}"`;
  return { ...finish(`${head}\n[... ${notice} ...]\n${tail}`), blob };
}

const isInsideCharacter = (bytes: Buffer, index: number): boolean => ((bytes[index] ?? 0) & 0xc0) === 0x80;

function headOf(bytes: Buffer, length: number): Buffer {
  let end = Math.max(length, 0);
  while (end > 0 && isInsideCharacter(bytes, end)) end--;
  return bytes.subarray(0, end);
}

function tailOf(bytes: Buffer, length: number): Buffer {
  let start = Math.max(bytes.length - length, 0);
  while (isInsideCharacter(bytes, start)) start++;
  return bytes.subarray(start);
}
