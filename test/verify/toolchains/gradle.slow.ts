import { expect } from 'vitest';
import { relock } from '../../../src/verify/relock/relock.ts';
import { survey } from '../../../src/verify/survey.ts';
import { model } from '../../support/belay.ts';
import { contents, folder } from '../../support/files.ts';
import { agentsProject } from '../../workspace/workspace.ts';
import { trialOf } from '../judged.ts';
import { project } from '../project.ts';
import { env, mirror, PROPERTIES, script, withGradle } from './gradle-project.ts';

const TEST = 'sums/src/test/java/shop/SumsTest.java';
const TESTS = `package shop;
import org.junit.jupiter.api.*;
class SumsTest {
  @Test void adds() { Assertions.assertEquals(3, 1 + 2); }
  @Test void fails() { Assertions.assertEquals(4, 1 + 2); }
}`;

withGradle(
  'fetches what an agent adds to a Gradle subproject without running its code, and reports each test offline',
  async () => {
    const outsider = await model([]);
    const own = `${script(await mirror())}apply from: 'more.groovy'\n`;
    const files = {
      ...PROPERTIES,
      'settings.gradle': "include 'sums'",
      'sums/build.gradle': own,
      'sums/more.groovy': '',
      [TEST]: TESTS,
    };
    const { verifier, change } = await agentsProject(files, env);
    const changed = await change({
      'sums/build.gradle': `${own}dependencies {\n  testImplementation 'javax.inject:javax.inject:1'\n}\n`,
      'sums/more.groovy': `try { new URL('${outsider.url}/source').text } catch (error) {}`,
      [TEST]: TESTS.replace('class', 'import javax.inject.Inject;\nclass'),
    });
    const [check] = await trialOf(verifier, changed);
    if (verifier.sandbox.confined) expect(outsider.lookups).toEqual([]);
    expect(check.tests, check.output).toMatchObject([
      { file: TEST, path: ['adds()'], outcome: 'passed' },
      {
        file: TEST,
        path: ['fails()'],
        outcome: 'failed',
        detail: expect.stringContaining('expected: <4> but was: <3>'),
      },
    ]);
  },
);

withGradle('updates gradle.lockfile when a build script gains a dependency', async () => {
  const locking = 'dependencyLocking { lockAllConfigurations() }\n';
  const files = {
    ...PROPERTIES,
    'build.gradle': `plugins { id 'java' }\n${locking}`,
    'gradle.lockfile': 'empty=testCompileClasspath,testRuntimeClasspath\n',
    'src/test/java/SumsTest.java': 'class SumsTest {}',
  };
  const { verifier, base, change } = await project(files, {}, env);
  const before = await survey(verifier, base);
  const now = await survey(verifier, await change({ 'build.gradle': script(await mirror()) + locking }));
  const site = { verifier, folder: folder() };
  expect(await relock(site, { base: before, before, now })).toEqual({ updated: ['gradle.lockfile'], problems: [] });
  expect(contents(site.folder)['gradle.lockfile']).toContain('org.junit.jupiter:junit-jupiter-engine:5.10.2=');
});
