// How long a long task takes to open in the web workspace: from navigation until its last reply is painted.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';

const EVENTS = Number(process.argv[2] ?? 5000);
const SAMPLES = 7;
const LAST = 'That is all.';

const home = mkdtempSync(join(tmpdir(), 'belay-bench-'));
const [project, script] = [join(home, 'project'), join(home, 'script.json')];
const env = { PATH: process.env.PATH, HOME: home };
const git = (...args) => execFileSync('git', ['-c', 'user.name=B', '-c', 'user.email=b@localhost', ...args], { env });
git('init', '-q', project);
writeFileSync(join(project, 'a.js'), 'export const value = 1; // A line of ordinary length.\n'.repeat(EVENTS));
git('-C', project, 'add', '.');
git('-C', project, 'commit', '-qm', 'Start');

// A reply and its call's result are an event each.
const replies = Array.from({ length: EVENTS / 2 }, (_, n) => ({
  text: `Scripted reply **${n}**, with a list:\n\n- \`a.js\` is next\n- then more\n\n\`\`\`js\nconst n = ${n};\n\`\`\``,
  calls: [{ name: 'read', arguments: { path: 'a.js', offset: n + 1, limit: 20 } }],
}));
writeFileSync(script, JSON.stringify([...replies, { text: LAST }]));

const flags = ['--repo', project, '--model', `scripted/${script}`, '--max-rounds', `${EVENTS}`];
const launcher = join(import.meta.dirname, '../bin/belay.js');
const server = spawn(process.execPath, [launcher, 'web', '--port', '0', ...flags], { env });
const executablePath = execFileSync('sh', [
  '-c',
  'command -v chromium || command -v google-chrome || command -v chromium-headless-shell',
])
  .toString()
  .trim();
const browser = await chromium.launch({ executablePath, env, args: ['--disable-background-networking'] });
try {
  const { origin, pathname, search } = new URL(String(await once(server.stdout, 'data')));
  const api = async (path, body) =>
    (await fetch(`${origin}/api${path}${search}`, body && { method: 'POST', body })).json();
  const { id } = await api(
    `${pathname}/tasks`,
    JSON.stringify({ kind: 'explore', name: 'Long', task: 'Read it all.' }),
  );
  // The scripted model never waits, so the server may drop a request while it plays.
  while (!(await api(`/journals/${id}`).catch(() => {}))?.gate) await sleep(1000);

  const times = [];
  for (let n = 0; n < SAMPLES; n++) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await page.addInitScript((last) => {
      globalThis.painted = new Promise((resolve) => {
        const look = () =>
          requestAnimationFrame(() =>
            document.body?.textContent.includes(last) ? setTimeout(() => resolve(performance.now())) : look(),
          );
        look();
      });
    }, LAST);
    await page.goto(`${origin}/runs/${id}${search}`);
    times.push(Math.round(await page.evaluate(() => globalThis.painted)));
    await page.close();
  }
  const journal = execFileSync(process.execPath, [launcher, 'status', id, '--events'], { env, maxBuffer: 2 ** 30 });
  const size = `${journal.toString().trim().split('\n').length} events, ${(journal.length / 1e6).toFixed(1)} MB`;
  times.sort((a, b) => a - b);
  console.log(`${size}: median ${times[SAMPLES >> 1]} ms of ${times.join(', ')}; load ${loadavg()[0].toFixed(1)}`);
} finally {
  await browser.close();
  server.kill();
  await once(server, 'close');
  rmSync(home, { recursive: true, force: true });
}
