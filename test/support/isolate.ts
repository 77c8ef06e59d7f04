// Belay discovers keys and endpoints, so every test file starts from a cleared environment and an empty home.
import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, vi } from 'vitest';

const KEPT = /^(PATH|CI|MODE|NODE_ENV|VITEST.*|JAVA_HOME|PYENV_ROOT|RUSTUP_HOME)$/;
/** Toolchains that look for themselves in the real home. */
const INSTALLED = { PYENV_ROOT: '.pyenv', RUSTUP_HOME: '.rustup' };

const { PATH } = process.env;
const temporary = tmpdir();
const root = realpathSync(mkdtempSync(join(temporary, 'belay-test-')));
for (const name of Object.keys(process.env)) if (!KEPT.test(name)) delete process.env[name];
for (const [name, folder] of Object.entries(INSTALLED)) {
  const path = join(userInfo().homedir, folder);
  if (existsSync(path)) process.env[name] ??= path;
}
Object.assign(process.env, {
  PATH: `${dirname(process.execPath)}:${PATH}`,
  HOME: mkdtempSync(join(root, 'home-')),
  TMPDIR: root,
  LANG: 'C.UTF-8',
});

afterAll(() => {
  // The next file may run in this process, and gets modules that have not run yet.
  vi.unstubAllEnvs();
  vi.resetModules();
  Object.assign(process.env, { PATH, TMPDIR: temporary });
  rmSync(root, { recursive: true, force: true, maxRetries: 3 });
});
