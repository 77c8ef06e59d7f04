// What an editor gives, in Belay's terms.
import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ContentBlock, McpServer } from '@agentclientprotocol/sdk';
import type { McpServerSettings } from '../../config/extension-settings.ts';
import { UsageError } from '../../core/errors.ts';
import { fenced } from '../../core/fence.ts';
import type { Attachment } from '../../core/messages.ts';
import type { Blobs } from '../../core/store.ts';
import { isWithin } from '../../sandbox/paths.ts';
import { storeImage } from '../../tools/images.ts';

export interface Said {
  text: string;
  attachments: Attachment[] | undefined;
}

/** A mention stays in its place in the sentence. What the editor has embedded follows the whole message. */
export async function messageFrom(blocks: ContentBlock[], folder: string, blobs: Blobs): Promise<Said> {
  const [words, embedded, images]: [string[], string[], Attachment[]] = [[], [], []];
  for (const block of blocks) {
    if (block.type === 'text') words.push(block.text);
    else if (block.type === 'resource_link') words.push(nameOf(block.uri, folder));
    else if (block.type === 'image') images.push(await storeImage('image', Buffer.from(block.data, 'base64'), blobs));
    else if (block.type === 'audio') throw new UsageError('Belay takes text, files and images, but no audio.');
    else {
      const name = nameOf(block.resource.uri, folder);
      words.push(name);
      if ('text' in block.resource) embedded.push(`${name}:\n${fenced(block.resource.text)}`);
      else images.push(await storeImage(name, Buffer.from(block.resource.blob, 'base64'), blobs));
    }
  }
  const sentence = words.reduce(
    (before, word) => before + (/\S$/.test(before.slice(-1)) && /^\S/.test(word) ? ' ' : '') + word,
    '',
  );
  const text = [sentence, ...embedded].join('\n\n').trim();
  if (!text && images.length === 0) throw new UsageError('The prompt is empty.');
  return { text, attachments: images.length > 0 ? images : undefined };
}

/** A file of the project as the tools name it, with the lines that were selected. */
function nameOf(uri: string, folder: string): string {
  if (!uri.startsWith('file:///')) return uri;
  const path = fileURLToPath(uri);
  return (isWithin(folder, path) ? relative(folder, path) || '.' : path) + new URL(uri).hash;
}

const byName = (pairs: { name: string; value: string }[]): Record<string, string> =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

export const serversFrom = (servers: McpServer[]): Record<string, McpServerSettings> =>
  Object.fromEntries(
    servers.map((server) => [
      server.name,
      'url' in server
        ? { type: server.type, url: server.url, headers: byName(server.headers) }
        : { command: server.command, args: server.args, env: byName(server.env) },
    ]),
  );
