import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { fromWindows } from '../agent/extensions/extended.ts';
import { user } from '../support/belay.ts';
import { folder, writeFiles } from '../support/files.ts';

const hook = (command) => ({ type: 'command', command });
const hooksIn = (...parts) => JSON.parse(readFileSync(join(...parts), 'utf8')).hooks;

it("imports Claude Code's hooks once, the project's into the project, and never Belay's own", async () => {
  const { home, json } = user({ hooks: { Stop: [{ hooks: [hook('mine')] }] } });
  const own = [
    'belay hook stop claude || exit 1',
    '"/opt/my tools/bin/belay.js" hook run',
    'belay verify >&2 || exit 2',
  ];
  const hooks = {
    Stop: [{ hooks: [...own, 'say done'].map(hook) }, { hooks: [{ type: 'prompt', prompt: 'Done?' }] }],
    Notification: [{ hooks: [hook('beep')] }],
    PreToolUse: [{ matcher: '(', hooks: [hook('broken')] }],
  };
  writeFiles(home, {
    '.claude/settings.json': fromWindows(JSON.stringify({ hooks, env: { KEY: 'private' } }, null, 2)),
  });
  const guard = { PreToolUse: [{ matcher: 'Bash', hooks: [{ ...hook('./guard'), timeout: 5 }] }] };
  const cwd = folder({ '.claude/settings.json': { hooks: guard } });

  const { files, code } = await json(['import'], { cwd });
  expect([code, files[0].left.length, files[1].needsTrust]).toEqual([0, 7, true]);
  expect(JSON.stringify(files)).not.toContain('private');
  expect((await json(['import'], { cwd })).files.flatMap(({ carried }) => carried)).toEqual([]);
  expect(hooksIn(home, '.config/belay/config.json')).toEqual({
    Stop: [{ hooks: [hook('mine')] }, { hooks: [hook('say done')] }],
  });
  expect(hooksIn(cwd, '.belay/config.json')).toEqual(guard);
});
