// Poetry and Pipenv write a dependency as a name and a table. These become requirements as pip takes them.
import { at, entriesOf, listOf, stringsOf } from './manifests.ts';

/** `^1.2`, `~1.2` and a bare `1.2` in the standard notation. Of alternatives, the last stands. */
export function versionsOf(constraint: string): string[] {
  const clauses = (constraint.split('|').at(-1) as string).matchAll(/([\^~=!<>]*)\s*v?(\d[\w.*+!-]*)/g);
  return [...clauses].flatMap(([, operator = '', version = '']) => {
    if (operator !== '^' && operator !== '~') return `${operator.replace(/^=?$/, '==')}${version}`;
    const parts = (/^\d+(\.\d+)*/.exec(version) as RegExpExecArray)[0].split('.').map(Number);
    const fixed = operator === '~' ? 1 : parts.findIndex((part, index) => part > 0 || index === parts.length - 1);
    const limit = parts.slice(0, fixed + 1);
    limit.push((limit.pop() as number) + 1);
    return [`>=${version.replace('.*', '')}`, `<${limit.join('.')}`];
  });
}

/** Where a dependency comes from, if not from an index. uv's sources have the same keys. */
export function urlOf(entry: unknown): string | undefined {
  const text = (...keys: string[]): string | undefined => keys.flatMap((key) => stringsOf(at(entry, key)))[0];
  const [git, revision, folder] = [text('git'), text('rev', 'tag', 'branch', 'ref'), text('subdirectory')];
  if (!git) return text('url', 'file', 'path');
  return `git+${git.replace(/^git\+/, '')}${revision ? `@${revision}` : ''}${folder ? `#subdirectory=${folder}` : ''}`;
}

function requirementOf(name: string, entry: unknown): string {
  const [extras, url] = [stringsOf(at(entry, 'extras')), urlOf(entry)];
  const versions = versionsOf(stringsOf(at(entry, 'version') ?? entry).join());
  const pythons = versionsOf(stringsOf(at(entry, 'python')).join());
  const markers = [
    ...stringsOf(at(entry, 'markers')).map((marker) => `(${marker})`),
    ...stringsOf(at(entry, 'platform')).map((platform) => `sys_platform == '${platform}'`),
    ...pythons.map((clause) => clause.replace(/^(\D+)(.*)/, "python_full_version $1 '$2'")),
  ];
  const wanted = `${name}${extras.length > 0 ? `[${extras}]` : ''}${url ? ` @ ${url}` : versions}`;
  return markers.length > 0 ? `${wanted} ; ${markers.join(' and ')}` : wanted;
}

/** The requirements in a table of dependencies: those that are not optional, or else those that are named. */
export const requirementsOf = (table: unknown, named?: readonly string[]): string[] =>
  entriesOf(table).flatMap(([name, entries]) =>
    listOf(entries)
      .filter((entry) => (named ? named.includes(name) : name !== 'python' && !at(entry, 'optional')))
      .map((entry) => requirementOf(name, entry)),
  );
