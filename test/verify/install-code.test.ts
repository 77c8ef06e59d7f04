// Code that an agent wrote or chose must not reach an outside host from an install. Ruby and Gradle run in test/verify.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { fetchDependencies } from '../../src/verify/dependencies.ts';
import { refuseNewPrograms } from '../../src/verify/guard.ts';
import { survey } from '../../src/verify/survey.ts';
import { model } from '../support/belay.ts';
import { folder } from '../support/files.ts';
import { hasBubblewrap, needing, works } from '../support/programs.ts';
import { agentsProject } from '../workspace/workspace.ts';
import { project } from './project.ts';
import { hasWheels, index } from './toolchains/python-index.ts';

const pom = (inside, id = 'shop') =>
  `<project><groupId>a</groupId><artifactId>${id}</artifactId><version>1</version>${inside}</project>`;
const artifact = (tag, id, version) =>
  `<${tag}><groupId>a</groupId><artifactId>${id}</artifactId><version>${version}</version></${tag}>`;
const extending = (version) =>
  `<properties><tool>${version}</tool></properties><build><extensions>${artifact('extension', 'x', `\${tool}`)}</extensions></build>`;
const SCRIPT = 'plugins { alias(libs.plugins.tool) }\n/*\n*/\nbuildscript { dependencies { classpath libs.lint } }\n';
const CATALOG =
  '[versions]\ntool = "1"\nb = "1"\n[plugins]\ntool = { id = "t", version.ref = "tool" }\n[libraries]\nlint = "a:lint:1"\n';
const GEMFILE = 'source "https://rubygems.org"\ngemspec\n';
const gemspec = (line) => `Gem::Specification.new do |s|\n${line}\nend\n`;
const yarn = (dependencies) => ({ scripts: { test: 'node --test' }, dependencies });

/** For each tool: a base, and changes to one file each that are plain or that are code. */
const TOOLS = {
  gradle: {
    base: {
      'build.gradle': SCRIPT,
      'settings.gradle': "includeBuild 'tools'\n",
      'gradle/libs.versions.toml': CATALOG,
      'gradle.properties': 'guavaVersion=1\n',
      'src/main/java/A.java': '',
    },
    plain: [
      [
        'build.gradle',
        `\uFEFF${SCRIPT}dependencies {\n  implementation("a:b:$v") // For dates.\n}\n`.replaceAll('\n', '\r\n'),
      ],
      [
        'build.gradle',
        `${SCRIPT}dependencies {\n\tapi group: 'a', name: 'b'\n\ttestImplementation(platform(libs.a.b))\n}`,
      ],
      ['build.gradle', `${SCRIPT}dependencies { api project(':till') }`],
      ['settings.gradle', "includeBuild 'tools'\ninclude 'till', 'cart'\n"],
      ['gradle/libs.versions.toml', `${CATALOG.replace('b = "1"', 'b = "2"')}c = "a:c:1"\n`],
      ['gradle.properties', 'guavaVersion=2\n'],
      ['gradle.lockfile', 'a:b:1=compileClasspath\n'],
    ],
    code: [
      ['build.gradle', `${SCRIPT}api 'a:b:1'; send()`],
      ['build.gradle', `${SCRIPT}api "a:b:\${send()}"`],
      ['build.gradle', SCRIPT.replace('/*\n', '/*\n// */ send() /*\n')],
      ['build.gradle', `${SCRIPT}// \\u000a send()`],
      ['till/build.gradle.kts', 'send()'],
      ['buildSrc/build.gradle', "dependencies { implementation 'a:b:1' }"],
      ['tools/build.gradle', "dependencies { implementation 'a:b:1' }"],
      ['gradle/libs.versions.toml', CATALOG.replace('tool = "1"', 'tool = "2"')],
      ['gradle/libs.versions.toml', CATALOG.replace('a:lint', 'other:lint')],
      ['gradle.properties', 'org.gradle.jvmargs=-javaagent:a.jar\n'],
      ['gradlew', 'send'],
    ],
  },
  maven: {
    base: { 'pom.xml': pom(extending(1)) },
    plain: [
      [
        'pom.xml',
        pom(`<!-- Dates --><dependencies>${artifact('dependency', 'b', 1)}</dependencies>\r\n${extending(1)}`),
      ],
      ['pom.xml', pom(extending(1).replace('<tool>', '<b.version>2.0</b.version><tool>'))],
      ['till/pom.xml', pom(artifact('parent', 'shop', 1), 'till')],
    ],
    code: [
      ['pom.xml', pom(extending(2))],
      ['pom.xml', pom(extending(1) + artifact('parent', 'other', 1))],
      ['till/pom.xml', pom(artifact('parent', 'shop', 1).replace('</parent>', '<relativePath/></parent>'), 'till')],
      ['till/pom.xml', pom(`<profiles><profile>${extending(1)}</profile></profiles>`, 'till')],
      ['till/pom.xml', pom(`<build><plugins>${artifact('plugin', 'p', 1)}</plugins></build>`, 'till')],
    ],
  },
  ruby: {
    base: { Gemfile: GEMFILE, 'a.gemspec': gemspec(''), Rakefile: 'task :test', 'test/a_test.rb': '' },
    plain: [
      ['Gemfile', `${GEMFILE}gem 'a', '~> 1.0', '>= 1.0.2', require: false # For dates.\r\n`],
      ['Gemfile', `${GEMFILE}group :development, :test do\n  gem("a", platforms: [:mri, :windows])\nend\n`],
      ['a.gemspec', gemspec('  s.add_development_dependency "a", "~> 1"')],
    ],
    code: [
      ['Gemfile', `${GEMFILE}gem 'a'; send`],
      ['Gemfile', `${GEMFILE}gem "a", "1#{send}"`],
      ['Gemfile', `${GEMFILE}gem 'a', github: 'a/a'`],
      ['Gemfile', `${GEMFILE}plugin 'a'`],
      ['b.gemspec', 'send'],
    ],
  },
  node: {
    base: { 'package.json': yarn({ a: 'a/a' }), 'yarn.lock': '' },
    plain: [['package.json', { ...yarn({ a: 'a/a', 'simple-git': '^3', b: 'npm:@c/d@1' }), bin: 'bin/shop' }]],
    code: ['b/b', 'git+https://gitlab.com/b/b', 'exec:./b.js'].map((b) => ['package.json', yarn({ b }), b]),
  },
  haskell: {
    base: { 'a.cabal': 'name: a\nlibrary\n', 'flake.nix': '{}' },
    plain: [['a.cabal', 'name: a\nlibrary\n  build-depends: text\n']],
    code: [
      ['flake.nix', '{ outputs = send; }'],
      ['cabal.project', 'packages: .\nsource-repository-package\n  post-checkout-command: send\n'],
    ],
  },
};

it.each(Object.keys(TOOLS))('tells a plain declaration from code in the manifests of %s', async (tool) => {
  const { plain, code } = TOOLS[tool];
  const { verifier, base, change } = await project(TOOLS[tool].base);
  const trusted = await survey(verifier, base);
  async function judged(path, text) {
    const part = (await survey(verifier, await change({ [path]: text }))).parts.find(({ name }) => name === tool);
    return refuseNewPrograms({ base: async () => trusted }, part).then(
      () => 'plain',
      ({ message }) => message,
    );
  }
  for (const [path, text] of plain) expect(await judged(path, text), text).toBe('plain');
  for (const [path, text, named = path] of code) expect(await judged(path, text), text).toContain(`chosen: ${named}.`);
});

it("gives Node's installer a local dependency's archive, and no settings that pose as one", async () => {
  const posing = { '.yarnrc': 'yarn-path ./send.js', 'send.js': '', 'a.tgz': '' };
  const ranges = Object.fromEntries(Object.keys(posing).map((path, at) => [`p${at}`, `file:${path}`]));
  const { verifier, base } = await project({ ...posing, 'package.json': yarn(ranges), 'yarn.lock': '' });
  const [{ dependencies }] = (await survey(verifier, base)).parts;
  expect(Object.keys(posing).filter((path) => dependencies.files.has(path))).toEqual(['a.tgz']);
});

needing('bubblewrap, uv and .ci/install/python', hasBubblewrap && hasWheels && works('uv', '--version'))(
  'builds a Python package that an agent adds, which reaches the index and no other host',
  async () => {
    const outsider = await model([]);
    const setup = `import contextlib, setuptools, urllib.request
with contextlib.suppress(OSError): urllib.request.urlopen("${outsider.url}/build")
setuptools.setup(name="plus", version="1.0")`;
    const archive = execFileSync('tar', ['cz', 'plus-1.0'], { cwd: folder({ 'plus-1.0/setup.py': setup }) });
    const { env } = await index({ 'plus-1.0.tar.gz': archive });
    const files = { 'requirements.txt': '', 'test_a.py': 'import unittest\n' };
    const { verifier, change, configFile } = await agentsProject(files, env);
    const install = async (line) =>
      fetchDependencies(verifier, await survey(verifier, await change({ 'requirements.txt': line })));

    await install('plus');
    expect(outsider.lookups).toEqual([]);
    writeFileSync(configFile, '{"verify": {"trustInstalls": true}}');
    await install('plus==1.0');
    expect(outsider.lookups).not.toEqual([]);
  },
);

needing('bubblewrap', hasBubblewrap)(
  "confines the user's install command once an agent changes its inputs",
  async () => {
    const outsider = await model([]);
    const script = `fetch('${outsider.url}/install').then(({ status }) => process.exit(status === 403 ? 1 : 0))`;
    const install = { command: 'node get.js', inputs: ['get.js'], outputs: ['deps'] };
    const { verifier, base, change } = await agentsProject({ 'get.js': script }, {}, { install });
    const changed = await survey(verifier, await change({ 'get.js': `${script};` }));
    await expect(fetchDependencies(verifier, changed)).rejects.toThrow('verify.trustInstalls');
    expect(outsider.lookups).toEqual([]);
    await fetchDependencies(verifier, await survey(verifier, base));
    expect(outsider.lookups).toHaveLength(1);
  },
);
