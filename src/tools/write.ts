import { existsSync } from 'node:fs';
import * as z from 'zod';
import { ToolError } from '../core/errors.ts';
import { readExactly } from '../sandbox/exact.ts';
import { refuseAbridgement } from './abridgement.ts';
import { withoutCopiedNumbers } from './line-numbers.ts';
import { KEPT_BYTES } from './output.ts';
import { type Place, sizeOfFile, writable } from './reach.ts';
import { discardDraft, save } from './save.ts';
import { hasChanged, sighting, versionAt } from './seen.ts';
import { type ToolContext, tool } from './tool.ts';

export const write = tool({
  description: 'Create or overwrite a file.',
  parameters: z.object({ path: z.string(), content: z.string() }),
  file: 'changes',
  effect({ path, content: given }, context) {
    const content = withoutCopiedNumbers(path, given);
    const place = target(path, context);
    const { name } = place;
    const version = versionAt(place.path);
    // Nobody is asked to approve a write that would be refused.
    if (hasChanged(place, context)) throw changedMeanwhile(place);
    if (version && context.hasSeenOnlyPart?.(name)) {
      throw new ToolError(
        `You have read only part of ${name}, so it was not written. Use edit, or read all of it first.`,
      );
    }
    if (version && sizeOfFile(place) <= KEPT_BYTES) {
      refuseAbridgement(content, () => String(readExactly(place.path)), 'Write the whole file, or use edit.');
    }
    return {
      kind: 'change',
      title: `Write ${name}`,
      detail: `${name}\n${content}`,
      after: () => content,
      confirm() {
        if (versionAt(target(path, context).path) !== version) throw changedMeanwhile(place);
      },
    };
  },
  execute({ path, content: given }, context) {
    const content = withoutCopiedNumbers(path, given);
    const place = target(path, context);
    const [bytes, replaced] = [Buffer.from(content), versionAt(place.path)];
    save(place.path, bytes);
    const how = content === given ? '' : ', without the line numbers';
    return { text: `Wrote ${bytes.length} bytes to ${place.name}${how}.`, seen: sighting(place, replaced) };
  },
  tidy: ({ path }, context) => discardDraft(writable(path, context).path),
});

const changedMeanwhile = ({ name }: Place): ToolError =>
  new ToolError(
    `${name} has changed since you last saw it, and was not written. Read it again, and keep those changes.`,
  );

function target(path: string, context: ToolContext): Place {
  if (path.endsWith('/')) throw new ToolError(`${path} names a folder. Give the path of a file.`);
  const place = writable(path, context);
  if (existsSync(place.path)) sizeOfFile(place);
  return place;
}
