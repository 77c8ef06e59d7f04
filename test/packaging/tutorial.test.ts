// Runs the page's `sh` blocks in one shell, and looks in the output of each for the `text` block that follows it.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { LAUNCHER, user, WITH_PROOF } from '../support/belay.ts';

const END_OF_BLOCK = '--- end of block ---';
const PRELUDE = `set -e
exec 2>&1
belay() { node "$LAUNCHER" "$@"; }
latest() { belay list --json | node -p "JSON.parse(fs.readFileSync(0))[0].id"; }
git config --global user.name Reader
git config --global user.email reader@example.com`;

function stepsOf(page) {
  const steps = [];
  for (const [, notRun, language, body] of page.matchAll(/^(<!-- not run[^\n]*\n)?```(sh|text)\n(.*?)\n```$/gms)) {
    if (language === 'text') steps.at(-1).prints = body;
    else if (!notRun) steps.push({ commands: body });
  }
  return steps;
}

const asTyped = (commands) =>
  commands.replace(/\bID\b/g, '"$(latest)"').replace(/# exits (\d+)/g, '&& exit 1 || test $? = $1');

it('takes its reader to a proven patch, and prints what the page shows', () => {
  const steps = stepsOf(readFileSync('docs/tutorial.md', 'utf8'));
  const script = [PRELUDE, ...steps.map(({ commands }) => `${asTyped(commands)}\necho '${END_OF_BLOCK}'`)].join('\n');
  const { env } = user({ verify: WITH_PROOF }, { LAUNCHER, npm_config_update_notifier: 'false' });

  const { status, stdout } = spawnSync('sh', ['-c', script], { env, encoding: 'utf8' });

  expect(status, stdout).toBe(0);
  expect(stdout).toContain('green, unproven');
  // Once when the task ends, and once more when it is approved.
  expect(stdout.match(/^Receipt: green, proven/gm)).toHaveLength(2);
  for (const [index, output] of stdout.split(END_OF_BLOCK).slice(0, -1).entries()) {
    expect(output).toContain(steps[index].prints ?? '');
  }
});
