import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { openSandbox } from '../../src/sandbox/open.ts';
import { shell } from '../../src/verify/site.ts';
import { survey } from '../../src/verify/survey.ts';
import { folder, writeFiles } from '../support/files.ts';
import { hasBubblewrap, needing } from '../support/programs.ts';
import { manifest, project } from '../verify/project.ts';

/** Stands for a tool: it works only where it finds this part of its installation. */
const reading = (part) => `#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/${part}"\n`;

/** Each is the way to start it, the program, the part that it needs, and the links that lead to it. */
const LAYOUTS = {
  nvm: ['.nvm/versions/node/v20/bin/a', '.nvm/versions/node/v20/bin/a', '../lib/part'],
  fnm: [
    '.local/state/fnm_multishells/1/bin/b',
    '.local/share/fnm/node-versions/v20/installation/bin/b',
    '../lib/part',
    { '.local/state/fnm_multishells/1': '.local/share/fnm/node-versions/v20/installation' },
  ],
  volta: ['.volta/bin/c', '.volta/bin/c', '../layout.v4'],
  asdf: ['.asdf/shims/d', '.asdf/shims/d', '../../.tool-versions'],
  mise: ['.local/share/mise/shims/e', '.local/share/mise/shims/e', '../../../../.config/mise/config.toml'],
  pyenv: ['.pyenv/shims/f', '.pyenv/shims/f', '../version'],
  uv: [
    '.local/bin/g',
    '.local/share/uv/python/3.12/bin/g',
    '../lib/part',
    { '.local/bin/g': '.local/share/uv/python/3.12/bin/g' },
  ],
  conda: ['miniforge3/envs/shop/bin/h', 'miniforge3/envs/shop/bin/h', '../conda-meta/history'],
  rustup: ['.cargo/bin/i', '.cargo/bin/i', '../../.rustup/settings.toml'],
  sdkman: [
    '.sdkman/candidates/java/current/bin/j',
    '.sdkman/candidates/java/21/bin/j',
    '../release',
    { '.sdkman/candidates/java/current': '.sdkman/candidates/java/21' },
  ],
  homebrew: [
    '.linuxbrew/bin/k',
    '.linuxbrew/Cellar/k/1/bin/k',
    '../libexec/part',
    { '.linuxbrew/bin/k': '.linuxbrew/Cellar/k/1/bin/k' },
  ],
  'an unpacked Go': ['sdk/go1/bin/go', 'sdk/go1/bin/go', '../pkg/tool/part'],
  'an unpacked JDK': ['.jdks/21/bin/java', '.jdks/21/bin/java', '../conf/part'],
  'links into the home': [
    'bin/python9',
    'opt/python-9/bin/python9',
    '../lib/part',
    { 'bin/python9': 'opt/current/bin/python9', 'opt/current': 'opt/python-9' },
  ],
  'a global package': [
    '.local/bin/l',
    'tools/node_modules/l/cli',
    '../other/part',
    { '.local/bin/l': 'tools/node_modules/l/cli' },
  ],
  'a script of a private project': ['bin/m', 'private/bin/m', 'm.none', { 'bin/m': 'private/bin/m' }],
};

needing('bwrap', hasBubblewrap)(
  'runs tools however they were installed in the home, and shows no more of it',
  async () => {
    const home = folder({ 'private/lib/plans': 'canary', 'opt/notes': 'canary', '.linuxbrew/etc/npmrc': 'canary' });
    for (const [name, [, program, part, links = {}]] of Object.entries(LAYOUTS)) {
      const isAlone = part.endsWith('.none');
      writeFiles(home, {
        [program]: isAlone ? `#!/bin/sh\necho ${name}` : reading(part),
        [join(dirname(program), part)]: `${name}\n`,
      });
      chmodSync(join(home, program), 0o755);
      for (const [link, target] of Object.entries(links)) {
        mkdirSync(dirname(join(home, link)), { recursive: true });
        symlinkSync(join(home, target), join(home, link));
      }
    }
    const starts = Object.values(LAYOUTS).map(([start]) => join(home, start));
    const env = { HOME: home, PATH: [...starts.map(dirname), process.env.PATH].join(':'), PYENV_VERSION: 'chosen' };
    const sandbox = await openSandbox('bubblewrap', { hidden: [], env });
    const site = { folder: folder(), verifier: { sandbox, settings: {}, signal: new AbortController().signal } };
    const { output } = await shell(site, `${starts.join('; ')}; echo $PYENV_VERSION; grep -rs canary ~`);
    expect(output.split('\n')).toEqual([...Object.keys(LAYOUTS), 'chosen']);
  },
);

it("gives a fetch the project's choice of versions, but no program of its choice", async () => {
  const { verifier, base } = await project({
    'package.json': manifest('node --test', { dependencies: { plus: '1' } }),
    '.tool-versions': '\ufeffnodejs  20.1.0 # the oldest\r\npython path:./mine\r\n',
    'mise.toml': '[env]\nA = "b"\n[tools]\ngo = "1.22"\npnpm = { version = "9", postinstall = "sh mine" }\n',
  });
  const [{ dependencies }] = (await survey(verifier, base)).parts;
  expect(dependencies.files.get('.tool-versions')).toBe('nodejs 20.1.0\ngo 1.22\npnpm 9\n');
});
