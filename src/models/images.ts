// One image that a provider refuses would fail every later request, so such an image is left out and the others are sent.
import type { Image, Message } from '../core/messages.ts';
import type { ModelRequest } from '../core/model.ts';
import type { Attempt } from './adapter.ts';
import { Fault } from './faults.ts';

/** What one request may hold. Sizes are in characters of base64, and sides in pixels. */
export interface ImageLimits {
  each?: number;
  total?: number;
  side?: number;
  count?: number;
  /** Above this count, no image may have a side longer than this. */
  many?: [count: number, side: number];
}

const TOO_LARGE = /image.{0,80}(exceed|too (large|big)|megapixel)|(exceed|too (large|big)).{0,80}image/is;
const TOO_MANY = /too many images|(at most|up to|maximum of) \d+ image/i;
const UNREADABLE = /(could not|unable to|failed to) (process|decode|load) .{0,20}image|not (represent )?a valid image/i;
const NO_ROOM = 'the request has no room for it beside the later images';

const imagesOf = (message: Message): Image[] => (message.role !== 'assistant' && message.images) || [];

export const hasImages = (message: Message): boolean => imagesOf(message).length > 0;

/** The messages without each image that `reasonFor` gives a reason for. The model is told that reason. */
export const withoutImages = (
  messages: readonly Message[],
  reasonFor: (image: Image) => string | undefined = () => 'this model cannot see images',
): Message[] =>
  messages.map((message) => {
    const reasons = new Set(imagesOf(message).flatMap((image) => reasonFor(image) ?? []));
    if (reasons.size === 0) return message;
    const notes = [...reasons].map((reason) => `\n(An image is left out: ${reason}.)`).join('');
    return { ...message, images: imagesOf(message).filter((image) => !reasonFor(image)), text: message.text + notes };
  });

/** Keeps a request's images within the limits that are known, and within those that the server's refusals show. */
export function fittingImages(attempt: Attempt, limits: ImageLimits = {}): Attempt {
  const refused = new WeakMap<Image, string>();
  const told = new WeakSet<Image>();

  async function tell(reasons: Map<Image, string>, { onNotice }: ModelRequest): Promise<void> {
    const news = [...reasons].filter(([image]) => !told.has(image));
    for (const [image] of news) told.add(image);
    for (const reason of new Set(news.map(([, why]) => why))) await onNotice(`An image is left out: ${reason}.`);
  }

  return async (request) => {
    if (!request.messages.some(hasImages)) return attempt(request);
    for (;;) {
      const reasons = await misfits(request.messages.flatMap(imagesOf), limits, refused);
      await tell(reasons, request);
      const messages = withoutImages(request.messages, (image) => reasons.get(image));
      try {
        return await attempt({ ...request, messages });
      } catch (error) {
        const culprit = error instanceof Fault ? culpritOf(error, messages) : undefined;
        if (!culprit) throw error;
        refused.set(...culprit);
      }
    }
  };
}

/** Why each image that must be left out is. The latest have the first claim on the room. */
async function misfits(
  images: Image[],
  { each = Infinity, total = Infinity, side = Infinity, count = Infinity, many }: ImageLimits,
  refused: WeakMap<Image, string>,
): Promise<Map<Image, string>> {
  const reasons = new Map<Image, string>();
  const largest = Math.min(each, total);
  let kept = { count: 0, size: 0, side: 0 };
  for (const image of images.toReversed()) {
    const own = { size: image.data.length, side: Number.isFinite(side) ? await longerSideOf(image) : 0 };
    const next = { count: kept.count + 1, size: kept.size + own.size, side: Math.max(kept.side, own.side) };
    const isCrowded = next.count > count || next.size > total || (many && next.count > many[0] && next.side > many[1]);
    const reason =
      refused.get(image) ||
      (own.size > largest &&
        `this model takes files of up to ${+((largest * 0.75) / 1e6).toFixed(1)} MB, so scale it down`) ||
      (own.side > side && `this model takes up to ${side} pixels a side, so scale it down`) ||
      (isCrowded && NO_ROOM);
    if (reason) reasons.set(image, reason);
    else kept = next;
  }
  return reasons;
}

const sides = new WeakMap<Image, number>();

async function longerSideOf(image: Image): Promise<number> {
  if (!sides.has(image)) {
    const { getImageDimensions } = await import('@earendil-works/pi-tui/dist/terminal-image.js');
    const { widthPx = 0, heightPx = 0 } = getImageDimensions(image.data, image.mediaType) ?? {};
    sides.set(image, Math.max(widthPx, heightPx));
  }
  return sides.get(image) ?? 0;
}

/** Whether a refusal is about some of the images, and not about the model's being able to see. */
export const blamesAnImage = ({ message }: Fault): boolean =>
  [TOO_LARGE, TOO_MANY, UNREADABLE].some((wording) => wording.test(message));

/** The image that a refusal is likeliest to be about, and the reason to give for leaving it out. */
function culpritOf({ status, message }: Fault, messages: Message[]): [Image, string] | undefined {
  const images = messages.flatMap(imagesOf);
  const [oldest, latest] = [images[0], images.at(-1)];
  if (!oldest || !latest || status === 429) return undefined;
  if (TOO_MANY.test(message)) return [oldest, NO_ROOM];
  if (UNREADABLE.test(message)) return [latest, 'the server could not read it'];
  const largest = images.reduce((most, image) => (image.data.length > most.data.length ? image : most));
  // A 413 that speaks of tokens, or that is mostly the text's doing, calls for a compaction instead.
  const text = messages.reduce((size, each) => size + each.text.length, 0);
  const isBulk = status === 413 && !/token/i.test(message) && largest.data.length > text;
  return isBulk || TOO_LARGE.test(message) ? [largest, 'the server found it too large, so scale it down'] : undefined;
}
