import { expect } from 'vitest';
import { relock } from '../../src/verify/relock/relock.ts';
import { survey } from '../../src/verify/survey.ts';
import { contents, folder } from '../support/files.ts';
import { project } from '../verify/project.ts';
import { env, mirror, PROPERTIES, script, withGradle } from '../verify/toolchains/gradle-project.ts';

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
