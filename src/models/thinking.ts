// A server with no reasoning parser leaves the model's thinking in the text, between the marks of its chat template.

/** Only a mark that begins the reply counts. Further on, the model is writing about it. */
const MARKS: readonly [open: string, close: string][] = [
  ['<think>', '</think>'],
  ['<thinking>', '</thinking>'],
  ['<thought>', '</thought>'],
  ['<reasoning>', '</reasoning>'],
  ['[THINK]', '[/THINK]'],
  ['<seed:think>', '</seed:think>'],
  ['◁think▷', '◁/think▷'],
  ['<|START_THINKING|>', '<|END_THINKING|>'],
  ['<|channel>thought', '<channel|>'],
  ['<|channel|>analysis<|message|>', '<|end|>'],
  // These two only announce the answer.
  ['<|start|>assistant<|channel|>final<|message|>', ''],
  ['<|channel|>final<|message|>', ''],
];

/** Some templates write the opening mark into the prompt. A mark after a space or a quote is a word in a sentence. */
const LONE_CLOSE = /(?<![ `'"])(<\/think>|<\/seed:think>|\[\/THINK\]|<channel\|>)/;

type Listener = (text: string) => void;

/** Sorts a stream of text into thinking and answer. It holds back only what may turn out to be a mark. */
export function thinkingSorter(onText: Listener, onThinking?: Listener): { write: Listener; end(): void } {
  let held = '';
  let close = '';
  let state: 'start' | 'thinking' | 'after' | 'answer' = 'start';

  function release(length: number): void {
    if (length > 0) (state === 'thinking' ? onThinking : onText)?.(held.slice(0, length));
    held = held.slice(length);
  }

  function write(text: string): void {
    held += text;
    while (state !== 'answer') {
      if (state === 'thinking') {
        const at = held.indexOf(close);
        release(at < 0 ? Math.max(held.length - close.length + 1, 0) : at);
        if (at < 0) return;
        held = held.slice(close.length);
        state = 'after';
      }
      const start = held.trimStart();
      if (state === 'after') held = start;
      const marks = MARKS.find(([open]) => start.startsWith(open));
      if (!marks && MARKS.some(([open]) => open.startsWith(start))) return;
      if (marks) [held, close] = [start.slice(marks[0].length), marks[1]];
      state = marks ? 'thinking' : 'answer';
    }
    release(held.length);
  }

  return { write, end: () => release(held.length) };
}

/** A whole reply's text without the thinking in it. Thinking that the server had set apart is kept in preference. */
export function splitThinking(reply: { text: string; thinking: string }): { text: string; thinking: string } {
  const found = { text: '', thinking: '' };
  const into = (part: keyof typeof found) => (text: string) => {
    found[part] += text;
  };
  const sorter = thinkingSorter(into('text'), into('thinking'));
  sorter.write(reply.thinking ? reply.text : withOpeningMark(reply.text));
  sorter.end();
  return { text: found.text, thinking: reply.thinking || found.thinking.trim() };
}

function withOpeningMark(text: string): string {
  const match = LONE_CLOSE.exec(text);
  const [open = ''] = MARKS.find(([, close]) => close === match?.[0]) ?? [];
  const before = text.slice(0, match?.index);
  const isInCode = before.split('`').length % 2 === 0;
  const isInCall = before.includes('<tool_call>') || /^\s*\{/.test(before);
  return open && !before.includes(open) && !isInCode && !isInCall ? open + text : text;
}
