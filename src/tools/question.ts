import * as z from 'zod';
import { chatOf, tool } from './tool.ts';

/** The choice that comes with the person's own words. */
export const OTHER = 'other';

export const question = tool({
  description: 'Ask the user what only they can decide. answers are options.',
  parameters: z.object({ question: z.string().trim().min(1), answers: z.array(z.string()).max(20).optional() }),
  async execute({ question: title, answers = [] }, context, { call }) {
    const options = answers.map((answer) => context.redact(answer.trim()));
    const choices = [...new Set(options.filter((option) => option && option.toLowerCase() !== OTHER)), OTHER];
    const { choice, text } = await chatOf(context).ask(
      { kind: 'question', title, detail: '', choices, takesText: choices },
      call,
    );
    return { text: `The user answered: ${choice === OTHER ? (text ?? '') : `${choice} ${text ?? ''}`}`.trim() };
  },
});
