import * as z from 'zod';
import { attach, typedPath } from './images.ts';
import { chatOf, tool } from './tool.ts';

export const screenshot = tool({
  description: 'Ask the user for a screenshot.',
  parameters: z.object({ description: z.string() }),
  async execute({ description: detail }, context, { call }) {
    const choices = ['attach', 'deny'];
    const asked = { kind: 'screenshot', title: 'Attach a screenshot', detail, choices, takesText: choices };
    const { choice, text = '' } = await chatOf(context).ask(asked, call);
    if (choice === 'deny') return { failed: true, text: `The user gave no screenshot. ${text}`.trim() };
    return { text: 'It is attached.', attachments: [await attach(typedPath(text, context.root), context.blobs)] };
  },
});
