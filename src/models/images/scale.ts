import { once } from 'node:events';
import { createRequire } from 'node:module';
import type { Image } from '../../core/messages.ts';
import source from './scale-worker.cjs?raw';

/** A scaled copy is within every known limit on one image. Models shrink a larger image to about this size themselves. */
const COPY = { side: 2000, bytes: 1_500_000 };
/** Decoding takes 4 bytes for each pixel, several times over, and a small file can claim any number of them. */
const MOST_PIXELS = 100_000_000;

interface Dimensions {
  width: number;
  height: number;
}

const dimensions = new WeakMap<Image, Dimensions>();
const copies = new WeakMap<Image, Image | undefined>();

/** Both are 0 if the file's header cannot be read. */
export async function dimensionsOf(image: Image): Promise<Dimensions> {
  const known = dimensions.get(image);
  if (known) return known;
  const { getImageDimensions } = await import('@earendil-works/pi-tui/dist/terminal-image.js');
  const { widthPx: width = 0, heightPx: height = 0 } = getImageDimensions(image.data, image.mediaType) ?? {};
  dimensions.set(image, { width, height });
  return { width, height };
}

/** A small PNG or JPEG of an image, or nothing if the image cannot be decoded. The same image always gives the same bytes. */
export async function scaledCopyOf(image: Image, signal: AbortSignal): Promise<Image | undefined> {
  if (!copies.has(image)) {
    const { width, height } = await dimensionsOf(image);
    copies.set(image, width > 0 && width * height <= MOST_PIXELS ? await scale(image, signal) : undefined);
  }
  return copies.get(image);
}

/** A large image takes seconds, and WebAssembly gives its memory back only when its thread ends. */
async function scale({ data }: Image, signal: AbortSignal): Promise<Image | undefined> {
  const { Worker } = await import('node:worker_threads');
  const library = createRequire(import.meta.url).resolve('@silvia-odwyer/photon-node');
  const worker = new Worker(source, { eval: true, execArgv: [], workerData: { library, data, ...COPY } });
  try {
    return (await once(worker, 'message', { signal }))[0];
  } catch {
    signal.throwIfAborted();
    return undefined;
  } finally {
    await worker.terminate();
  }
}
