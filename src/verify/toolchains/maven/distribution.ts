// A project's wrapper names the Maven that it needs. Belay fetches that release itself, so no script of the project's,
// and no program from a URL of its choosing, runs where the user's passwords are.
import { posix } from 'node:path';
import { type Source, textOf } from '../../source.ts';

const VERSION = /^distributionUrl\s*=.*\/apache-maven-(\d[\w.-]*)-bin\.(zip|tar\.gz)\s*$/m;
const CENTRAL = 'https://repo.maven.apache.org/maven2';

export async function wrapperVersion(source: Source, roots: readonly string[]): Promise<string | undefined> {
  const [content] = (
    await source.read(roots.map((root) => posix.join(root, '.mvn/wrapper/maven-wrapper.properties')))
  ).values();
  return VERSION.exec(textOf(content))?.[1];
}

export const distributionArtifact = (version: string): string => `org.apache.maven:apache-maven:tar.gz:bin:${version}`;

/** Shell text, for Maven's home folder. Where no installed Maven has fetched the release, curl does. */
export function unpackDistribution(version: string): string {
  const path = `org/apache/maven/apache-maven/${version}/apache-maven-${version}-bin.tar.gz`;
  return `archive=.m2/repository/${path}
    command -v mvn || curl -fsSL --create-dirs -o "$archive" ${CENTRAL}/${path}
    tar -xzf "$archive" && rm "$archive" && mv apache-maven-${version} distribution`;
}
