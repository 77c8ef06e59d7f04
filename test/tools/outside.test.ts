import { expect, it } from 'vitest';
import { givenSchema } from '../../src/tools/given-schema.ts';
import { workbench } from './workbench.ts';

const echo = (schema, effect) => ({
  description: 'Echo.',
  parameters: givenSchema(schema),
  ...(effect && { effect: () => ({ title: 'Echo', detail: '', ...effect }) }),
  execute: (args) => ({ text: JSON.stringify(args) }),
});

it('validates and forgives the arguments of a tool with a plain JSON Schema', async () => {
  const properties = { n: { type: 'integer' }, id: { type: ['string', 'null'] } };
  const { call } = workbench({}, { tools: { echo: echo({ type: 'object', properties, required: ['n', 'id'] }) } });
  expect((await call('echo', { n: '3', id: '7' })).text).toBe('{"n":3,"id":"7"}');
  expect((await call('echo', { n: 3, id: null })).text).toBe('{"n":3,"id":null}');
  expect(await call('echo', { id: 'x' })).toEqual({ failed: true, text: expect.stringContaining('n: ') });
});

it('passes any object on where a schema is beyond the validator', async () => {
  const { call } = workbench({}, { tools: { echo: echo({ type: 'object', dependentRequired: { a: ['b'] } }) } });
  expect((await call('echo', { a: 1 })).text).toBe('{"a":1}');
  expect((await call('echo', [1])).failed).toBe(true);
});

it('prefers a tool of exactly the called name to an alias', async () => {
  const { call } = workbench({}, { tools: { read_file: echo({ type: 'object' }) } });
  expect((await call('read_file', { path: 'x' })).text).toBe('{"path":"x"}');
});

const LEVELS = ['off', 'safe', 'all', 'sandbox'];

it.each([
  [{ kind: 'custom', line: 'wc -l', readOnly: true }, {}, LEVELS],
  [{ kind: 'custom', line: 'wc -l', readOnly: true }, { deniedCommands: ['wc'] }, []],
  [{ kind: 'custom', line: 'wc -l', readOnly: true }, { unconfinedByChoice: false }, []],
  [{ kind: 'custom', line: 'ls', readOnly: false }, {}, ['sandbox']],
  [{ kind: 'mcp', granted: false }, {}, []],
  [{ kind: 'mcp', granted: true }, {}, LEVELS.slice(1)],
  [{ kind: 'web', granted: true }, {}, LEVELS.slice(1)],
])('lets %j with %j through at %j', async (effect, policy, levels) => {
  const unasked = [];
  for (const autoAccept of LEVELS) {
    const options = { tools: { echo: echo({ type: 'object' }, effect) }, policy: { autoAccept, ...policy } };
    if (!(await workbench({}, options).prepare('echo', {})).question) unasked.push(autoAccept);
  }
  expect(unasked).toEqual(levels);
});
