// One image that a provider refuses would fail every later request. So it is scaled down, or else left out.
import type { Image, Message } from '../../core/messages.ts';
import type { ModelRequest } from '../../core/model.ts';
import type { Attempt } from '../adapter.ts';
import { Fault, isMalformedCall } from '../faults.ts';
import { dimensionsOf, scaledCopyOf } from './scale.ts';

/** What one request may hold. Sizes are in characters of base64, and sides in pixels. */
export interface ImageLimits {
  each?: number;
  total?: number;
  side?: number;
  count?: number;
  /** Above this count, no image may have a side longer than this. */
  many?: [count: number, side: number];
}

/** What is sent in an image's place, if anything, and how the user and the model are told of that. */
interface Change {
  copy?: Image;
  note: string;
}

const TOO_LARGE = /image.{0,80}(exceed|too (large|big)|megapixel)|(exceed|too (large|big)).{0,80}image/is;
/** vLLM says "at most 0" of a model that is served without vision. */
const TOO_MANY = /too many images|(at most|up to|maximum of|only supports) ([1-9]\d*|one) image/i;
const UNREADABLE =
  /(could not|unable to|failed to|cannot) (process|decode|load|identify) .{0,20}image|not (represent )?a valid image/i;
const NO_ROOM = 'the request has no room for it beside the later images';

const imagesOf = (message: Message): Image[] => (message.role !== 'assistant' && message.images) || [];

export const hasImages = (message: Message): boolean => imagesOf(message).length > 0;

const leftOut = (reason: string): Change => ({ note: `An image is left out: ${reason}.` });

const withChanges = (messages: readonly Message[], changeOf: (image: Image) => Change | undefined): Message[] =>
  messages.map((message) => {
    const notes = new Set(imagesOf(message).flatMap((image) => changeOf(image)?.note ?? []));
    if (notes.size === 0) return message;
    const images = imagesOf(message).flatMap((image) => (changeOf(image) ?? { copy: image }).copy ?? []);
    return { ...message, images, text: message.text + [...notes].map((note) => `\n(${note})`).join('') };
  });

export const withoutImages = (messages: readonly Message[]): Message[] =>
  withChanges(messages, () => leftOut('this model cannot see images'));

/** Keeps a request's images within the limits that are known, and within those that the server's refusals show. */
export function fittingImages(attempt: Attempt, limits: ImageLimits = {}): Attempt {
  /** The images and copies that the server has refused, each with the reason. */
  const refused = new WeakMap<Image, string>();
  const told = new WeakMap<Image, string>();

  async function tell(changes: Map<Image, Change>, { onNotice }: ModelRequest): Promise<void> {
    const news = [...changes].filter(([image, { note }]) => told.get(image) !== note);
    for (const [image, { note }] of news) told.set(image, note);
    for (const note of new Set(news.map(([, change]) => change.note))) await onNotice(note);
  }

  return async (request) => {
    if (!request.messages.some(hasImages)) return attempt(request);
    for (;;) {
      const changes = await changesToFit(request.messages.flatMap(imagesOf), limits, refused, request.signal);
      await tell(changes, request);
      const messages = withChanges(request.messages, (image) => changes.get(image));
      try {
        return await attempt({ ...request, messages });
      } catch (error) {
        const culprit = error instanceof Fault && !isMalformedCall(error) ? culpritOf(error, messages) : undefined;
        if (!culprit) throw error;
        refused.set(...culprit);
      }
    }
  };
}

/** The change for each image that cannot be sent as it is. The latest have the first claim on the room. */
async function changesToFit(
  images: Image[],
  { each = Infinity, total = Infinity, side = Infinity, count = Infinity, many }: ImageLimits,
  refused: WeakMap<Image, string>,
  signal: AbortSignal,
): Promise<Map<Image, Change>> {
  const changes = new Map<Image, Change>();
  const longest = many && images.length > many[0] ? many[1] : side;
  const largest = Math.min(each, total);
  const room = { count, size: total };

  async function objectionTo(image: Image): Promise<string | undefined> {
    if (refused.has(image)) return refused.get(image);
    if (image.data.length > largest) return `this model takes files of up to ${+(largest * 0.75e-6).toFixed(1)} MB`;
    if (Number.isFinite(longest) && Math.max(...Object.values(await dimensionsOf(image))) > longest) {
      return `this model takes up to ${longest} pixels a side`;
    }
    return image.data.length > room.size ? NO_ROOM : undefined;
  }

  async function changeFor(image: Image): Promise<Change | undefined> {
    if (room.count === 0) return leftOut(NO_ROOM);
    const reason = await objectionTo(image);
    if (!reason) return undefined;
    // A smaller file does not help where the server counts the images.
    const copy = refused.get(image) === NO_ROOM ? undefined : await scaledCopyOf(image, signal);
    const remaining = copy ? await objectionTo(copy) : reason;
    // The images before one that finds no room are not worth the time that scaling takes.
    if (remaining === NO_ROOM) room.count = 0;
    if (!copy || remaining) return leftOut(remaining ?? reason);
    return { copy, note: `An image of ${await sizeOf(image)} is sent as a copy of ${await sizeOf(copy)}.` };
  }

  for (const image of images.toReversed()) {
    const change = await changeFor(image);
    if (change) changes.set(image, change);
    const sent = change ? change.copy : image;
    if (sent) Object.assign(room, { count: room.count - 1, size: room.size - sent.data.length });
  }
  return changes;
}

async function sizeOf(image: Image): Promise<string> {
  const { width, height } = await dimensionsOf(image);
  return `${width}×${height} pixels`;
}

/** Whether a refusal is about some of the images, and not about the model's being able to see. */
export const blamesAnImage = ({ message }: Fault): boolean =>
  [TOO_LARGE, TOO_MANY, UNREADABLE].some((wording) => wording.test(message));

/** The image that a refusal is likeliest to be about, and the reason to give. */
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
  return isBulk || TOO_LARGE.test(message) ? [largest, 'the server found it too large'] : undefined;
}
