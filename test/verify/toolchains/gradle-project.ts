// A Gradle build script, and a repository on loopback that has JUnit.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { locate } from '../../../src/sandbox/environment.ts';
import { needing } from '../../support/programs.ts';

const CACHE = join(import.meta.dirname, '../../../.ci/cache');
export const env = { ...process.env, PATH: `${process.env.PATH}:${CACHE}/gradle/bin` };
export const withGradle = needing(
  'Gradle and .ci/install/maven',
  locate('gradle', env) && existsSync(`${CACHE}/maven/complete`),
);

export const script = (repository) => `plugins { id 'java' }
repositories { maven { url = '${repository}'; allowInsecureProtocol = true } }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter-engine:5.10.2'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'
}
test { useJUnitPlatform() }
`;

/** The JVM's optimiser would double the time of these short builds. */
export const PROPERTIES = { 'gradle.properties': 'org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC' };

/** Serves until the test ends, and gives the URL. */
export async function mirror() {
  const server = createServer(async ({ url }, response) => {
    const content = await readFile(join(CACHE, 'maven', url)).catch(() => undefined);
    response.writeHead(content ? 200 : 404, { 'content-length': content?.length ?? 0 }).end(content);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}
