import { expect, it } from 'vitest';
import { gradle } from '../../../src/verify/toolchains/gradle/gradle.ts';
import { model } from '../../support/belay.ts';
import { agentsProject } from '../../workspace/workspace.ts';
import { trialOf } from '../judged.ts';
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
  { timeout: 300_000 },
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

it('lets a build script gain a dependency, and nothing else', () => {
  const frozen = script('');
  const withLine = (line) => frozen.replace('dependencies {', `dependencies {\r\n  ${line}\r`);
  for (const line of ["implementation 'a:b:1.0'", 'testImplementation(libs.a.b)', 'api(project(":till"))']) {
    expect(gradle.manifests.restore(withLine(line), frozen)).toBe(withLine(line));
  }
  expect(gradle.manifests.restore(withLine("implementation 'a:b:1'; test.enabled = false"), frozen)).toBe(frozen);
});
