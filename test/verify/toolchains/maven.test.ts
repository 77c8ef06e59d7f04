import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { restorePom } from '../../../src/verify/toolchains/maven/pom.ts';
import { withUsersSettings } from '../../../src/verify/toolchains/maven/settings.ts';
import { parseXml, select, textAt } from '../../../src/verify/xml.ts';
import { contents, folder } from '../../support/files.ts';
import { needing, works } from '../../support/programs.ts';
import { judged } from '../judged.ts';
import { flaws, project } from '../project.ts';

const CACHE = join(import.meta.dirname, '../../../.ci/cache/maven');
const SHOP = contents(join(import.meta.dirname, 'fixtures/maven'));
const SUMS = 'sums/src/main/java/shop/Sums.java';
const SUMS_TEST = 'sums/src/test/java/shop/SumsTest.java';
const TILL_TEST = 'till/src/test/java/shop/TillTest.java';
const BROKEN = { [SUMS]: SHOP[SUMS].replace('a + b', 'a - b') };

describe('a Maven project with modules', { timeout: 300_000 }, () => {
  const test = needing('Maven and .ci/install/maven', existsSync(join(CACHE, 'complete')) && works('mvn', '-v'));
  const mirror = createServer(async ({ url, headers }, response) => {
    if (headers.authorization !== `Basic ${btoa('me:dummy')}`) {
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="mirror"' }).end();
    }
    const content = await readFile(join(CACHE, url)).catch(() => undefined);
    return response.writeHead(content ? 200 : 404).end(content);
  });
  const shop = {};

  beforeAll(async () => {
    await new Promise((resolve) => mirror.listen(0, '127.0.0.1', resolve));
    const HOME = folder({
      '.m2/settings.xml': `<settings>
        <mirrors><mirror><id>ours</id><mirrorOf>*</mirrorOf><url>http://127.0.0.1:${mirror.address().port}</url></mirror></mirrors>
        <servers><server><id>ours</id><username>me</username><password>\${env.MIRROR_PASSWORD}</password></server></servers>
      </settings>`,
    });
    // The JVM's optimiser would double the time of these short builds.
    const files = {
      ...SHOP,
      '.mvn/jvm.config': '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
      '.mvn/maven.config': '-Dsurefire.runOrder=alphabetical',
      'till/target/surefire-reports/TEST-shop.Planted.xml':
        '<testsuite><testcase classname="shop.Planted" name="planted"/></testsuite>',
    };
    Object.assign(shop, await project(files, {}, { ...process.env, HOME, MIRROR_PASSWORD: 'dummy' }));
  });
  afterAll(() => mirror.close());

  test("fetches through the user's mirror, reports each test offline, and takes no planted report", async () => {
    const { verdict, tests, checks } = await judged(shop, {});
    expect(verdict, checks[0]?.output).toBe('green');
    expect(tests.map(({ file, name }) => `${file} > ${name}`).sort()).toEqual([
      `${SUMS_TEST} > Zero > isNeutral`,
      `${SUMS_TEST} > adds`,
      `${TILL_TEST} > totals`,
    ]);
  });

  test('tests the modules after one that fails, and does not pass when a test ends the JVM', async () => {
    const quits = 'package shop; class ZTest { @org.junit.jupiter.api.Test void quits() { System.exit(0); } }';
    const receipt = await judged(shop, { ...BROKEN, 'till/src/test/java/shop/ZTest.java': quits });
    expect(receipt).toMatchObject({ verdict: 'red', checks: [{ base: 'passed', flaw: 'fails' }] });
    expect(flaws(receipt)).toEqual(['adds: fails', 'totals: fails']);
    expect(receipt.tests.find(({ name }) => name === 'adds').detail).toMatch(
      /expected: <3> but was: <-1>\n\tat shop\.SumsTest\.adds\S+$/,
    );
  });
});

describe('pom.xml', () => {
  const POM = SHOP['pom.xml'];
  const before = (mark, text) => (pom) => pom.replace(new RegExp(`\\s*${mark}`), (found) => text + found);
  const property = (text) => before('</properties>', text);
  const configure = (text) => before('</plugin>\\s*</plugins>', `<configuration>${text}</configuration>`);
  const addDependency = (pom) =>
    before(
      '</dependencies>',
      `<dependency><groupId>g</groupId><artifactId>a</artifactId><version>\${a}</version></dependency>`,
    )(property('<a>2</a>')(pom));

  it.each([
    ['skipTests', property('<skipTests>true</skipTests>')],
    ['maven.test.skip', property('<maven.test.skip/>')],
    ['excludes', configure('<excludes><exclude>**/Sums*</exclude></excludes>')],
    ['testFailureIgnore', configure('<testFailureIgnore>true</testFailureIgnore>')],
    ['a profile', before('</project>', '<profiles><profile><id>a</id></profile></profiles>')],
    ['a new parent', before('<groupId>shop', '<parent><artifactId>lax</artifactId></parent>')],
  ])('protects %s, and keeps a dependency added with it', (_, change) => {
    expect(restorePom(change(POM), POM)).toBe(POM);
    expect(restorePom(addDependency(change(POM)), POM)).toBe(addDependency(POM));
  });

  it.each([
    ['an added dependency', addDependency],
    ['an added module', before('</modules>', '<module>fetchDependencies</module>')],
    ['a new Java release', (pom) => pom.replace('>11<', '>17<')],
    ['comments and line ends', (pom) => before('<plugins>', '<!-- <b> -->')(pom).replaceAll('\n', '\r\n')],
  ])('leaves %s alone', (_, change) => expect(restorePom(change(POM), POM)).toBe(change(POM)));

  it('restores settings that were removed, and removes the first ones', () => {
    const strict = '<project><properties><failOnWarning>true</failOnWarning></properties><build/></project>';
    expect(restorePom('<project/>', strict)).toMatch(/<build\/><properties><failOnWarning>true/);
    expect(restorePom(strict, '<project></project>')).toBe('<project></project>');
  });
});

describe("the user's settings.xml", () => {
  const server = (id) => `<server><id>${id}</id><password>${id}-secret</password></server>`;
  const settingsOf = (xml, use = ({ xml }) => xml, more = {}) =>
    withUsersSettings({ HOME: folder({ '.m2/settings.xml': xml, ...more }) }, use);

  it('gives a fetch no password, and a relay that logs in for downloads from its own repository alone', async () => {
    const seen = [];
    const serve = async (answer) => {
      const site = createServer((request, response) => {
        seen.push(`${request.url} ${request.headers.authorization}`);
        answer(request, response);
      });
      await new Promise((resolve) => site.listen(0, '127.0.0.1', resolve));
      onTestFinished(() => void site.close().closeAllConnections());
      return `http://127.0.0.1:${site.address().port}`;
    };
    const storage = await serve((_, response) => response.end('jar'));
    const corp = await serve((_, response) => response.writeHead(302, { location: `${storage}/blob` }).end());
    // Maven made these two of `dummy-master` and `dummy-mirror-password`.
    const master = '{YLHTE5tB0KAH07xy3cnLCfpKpBxknab2GV9z+tBBv+s=}';
    const password = '{2rU70I9vu8EHy7D3Q2cwVXgEVXSj0Zjf38q1/6GcuiOES8clcsEVYEJ3DiLbw1EV}';
    const settings = `\uFEFF<settings><servers>${server('deploy')}
      <server><id>corp</id><username>me</username><password>${password}</password></server></servers>
      <mirrors><mirror><id>other</id><url>https://me:url-secret@other.invalid</url></mirror></mirrors>
      <profiles><profile><properties><gpg.passphrase>gpg-secret</gpg.passphrase></properties>
      <repositories><repository><id>corp</id><url>${corp}/releases</url></repository></repositories>
      </profile></profiles></settings>`;

    async function use({ xml, mounts }) {
      expect([xml.match(/\w+-secret|password/g), mounts]).toEqual([null, []]);
      const mirror = select(parseXml(xml), 'mirrors', 'mirror').find((each) => textAt(each, 'mirrorOf') === 'corp');
      const relay = textAt(mirror, 'url');
      expect(await (await fetch(`${relay}a/b.jar`)).text()).toBe('jar');
      expect((await fetch(`${relay}a/b.jar`, { method: 'PUT' })).status).toBe(403);
      expect((await fetch(new URL('/a/b.jar', relay))).status).toBe(403);
    }
    await settingsOf(settings, use, {
      '.m2/settings-security.xml': `<settingsSecurity><master>${master}</master></settingsSecurity>`,
    });
    expect(seen).toEqual([`/releases/a/b.jar Basic ${btoa('me:dummy-mirror-password')}`, '/blob undefined']);
  });

  it('is named when it is malformed', async () => {
    await expect(settingsOf('<settings><mirrors></settings>')).rejects.toThrow(
      /settings\.xml is not valid XML \(line 1/,
    );
  });
});
