// What may load code into Maven as it reads POMs: extensions, plugins, a parent from a repository, and their settings.
import { posix } from 'node:path';
import { textOf } from '../../source.ts';
import { type Element, printXml, select, textAt } from '../../xml.ts';
import { tryToParse } from './pom.ts';

const PLAIN = new Set(
  `modelVersion groupId artifactId version packaging dependencies dependencyManagement modules name description url
  inceptionYear organization licenses developers contributors mailingLists scm issueManagement ciManagement`.split(
    /\s+/,
  ),
);
const VERSION = /^\d[\w.+-]*$/;
/** In another encoding, Maven might read other elements than Belay does. */
const ODD_ENCODING = /^\s*<\?xml[^>]*encoding\s*=\s*["'](?!(utf-8|iso-8859-\d+|us-ascii|windows-125\d)["'])/i;

export function programsOf(files: ReadonlyMap<string, Buffer>): Map<string, string> {
  const texts = new Map([...files].map(([path, content]) => [path, textOf(content)]));
  const poms = new Map(
    [...texts].map(([path, text]) => [path, ODD_ENCODING.test(text) ? undefined : tryToParse(text)]),
  );

  /** Such a parent is judged as a file of its own. */
  function isInTree(path: string, parent: Element): boolean {
    const place = posix.join(posix.dirname(path), select(parent, 'relativePath')[0]?.text ?? '..');
    const pom = poms.get(place) ?? poms.get(posix.join(place, 'pom.xml'));
    if (!pom || pom === poms.get(path)) return false;
    return ['groupId', 'artifactId', 'version'].every(
      (key) => textAt(parent, key) === (textAt(pom, key) || textAt(pom, 'parent', key)),
    );
  }
  function partsOf(path: string, owner: Element): Element[] {
    return owner.children.flatMap((child) => {
      if (child.name === 'profiles') return child.children.flatMap((profile) => partsOf(path, profile));
      if (child.name === 'properties') return child.children;
      return PLAIN.has(child.name) || (child.name === 'parent' && isInTree(path, child)) ? [] : child;
    });
  }

  const parts = [...poms].map(([path, pom]) => [path, pom && partsOf(path, pom)] as const);
  const all = parts.flatMap(([, elements = []]) => elements.map(printXml)).join('');
  const isCode = ({ name, text, children }: Element): boolean =>
    children.length > 0 || !VERSION.test(text) || all.includes(`\${${name}}`);
  return new Map(
    parts.map(([path, elements]) => [path, elements?.filter(isCode).map(printXml).join('') ?? texts.get(path) ?? '']),
  );
}
