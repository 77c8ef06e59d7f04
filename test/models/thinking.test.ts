import { expect, it } from 'vitest';
import { splitThinking, thinkingSorter } from '../../src/models/thinking.ts';

it.each([
  '<think>hm</think>hi',
  '\n<think>\nhm\n</think>\n\nhi',
  '<think></think><think>hm</think>hi',
  '<thinking>hm</thinking>\nhi',
  '[THINK]hm[/THINK]hi',
  '<seed:think>hm</seed:think>hi',
  '◁think▷hm◁/think▷hi',
  '<|channel>thought\nhm<channel|>hi',
  '<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>hi',
])('sorts %j, however it is streamed', (text) => {
  expect(splitThinking({ text, thinking: '' })).toEqual({ text: 'hi', thinking: 'hm' });
  for (const size of [1, 2, 5]) {
    const [answer, thinking] = [[], []];
    const sorter = thinkingSorter(answer.push.bind(answer), thinking.push.bind(thinking));
    for (let at = 0; at < text.length; at += size) sorter.write(text.slice(at, at + size));
    sorter.end();
    expect([answer.join(''), thinking.join('').trim()]).toEqual(['hi', 'hm']);
  }
});

it.each([
  ['hm\n</think>\n\nhi', 'hi', 'hm'],
  ['Use `a`.</think>hi', 'hi', 'Use `a`.'],
  ['</think>hi', 'hi', ''],
  ['hm<channel|>hi', 'hi', 'hm'],
  ['<think>hm, and no end', '', 'hm, and no end'],
  ['<think>hm</think>Write </think> there.', 'Write </think> there.', 'hm'],
])('finds the answer in %j, which lacks a mark or has one more', (whole, text, thinking) => {
  expect(splitThinking({ text: whole, thinking: '' })).toEqual({ text, thinking });
});

it.each([
  'Strip the </think> tag.',
  'It ends at `</think>`.',
  'Use <think>this</think> form.',
  '```\nhm\n</think>\n```',
  '{"text":"a</think>"}',
  '  <thin',
  '[TODO] later',
])('leaves the answer %j as it is', (text) => {
  expect(splitThinking({ text, thinking: '' })).toEqual({ text, thinking: '' });
});
