import { type Element, parseXml, printXml, select, textAt } from '../../xml.ts';

/** What decides how code is compiled, tested and linted, and where the tools for that come from. */
const PROTECTED = new Set(['build', 'profiles', 'repositories', 'pluginRepositories']);
/** Any other property may be a plugin's setting, as `skipTests` is. */
const HARMLESS_PROPERTY = /version|^revision$|encoding$|timestamp$|^maven\.compiler\.(source|target|release)$/i;
const MARKUP = /<!--.*?-->|<!\[CDATA\[.*?\]\]>|<[?!][^>]*>|<(\/?)([^\s/>]+)(?:"[^"]*"|'[^']*'|[^>"'])*>/gs;

/** A child of an element as it is written, with the comments and space before it. */
interface Part {
  name: string;
  text: string;
}

/** The POM with its protected parts as in `frozen`. Dependencies, modules, versions and layout stay as they are. */
export function restorePom(text: string, frozen: string): string {
  const [now, then] = [text, frozen].map(tryToParse);
  if (!now || !then) return text; // Maven will say what is wrong with it.

  const versions = new Set([now, then].flatMap(dependencyVersions));
  const isSetting = (name: string): boolean => !HARMLESS_PROPERTY.test(name) && !versions.has(`\${${name}}`);
  const parentOf = (pom: Element): string =>
    ['groupId', 'artifactId', 'relativePath'].map((key) => textAt(pom, 'parent', key)).join();
  const isProtected = (name: string): boolean =>
    PROTECTED.has(name) || (name === 'parent' && parentOf(now) !== parentOf(then));
  const gistOf = (pom: Element): string => {
    const settings = select(pom, 'properties').flatMap(({ children }) =>
      children.filter(({ name }) => isSetting(name)),
    );
    return String([...pom.children.filter(({ name }) => isProtected(name)), ...settings].map(printXml).sort());
  };
  if (gistOf(now) === gistOf(then)) return text;

  const propertiesOf = (pom: string): string | undefined =>
    split(pom).parts.find(({ name }) => name === 'properties')?.text;
  const none = '<properties></properties>';
  const properties = transplant(propertiesOf(text) ?? none, split(propertiesOf(frozen) ?? none).parts, isSetting);
  const isWorthKeeping = split(properties).parts.length > 0;
  const donors = [
    ...split(frozen).parts.filter(({ name }) => name !== 'properties'),
    ...(isWorthKeeping ? [{ name: 'properties', text: properties }] : []),
  ];
  return transplant(text, donors, (name) => isProtected(name) || name === 'properties');
}

export function tryToParse(text: string): Element | undefined {
  try {
    return parseXml(text);
  } catch {
    return undefined;
  }
}

const dependencyVersions = (pom: Element): string[] =>
  [pom, ...select(pom, 'dependencyManagement')].flatMap((owner) =>
    select(owner, 'dependencies', 'dependency', 'version').map(({ text }) => text),
  );

/** The element with the donors in the places of its chosen children. */
function transplant(xml: string, donors: readonly Part[], isChosen: (name: string) => boolean): string {
  const { head, parts, tail } = split(xml);
  const left = new Map(donors.filter(({ name }) => isChosen(name)).map(({ name, text }) => [name, text]));
  const texts = parts.map(({ name, text }) => {
    const kept = isChosen(name) ? (left.get(name) ?? '') : text;
    left.delete(name);
    return kept;
  });
  return [head, ...texts, ...left.values(), tail].join('');
}

/** Cuts one well-formed element at its children. */
function split(xml: string): { head: string; parts: Part[]; tail: string } {
  const parts: Part[] = [];
  let [head, depth, cut] = ['', 0, 0];
  for (const { 0: tag, 1: closes, 2: name, index } of xml.matchAll(MARKUP)) {
    if (!name) continue;
    const [end, isEmpty] = [index + tag.length, tag.endsWith('/>')];
    if (!head && isEmpty) return { head: `${xml.slice(0, end - 2)}>`, parts, tail: `</${name}>` };
    if (!isEmpty) depth += closes ? -1 : 1;
    if (depth !== 1) continue;
    if (head) parts.push({ name, text: xml.slice(cut, end) });
    else head = xml.slice(0, end);
    cut = end;
  }
  return { head, parts, tail: xml.slice(cut) };
}
