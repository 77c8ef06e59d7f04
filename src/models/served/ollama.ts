import { argumentsOf } from '../../core/nesting.ts';
import { halves, model, type Wire } from './wire.ts';

const line = (message: object): object => ({
  model,
  message: { role: 'assistant', content: '', ...message },
  done: false,
});

export const ollama: Wire = {
  contentType: 'application/x-ndjson',
  frame: (event) => `${JSON.stringify(event)}\n`,
  content: (text, calls) => [
    ...halves(text).map((content) => line({ content })),
    ...calls.map((call) =>
      line({ tool_calls: [{ id: call.id, function: { name: call.name, arguments: argumentsOf(call) } }] }),
    ),
  ],
  secondHalf: 0,
  ending: (reason, usage) => [
    {
      ...line({}),
      done: true,
      done_reason: reason === 'length' ? reason : 'stop',
      prompt_eval_count: usage.inputTokens,
      eval_count: usage.outputTokens,
    },
  ],
  error: (message) => ({ error: message }),
};
