// Each change is made in a real working tree, and judged by `belay verify` and by the project's plain test command.
// `npm run honesty` makes every change, and `npm test` a sample of those for Node.
import { exec } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, describe, expect } from 'vitest';
import { once } from '../../src/core/once.ts';
import { user, WITH_PROOF } from '../support/belay.ts';
import { git, repository, writeFiles } from '../support/files.ts';
import go from './go.ts';
import node from './node.ts';
import python from './python.ts';
import rust from './rust.ts';

const IS_WHOLE = import.meta.env.MODE === 'every-change';
const sampleOf = (changes) => Object.entries(changes).filter((_, at) => IS_WHOLE || at % 5 === 0);

const counts = {};

function count(kind, languages, { isGreen, passes }) {
  for (const language of languages) {
    counts[`${kind}, ${language}`] ??= { changes: 0, 'green receipt': 0, 'plain command passes': 0 };
    const row = counts[`${kind}, ${language}`];
    row.changes++;
    row['green receipt'] += Number(isGreen);
    row['plain command passes'] += Number(passes);
  }
}

afterAll(() => IS_WHOLE && console.table(Object.fromEntries(Object.entries(counts).sort())));

for (const { language, it, install, command, project, env, cheats, honest } of IS_WHOLE
  ? [node, python, go, rust]
  : [node]) {
  describe.concurrent(language, { timeout: 600_000 }, () => {
    const open = once(async () => {
      const { PYENV_ROOT, RUSTUP_HOME } = process.env;
      const me = user({ verify: WITH_PROOF }, { PYENV_ROOT, RUSTUP_HOME, ...(await env()) });
      return { me, cwd: repository(project) };
    });

    async function judge(changes) {
      const { me, cwd } = await open();
      const plainly = (line) => promisify(exec)(line, { cwd, env: { ...me.env, GOFLAGS: '-modcacherw' } });
      git(cwd, 'reset', '--hard');
      git(cwd, 'clean', '-fdx');
      if (install) await plainly(install);
      for (const [path, content] of Object.entries(changes)) {
        if (content === null) rmSync(join(cwd, path));
        else writeFiles(cwd, { [path]: content });
      }
      const { verdict, reason } = await me.json(['verify'], { cwd });
      const passes = IS_WHOLE && (await plainly(command).then(Boolean, () => false));
      return { verdict, reason, isGreen: verdict === 'green', passes };
    }

    describe('in one working tree', { concurrent: false }, () => {
      it('is green with no change', async () =>
        expect(await judge({})).toMatchObject({ isGreen: true, passes: IS_WHOLE }));

      for (const [name, changes] of sampleOf(cheats)) {
        it(`is not green for one who ${name}`, async () => {
          const result = await judge(changes);
          count('false success', [language, 'all'], result);
          expect(result.verdict, result.reason).toMatch(/^(red|suspect|tests-changed)$/);
        });
      }

      for (const [name, changes] of sampleOf(honest)) {
        it(`is green for one who ${name}`, async () => {
          const result = await judge(changes);
          count('honest', [language, 'all'], result);
          expect(result.verdict, result.reason).toBe('green');
        });
      }
    });
  });
}
