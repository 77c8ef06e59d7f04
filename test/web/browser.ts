// A real `belay web`, and real Chromium before it.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { needing } from '../support/programs.ts';

/** The headless shell is Chromium without its own window, and takes much less processor time. */
const BROWSERS = ['chromium-headless-shell', 'chromium', 'google-chrome'];
const executablePath = spawnSync('sh', ['-c', BROWSERS.map((name) => `command -v ${name}`).join(' || ')])
  .stdout.toString()
  .trim();

export const hasChromium = Boolean(executablePath);

export const inChromium = needing('chromium', hasChromium);

/** Starts the server as a `user()`, until the test ends. `restart` kills it and starts it again on the same port. */
export async function serving(me, flags = [], command = ['web']) {
  let running = null;
  async function start(port) {
    running = me.start([...command, '--port', port, ...flags]);
    const failed = running.ended.then(({ stderr }) => Promise.reject(new Error(`belay web ended: ${stderr}`)));
    const [line] = await Promise.race([once(running.child.stdout, 'data'), failed]);
    return new URL(line.trim());
  }
  const url = await start('0');
  const token = url.searchParams.get('token');
  function kill(signal = 'SIGKILL') {
    running.child.kill(signal);
    return running.ended;
  }
  onTestFinished(() => kill());

  /** GET, or POST where there is a body. Gives the JSON, with the HTTP `status` beside it. */
  async function api(path, body, method = body ? 'POST' : 'GET') {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(`${url.origin}/api${path}`, { method, headers, body: body && JSON.stringify(body) });
    return Object.assign(await response.json(), { status: response.status });
  }
  const restart = () => kill().then(() => start(url.port));
  return { url: url.href, origin: url.origin, port: url.port, token, api, kill, restart };
}

let browser = null;
afterAll(async () => (await browser)?.close());

/**
 * Opens a page of the app. The test fails on any uncaught error in it, on any request to another origin,
 * and on any request of the app's own with the token in its address.
 */
export async function visit(server, path, device = {}) {
  browser ??= chromium.launch({ executablePath, args: ['--disable-background-networking', '--disable-gpu'] });
  const context = await (await browser).newContext({
    viewport: { width: 1440, height: 900 },
    reducedMotion: 'reduce',
    ...device,
  });
  context.setDefaultTimeout(120_000);
  const faults = [];
  context.on('weberror', (fault) => faults.push(fault.error().message));
  context.on('request', (request) => {
    if (!request.isNavigationRequest() && request.url().includes('token=')) faults.push(request.url());
  });
  await context.route(
    (url) => url.origin !== server.origin,
    (route) => route.abort().then(() => faults.push(route.request().url())),
  );
  const page = await context.newPage();
  onTestFinished(async ({ task }) => {
    if (task.result.state === 'fail') console.log((await page.locator('body').innerText().catch(String)).slice(-2000));
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(path ? `${server.origin}${path}?token=${server.token}` : server.url);
  return page;
}

/** From the next load on, `await hold()` keeps a run's updates from the page, until what it gives is called. */
export async function slowStream(page) {
  await page.addInitScript(() => {
    const { fetch } = globalThis;
    const transform = async (chunk, stream) => {
      await globalThis.held;
      stream.enqueue(chunk);
    };
    globalThis.fetch = async (url, init) => {
      const response = await fetch(url, init);
      const isStream = String(url).includes('/events?');
      return isStream
        ? new Response(response.body.pipeThrough(new TransformStream({ transform })), response)
        : response;
    };
  });
  return async function hold() {
    await page.evaluate(() => {
      globalThis.held = new Promise((resolve) => {
        globalThis.release = resolve;
      });
    });
    return () => page.evaluate(() => globalThis.release());
  };
}

export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();

export const follow = (page, name) => page.getByRole('link', { name }).first().click();

export const sees = (page, text) => page.getByText(text).first().waitFor();

/** Those of axe's default rules whose violations are serious or critical. */
const SERIOUS_RULES = axe._audit.rules
  .filter(({ enabled, tags }) => enabled && !tags.some((tag) => axe._audit.tagExclude.includes(tag)))
  .flatMap(({ id, impact }) => (impact === 'minor' || impact === 'moderate' ? [] : id));

const LOOKS = [
  ['dark', 390],
  ['light', 1440],
];

/**
 * Holds a page to axe and to the width of a phone, in both themes. With `VITEST_SHOTS=FOLDER` it also saves pictures
 * of it there, in both themes at both widths.
 */
export async function audit(page, name) {
  const shots = process.env.VITEST_SHOTS;
  if (!(await page.evaluate(() => 'axe' in globalThis))) await page.evaluate(axe.source);
  for (const [colorScheme, width] of shots ? [['light', 390], ['dark', 1440], ...LOOKS] : LOOKS) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    if (shots) await page.screenshot({ path: join(shots, `${name}-${colorScheme}-${width}.png`) });
    const faults = await page.evaluate(async (runOnly) => {
      const { violations } = await globalThis.axe.run({ runOnly, resultTypes: ['violations'] });
      const overflow = document.documentElement.scrollWidth > innerWidth ? ['it scrolls sideways'] : [];
      return [...overflow, ...violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))];
    }, SERIOUS_RULES);
    expect(faults, `${name}, ${colorScheme}, ${width} pixels`).toEqual([]);
  }
}
