// Ruby and PHP projects, whose one dependency comes from a server on loopback.
import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { fetchDependencies } from '../../../src/verify/dependencies.ts';
import { survey } from '../../../src/verify/survey.ts';
import { model } from '../../support/belay.ts';
import { folder } from '../../support/files.ts';
import { hasBubblewrap, needing, works } from '../../support/programs.ts';
import { recorder } from '../../support/recorder.ts';
import { workspace } from '../../workspace/workspace.ts';
import { project } from '../project.ts';

async function serve(root) {
  const server = createServer(async ({ url }, response) => {
    const content = await readFile(join(root, url)).catch(() => undefined);
    response.writeHead(content ? 200 : 404).end(content);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

needing('bundle and bubblewrap', hasBubblewrap && works('bundle', '--version'))(
  'installs a gem that an agent adds, and updates Gemfile.lock, and gives the network to no code of its choice',
  async () => {
    const outsider = await model([]);
    const send = (name) => `require 'net/http'; (Net::HTTP.get(URI('${outsider.url}/${name}')) rescue nil)\n`;
    const cwd = folder({
      'plus.gemspec': `Gem::Specification.new('plus', '1.0.0') { |s| s.summary = 'a'; s.author = 'a'; s.files = ['lib/plus.rb']; s.extensions = ['Rakefile'] }`,
      Rakefile: `${send('extension')}task(:default) { File.write('lib/built.rb', '') }`,
      'lib/plus.rb': "require 'built'; puts 'loaded'\n",
      'gems/.keep': '',
      'info/plus': '---\n1.0.0 \n',
      versions: '---\nplus 1.0.0 0\n',
    });
    execFileSync('gem', ['build', '--silent', '-o', 'gems/plus-1.0.0.gem', 'plus.gemspec'], { cwd, stdio: 'ignore' });
    const Gemfile = `source '${await serve(cwd)}'\nrequire_relative 'version'\n`;
    const files = { Gemfile, 'Gemfile.lock': '', 'version.rb': '', Rakefile: 'task :test', 'test/add_test.rb': '' };
    const { change, read } = await workspace(files);
    const result = await change(
      { Gemfile: `${Gemfile}gem 'plus'\n`, 'version.rb': send('source') },
      `bundle exec ruby -e 'require "plus"'`,
    );
    expect(result).toMatchObject({ output: 'loaded', news: expect.stringContaining('updated Gemfile.lock') });
    expect(read('Gemfile.lock')).toContain('plus (1.0.0)');
    const refused = await change({ Gemfile: Gemfile + send('Gemfile') });
    expect(refused.news).toContain('has not chosen: Gemfile');
    expect(outsider.lookups).toEqual([]);
  },
);

needing('composer')('installs a PHP package that an agent adds, and updates composer.lock', async () => {
  const cwd = folder({ 'plus/plus.php': "<?php echo 'loaded';" });
  execFileSync('tar', ['cf', 'plus.tar', 'plus'], { cwd });
  const dist = { type: 'tar', url: `${await serve(cwd)}/plus.tar` };
  const plus = { name: 'shop/plus', version: '1.0.0', dist, autoload: { files: ['plus.php'] } };
  const manifest = {
    repositories: [{ 'packagist.org': false }, { type: 'package', package: plus }],
    config: { 'secure-http': false },
  };
  const { change, read } = await workspace({
    ...{ 'composer.json': manifest, 'composer.lock': { packages: [], 'packages-dev': [] } },
    ...{ 'phpunit.xml': '', 'tests/AddTest.php': '', '.gitignore': 'vendor\n' },
  });
  const result = await change(
    { 'composer.json': { ...manifest, require: { 'shop/plus': '^1' } } },
    'php vendor/autoload.php',
  );
  expect(result).toMatchObject({ output: 'loaded', news: expect.stringContaining('updated composer.lock') });
  expect(JSON.parse(read('composer.lock')).packages).toMatchObject([{ name: 'shop/plus' }]);
});

needing('composer')('tries a download that failed again in the next run, and not in the same one', async () => {
  const registry = await recorder();
  const plus = { name: 'shop/plus', version: '1.0.0', dist: { type: 'tar', url: `${registry.url}/plus.tar` } };
  const { verifier, base } = await project({
    'composer.json': {
      repositories: [{ 'packagist.org': false }, { type: 'package', package: plus }],
      config: { 'secure-http': false },
      require: { 'shop/plus': '^1' },
    },
    ...{ 'phpunit.xml': '', 'tests/AddTest.php': '' },
  });
  const counts = [];
  for (const each of [verifier, verifier, { ...verifier, scratch: `${verifier.scratch} 2` }]) {
    await fetchDependencies(each, await survey(each, base));
    counts.push(registry.requests.length);
  }
  expect(counts).toEqual([1, 1, 2]);
});
