import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { locate } from '../../src/sandbox/environment.ts';
import { gradle } from '../../src/verify/gradle/gradle.ts';
import { needing } from '../support/programs.ts';
import { trialOf } from './judged.ts';
import { project } from './project.ts';

const CACHE = join(import.meta.dirname, '../../.ci/cache');
const env = { ...process.env, PATH: `${process.env.PATH}:${CACHE}/gradle/bin` };
const withGradle = needing(
  'Gradle and .ci/install/maven',
  locate('gradle', env) && existsSync(`${CACHE}/maven/complete`),
);

const script = (repository) => `plugins { id 'java' }
repositories { maven { url = '${repository}'; allowInsecureProtocol = true } }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter-engine:5.10.2'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'
}
test { useJUnitPlatform() }
`;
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
    const mirror = createServer(async ({ url }, response) => {
      const content = await readFile(join(CACHE, 'maven', url)).catch(() => undefined);
      response.writeHead(content ? 200 : 404, { 'content-length': content?.length ?? 0 }).end(content);
    });
    await new Promise((resolve) => mirror.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => mirror.close());
    const files = {
      'settings.gradle': "include 'sums'",
      // The JVM's optimiser would double the time of these short builds.
      'gradle.properties': 'org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
      'sums/build.gradle': script(`http://127.0.0.1:${mirror.address().port}`),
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
