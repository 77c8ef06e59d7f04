import * as z from 'zod';
import { MODES } from '../config/choices.ts';
import { chatOf, tool } from './tool.ts';

export const switchMode = tool({
  description: 'Ask the user to switch mode. Only agent can edit and run.',
  parameters: z.object({ mode: z.enum(MODES) }),
  async execute({ mode }, context, { call }) {
    const chat = chatOf(context);
    if (mode === chat.mode()) return { text: `The mode is ${mode} already. Go on.` };
    const asked = { kind: 'mode', title: `Switch to ${mode} mode`, detail: '', choices: ['approve', 'deny'] };
    const { choice, text = '' } = await chat.ask({ ...asked, takesText: ['deny'] }, call);
    if (choice === 'deny') return { failed: true, text: `The user keeps this mode. ${text}`.trim() };
    await chat.switchMode(mode);
    return { text: `The mode is now ${mode}. Go on.` };
  },
});
