import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/sdk/types.js';
import { ToolError } from '../../core/errors.ts';
import type { Attachment } from '../../core/messages.ts';
import type { Blobs } from '../../core/store.ts';
import { storeImage } from '../images.ts';
import type { Output } from '../tool.ts';

const MOST_IMAGES = 10;

/** A server's result as the model gets it: its text, with its images attached. */
export async function outputOf(result: CallToolResult, blobs: Blobs): Promise<Output> {
  const { content = [], structuredContent, isError = false } = result;
  const attachments: Attachment[] = [];

  async function attached(base64: string): Promise<string> {
    if (attachments.length === MOST_IMAGES) return `[An image is not shown: one result may have ${MOST_IMAGES}.]`;
    const name = `image ${attachments.length + 1}`;
    try {
      attachments.push(await storeImage(name, Buffer.from(base64, 'base64'), blobs));
      return `[${name} is attached]`;
    } catch (error) {
      if (error instanceof ToolError) return `[An image is not shown: ${error.message}]`;
      throw error;
    }
  }

  async function textOf(block: ContentBlock): Promise<string> {
    switch (block.type) {
      case 'text':
        return block.text;
      case 'image':
        return attached(block.data);
      case 'resource': {
        const { resource } = block;
        if ('text' in resource) return resource.text;
        const isImage = resource.mimeType?.startsWith('image/');
        return isImage ? attached(resource.blob) : `[binary resource ${resource.uri}, not shown]`;
      }
      case 'resource_link':
        return `[resource ${block.name}: ${block.uri}]`;
      case 'audio':
        return `[${block.mimeType}, not shown]`;
    }
  }

  const lines: string[] = [];
  for (const block of content) lines.push(await textOf(block));
  const text = lines.join('\n') || (structuredContent ? JSON.stringify(structuredContent) : 'No output.');
  return { text, failed: isError, ...(attachments.length > 0 && { attachments }) };
}
