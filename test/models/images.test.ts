import { createCipheriv } from 'node:crypto';
import { PhotonImage } from '@silvia-odwyer/photon-node';
import { expect, it } from 'vitest';
import { ask, inTurn, modelAt, scripted, user } from './harness.ts';

const imageOf = (mediaType, ...parts) => ({ mediaType, data: Buffer.concat(parts).toString('base64') });
const decoded = ({ data }) => PhotonImage.new_from_byteslice(Buffer.from(data, 'base64'));
const sizeOf = (image) => `${image.mediaType} ${decoded(image).get_width()}×${decoded(image).get_height()}`;
const filled = (width, height, pixel) => new PhotonImage(Buffer.alloc(4 * width * height, pixel, 'hex'), width, height);

/** A red PNG, padded to a larger file. */
const png = (width, height = 8, padding = 0) =>
  imageOf('image/png', filled(width, height, 'ff0000ff').get_bytes(), Buffer.alloc(padding));

/** As much of a PNG as tells its size, which cannot be decoded. */
function header(side, bytes = 30) {
  const content = Buffer.alloc(bytes);
  content.write('\x89PNG\r\n\x1a\n\0\0\0\rIHDR', 'latin1');
  content.writeUInt32BE(side, 16);
  content.writeUInt32BE(side, 20);
  return imageOf('image/png', content);
}

const showing = (images) => images.map((image) => ({ ...user('See'), images: [image] }));
const many = (count, value) => Array.from({ length: count }, () => structuredClone(value));

/** Shows images to a server that first gives these refusals. `sent` has what it then got in each image's place. */
async function show(backend, images, refusals = []) {
  let request = null;
  const server = await scripted((each) => {
    request = each;
    return refusals.shift() ?? { text: 'ok' };
  });
  const model = await modelAt(backend, server, { model: /anthropic|bedrock/.test(backend) ? 'claude-opus-5-5' : 'm' });
  const messages = showing(images);
  const { notices } = await ask(model, { messages });
  expect((await ask(model, { messages })).notices).toEqual([]);
  expect(server.requests.at(-1).raw).toBe(server.requests.at(-2).raw);
  return { sent: request.messages.map((message) => message.images?.[0]), told: JSON.stringify(request), notices };
}

it.each([
  ['too wide', 'anthropic', [png(8001), png(8000)], '2000×2'],
  ['too large a file', 'bedrock', [png(9, 8, 3_800_000), png(9)], '9×8'],
  ['too wide for one of many', 'anthropic', [png(2001), ...many(20, png(9))], '2000×8'],
  ['without room beside a later one', 'groq', many(2, png(9, 8, 1_400_000)), '9×8'],
])('scales an image that is %s for %s, and tells the user and the model once', async (_, backend, images, size) => {
  const { sent, told, notices } = await show(backend, images);
  expect([sizeOf(sent[0]), ...sent.slice(1)]).toEqual([`image/png ${size}`, ...images.slice(1)]);
  expect([...decoded(sent[0]).get_raw_pixels().subarray(0, 4)]).toEqual([255, 0, 0, 255]);
  expect(notices).toEqual([expect.stringContaining(`is sent as a copy of ${size} pixels`)]);
  expect(told).toContain(notices[0]);
});

it('makes a JPEG of a picture that is too large as a PNG, with white where it was transparent', async () => {
  const noise = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(4 * 850 * 850));
  const image = imageOf('image/png', new PhotonImage(noise.fill(0, 0, 4 * 850 * 16), 850, 850).get_bytes());
  const [copy] = (await show('groq', [image])).sent;
  expect(sizeOf(copy)).toBe('image/jpeg 850×850');
  expect([...decoded(copy).get_raw_pixels().subarray(0, 3)]).toEqual([255, 255, 255]);
});

it('keeps which way up a photograph is', async () => {
  const turned = Buffer.from('ffe100224578696600004d4d002a00000008000101120003000000010006000000000000', 'hex');
  const jpeg = filled(8001, 8, 'ff0000ff').get_bytes_jpeg(50);
  const [copy] = (await show('anthropic', [imageOf('image/jpeg', jpeg.subarray(0, 2), turned, jpeg.subarray(2))])).sent;
  expect(sizeOf(copy)).toBe('image/jpeg 2000×2');
  expect(Buffer.from(copy.data, 'base64').includes(turned)).toBe(true);
});

it('converts a WebP that llama.cpp cannot read, and leaves it out if the copy is refused too', async () => {
  const webp = imageOf('image/webp', filled(9, 8, 'ff0000ff').get_bytes_webp());
  const refusal = { status: 500, text: 'Failed to load image or audio file' };
  expect(sizeOf((await show('openai-compat', [webp], [refusal])).sent[0])).toBe('image/png 9×8');
  expect((await show('openai-compat', [webp], [refusal, refusal])).sent).toEqual([undefined]);
});

it.each([
  ['anthropic', [header(8000), header(8001)], [true, false], '8000 pixels a side'],
  ['anthropic', [header(60_000), header(9)], [false, true], '8000 pixels a side'],
  ['bedrock', [header(9, 3_800_000), header(9)], [false, true], 'up to 3.8 MB'],
  ['groq', many(6, png(9)), [false, ...many(5, true)], 'no room'],
])('leaves out what %s would refuse and scaling cannot mend: %#', async (backend, images, kept, reason) => {
  const { sent, told, notices } = await show(backend, images);
  expect([sent.map(Boolean), notices]).toEqual([kept, [expect.stringContaining(reason)]]);
  expect(told).toContain(reason);
});

it.each([
  [400, 'messages.1.content.1.image.source.base64: image exceeds 5 MB maximum', [true, false, true]],
  [413, 'Request Entity Too Large', [true, false, true]],
  [400, 'Could not process image', [true, true, false]],
  [400, 'Too many images provided', [false, true, true]],
  [500, 'this model only supports one image while more than one image requested', [false, true, true]],
  [400, 'At most 0 image(s) may be provided in one prompt.', [false, false, false]],
  [400, 'messages[1].content must be a string', [false, false, false]],
])('loses only the images that %i "%s" is about', async (status, text, kept) => {
  const { sent } = await show('openai-compat', [header(9), header(9, 900), header(9)], [{ status, text }]);
  expect(sent.map(Boolean)).toEqual(kept);
});

it('blames no image for a 413 that counts tokens', async () => {
  const server = await inTurn({ status: 413, text: 'Request too large on tokens per minute' });
  const request = { messages: showing([header(9, 900)]) };
  await expect(ask(modelAt('groq', server), request)).rejects.toMatchObject({ kind: 'overflow' });
  expect(server.requests).toHaveLength(1);
});
