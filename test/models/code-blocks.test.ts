import { describe, expect, it } from 'vitest';
import { endpointOf } from '../../src/models/endpoint.ts';
import { functionToRewrite } from '../../src/models/small/focus.ts';
import { blocksIn, place } from '../../src/models/small/placing.ts';
import { parametersOf } from '../../src/models/window.ts';
import { FILES as SHOP, sum, task } from '../shells/cli/shop.ts';
import { contents, repository } from '../support/files.ts';
import { rawServer, sendJson } from './harness.ts';

const TOP = "import { z } from 'z';\n\n/** Sums. */\nexport function sum(a) {\n  return a;\n}\n\n";
const MEAN = 'export function mean(a) {\n  return 1;\n}';
const FIXED = MEAN.replace('1', '2');
const FILES = {
  'src/stats.js': TOP + MEAN,
  'tax.py': '@cache\ndef rate():\n    return 1\n\n\ndef net():\n    """Less\ntax."""\n    pass',
};
const block = (code, language = 'js') => `\`\`\`${language}\n${code}\n\`\`\``;

function changesBy(reply) {
  const files = new Map(Object.entries(FILES));
  for (const each of blocksIn(reply)) place(each, files);
  return Object.fromEntries([...files].filter(([path, text]) => text !== FILES[path]));
}

it.each([
  ['a whole file under its path', `src/stats.js:\n${block(TOP + FIXED)}`, { 'src/stats.js': TOP + FIXED }],
  ['a whole file that drops a definition', `**stats.js**\n\n${block(TOP)}`, { 'src/stats.js': TOP.trimEnd() }],
  ['one definition under a path', `src/stats.js\n${block(FIXED)}`, { 'src/stats.js': TOP + FIXED }],
  ['one definition and an example', `Here:\n${block(`${FIXED}\nmean([]);`)}`, { 'src/stats.js': TOP + FIXED }],
  ['a new definition', `src/stats.js\n${block('const n = 1;')}`, { 'src/stats.js': `${TOP}${MEAN}\n\nconst n = 1;` }],
  [
    'a decorated function',
    block('@cache\ndef rate():\n    return 2', 'py'),
    { 'tax.py': FILES['tax.py'].replace('1', '2') },
  ],
  [
    'a documented function without its comment',
    block('export function sum(a) {\n  return 0;\n}'),
    { 'src/stats.js': TOP.replace('return a', 'return 0') + MEAN },
  ],
  [
    'one without its docstring, with an import and a helper',
    block('import math\ndef half(n):\n  return n / 2\ndef net():\n  return half(math.pi)\nprint(net())', 'py'),
    {
      'tax.py': `import math\n${FILES['tax.py'].replace('    """', '  """').replace('    pass', '  return half(math.pi)')}\n\ndef half(n):\n  return n / 2`,
    },
  ],
  ['a new file', `src/new.js\r\n${block('new')}`, { 'src/new.js': 'new' }],
  ['code that fits no file', block('mean([]);'), {}],
  ['a command', block(FIXED, 'bash'), {}],
  ['a block that never ends', `src/stats.js\n\`\`\`\n${FIXED}`, {}],
])('places %s', (_, reply, expected) => {
  expect(changesBy(reply)).toEqual(expected);
});

it('takes a task through a copy and a repair in code blocks, with no tools and no review', async () => {
  const coding = (body) => ({ text: block(sum(body).trim()) });
  const replies = [coding('a - b'), { text: 'It subtracts.' }, coding('a * b'), coding('a + b')];
  const { run, server } = await task(() => replies.shift(), { config: { codeBlocks: true } });
  expect(await run('--must-pass', 'adds')).toMatchObject({ state: 'done', receipt: { verdict: 'green' } });
  expect(server.requests.map(({ body }) => body.tools?.length)).toEqual([...Array(4)]);
});

it('limits a reply, and uses the blocks that a model closed before it ran on', async () => {
  const endless = { text: `${block(sum('a + b').trim())}\n${'And again. '.repeat(100)}`, fault: 'length' };
  const replies = [endless];
  const { run, server } = await task(() => replies.shift(), { config: { codeBlocks: true } });
  expect(await run('--must-pass', 'adds')).toMatchObject({ state: 'done', receipt: { verdict: 'green' } });
  expect(server.requests.map(({ body }) => body.max_tokens)).toEqual([expect.closeTo(800, -2)]);
});

describe('attempts in code blocks', () => {
  const source = (body) => `/** Adds two numbers. */\nexport function sum(a, b) {\n  return ${body};\n}\n`;
  // The server leaves out the end of the block, at which it was told to stop.
  const coding = (body) => ({ text: `\`\`\`js\n${source(body).replace('two numbers', 'things').trim()}` });
  function answering(...bodies) {
    const root = repository({ ...SHOP, 'sum.js': source('a - b') });
    return task(() => coding(bodies.shift()), { root, config: { codeBlocks: true } });
  }

  it('have a documented function written anew every second time, which a person must then read', async () => {
    const { run, json, server, root } = await answering('a * b', 'a + b');
    const { id, ...waiting } = await run('--attempts', '2');
    expect(waiting).toMatchObject({ state: 'waiting', gate: { kind: 'rewritten' }, receipt: { verdict: 'green' } });
    expect(await json(['approve', id])).toMatchObject({ state: 'done' });
    await json(['approve', id, '--yes']);
    expect(contents(root)['sum.js']).toBe(source('a + b'));

    const [first, second] = server.requests.map(({ body }) => body.messages.at(-1).content);
    expect(first).toMatch(/^What `sum` must do:\nAdds two numbers\..*```js\nexport.*a - b.*adds failed with/s);
    expect(server.requests[0].body.stop).toEqual(['\n```\n\n']);
    expect(second).toContain('export function sum(a, b) {\n```');
  });

  it('are neither asked again after a copy nor repaired', async () => {
    const { run, server } = await answering('a * b', 'a - b');
    const { state, reason } = await run('--attempts', '2', '--must-pass', 'adds');
    expect([state, reason]).toEqual(['escalated', expect.stringMatching(/^The receipt is red/)]);
    expect(server.requests).toHaveLength(2);
  });

  it.each([
    ['a test of it fails', source('a - b'), 'assert.equal(sum(2, 3), 5)', 'sum'],
    ['another test fails', source('a - b'), 'assert.equal(summary(), 5)', undefined],
    ['it has no documentation', sum('a - b'), 'assert.equal(sum(2, 3), 5)', undefined],
    ['it is long', source(`a${'\n    - b'.repeat(30)}`), 'assert.equal(sum(2, 3), 5)', undefined],
  ])('choose what to write anew where %s', (_, code, failure, name) => {
    expect(functionToRewrite(`sum.js\n${block(code)}\n\nFix sum.`, failure)).toBe(name);
  });
});

it.each([
  ['llama-cpp', { data: [{ id: 'other.gguf', meta: { n_params: 17e8 } }] }, 17e8],
  ['ollama', { model_info: { 'general.parameter_count': 17e8 } }, 17e8],
  ['vllm', { data: [{ id: 'tiny' }] }, undefined],
])('asks %s how large its model is', async (backend, answer, size) => {
  const { url } = await rawServer((response) => sendJson(response, 200, answer));
  expect(await parametersOf(endpointOf({ backend, url, key: { from: 'none' } }, { env: {} }), 'tiny')).toBe(size);
});
