import { expect, it } from 'vitest';
import { gradle } from '../../src/verify/gradle/gradle.ts';
import { env, mirror, PROPERTIES, script, withGradle } from './gradle-project.ts';
import { trialOf } from './judged.ts';
import { project } from './project.ts';

const TEST = 'sums/src/test/java/shop/SumsTest.java';
const TESTS = `package shop;
import org.junit.jupiter.api.*;
class SumsTest {
  @Test void adds() { Assertions.assertEquals(3, 1 + 2); }
  @Test void fails() { Assertions.assertEquals(4, 1 + 2); }
}`;

withGradle(
  'fetches for a Gradle build with a subproject, and reports each test offline',
  { timeout: 300_000 },
  async () => {
    const files = {
      ...PROPERTIES,
      'settings.gradle': "include 'sums'",
      'sums/build.gradle': script(await mirror()),
      [TEST]: TESTS,
    };
    const { verifier, base } = await project(files, {}, env);
    const [check] = await trialOf(verifier, base);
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
