import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { recordCheckTime } from '../../src/verify/check-time.ts';
import { project, sum } from '../shells/hook/project.ts';
import { calling, model, user } from '../support/belay.ts';
import { follow, inChromium, press, sees, serving, visit } from './browser.ts';

const change = (from, to) => calling('edit', { path: 'sum.js', old_str: from, new_str: to });

inChromium("runs a chat's slow checks at the press of a button, and has a red receipt repaired", async () => {
  const backend = await model([
    calling('read', { path: 'sum.js' }),
    change('a + b', 'a - b'),
    { text: 'All tests pass.' },
    change('a - b', 'b + a'),
    { text: 'Mended.' },
  ]);
  const [me, cwd] = [user({ autoAccept: 'all', verify: { turns: true } }), project()];
  recordCheckTime({ cache: join(me.state, 'cache'), folder: cwd, settings: {} }, 90_000);
  await me.belay(backend.flags, { cwd, input: 'Tidy sum.js.\n' });

  const page = await visit(await serving(me, backend.flags), '/runs');
  await follow(page, 'Tidy sum.js.');
  await sees(page, 'NOT verified');
  await press(page, 'Run the checks');
  await sees(page, 'Mended.');
  await sees(page, 'green');
  expect(readFileSync(join(cwd, 'sum.js'), 'utf8')).toBe(sum('b + a'));
});
