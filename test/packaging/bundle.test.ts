// Every start reads the whole bundle, and one line of source can make that dearer.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { bundled } from '../../bin/launch.js';

const source = readFileSync(join(await bundled('cli'), 'main.js'), 'utf8');

it('is ASCII, which V8 holds in half the room: a regular expression must escape any other character', () => {
  expect(source.match(/.{0,20}\P{ASCII}/gu)).toBeNull();
});

it("leaves out zod's translations, which any use of `z` as a value brings in", () => {
  expect(source.match(/zod\/v4\/locales\/de\.js/g)).toBeNull();
});
