import { expect, it } from 'vitest';
import { gradle } from '../../../src/verify/toolchains/gradle/gradle.ts';
import { script } from './gradle-project.ts';

it('lets a build script gain a dependency, and nothing else', () => {
  const frozen = script('');
  const withLine = (line) => frozen.replace('dependencies {', `dependencies {\r\n  ${line}\r`);
  for (const line of ["implementation 'a:b:1.0'", 'testImplementation(libs.a.b)', 'api(project(":till"))']) {
    expect(gradle.manifests.restore(withLine(line), frozen)).toBe(withLine(line));
  }
  expect(gradle.manifests.restore(withLine("implementation 'a:b:1'; test.enabled = false"), frozen)).toBe(frozen);
});
