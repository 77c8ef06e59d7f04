import { expect, it } from 'vitest';
import { withImages } from '../../src/core/attachments.ts';
import { bodyEncoder } from '../../src/models/history.ts';

function recording() {
  const seen = [];
  const encode = bodyEncoder((messages) => messages.map(({ text }) => seen.push(text) && { text }));
  const send = (messages) =>
    JSON.parse(encode({ fields: {}, messages }).body.join('')).messages.map(({ text }) => text);
  return { seen, send };
}

it('encodes each message of a growing conversation once, with images too', async () => {
  const { seen, send } = recording();
  const blobs = { getBlob: async () => Buffer.from('pixels') };
  const messages = [];
  for (const text of ['a', 'b', 'c']) {
    messages.push({
      role: 'user',
      text,
      ...(text !== 'b' && { attachments: [{ blob: text, mediaType: 'image/png' }] }),
    });
    expect(send(await withImages(messages, blobs))).toEqual(messages.map((each) => each.text));
  }
  expect(seen).toEqual(['a', 'b', 'c']);
});

it('encodes afresh a conversation that was cut back or changed', () => {
  const { send } = recording();
  const [a, b, c] = ['a', 'b', 'c'].map((text) => ({ role: 'user', text }));
  expect([[a, b], [a], [a, c], [a, b, c], []].map(send)).toEqual([['a', 'b'], ['a'], ['a', 'c'], ['a', 'b', 'c'], []]);
});
