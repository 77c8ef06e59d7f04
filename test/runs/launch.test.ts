import { expect, it } from 'vitest';
import { layerChoices } from '../../src/models/routes.ts';

const url = 'http://127.0.0.1:1/v1';

it.each([
  ["a project's model goes to the server of --url", [{ model: 'mine' }, { url }], { url, model: 'mine' }],
  ['a flag outranks the project', [{ model: 'mine' }, { url, model: 'flagged' }], { url, model: 'flagged' }],
  [
    'a pick keeps the address and the key',
    [{ url, apiKey: 'k' }, { model: 'picked' }],
    { url, apiKey: 'k', model: 'picked' },
  ],
  [
    'no key follows a pick to another backend',
    [{ url, apiKey: 'k', think: 'low' }, { backend: 'ollama' }],
    { backend: 'ollama', think: 'low' },
  ],
  ['no model follows --url away from its backend', [{ backend: 'anthropic', model: 'mine' }, { url }], { url }],
])('layers choices of a model so that %s', (_, layers, chosen) => {
  expect(layerChoices(layers, {}, {})).toEqual(chosen);
});
