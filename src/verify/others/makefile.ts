// The little that can be read off a Makefile without running it.

export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

const RULE = /^([^\s:=#][^:=#\n]*)::?(?![:=])(.*)\n?((?:\t.*\n?)*)/gm;
const VARIABLE = /^(?:export +)?(\w+) *[:?]*= *(.*)$/gm;

interface Rule {
  targets: string[];
  prerequisites: string;
  recipe: string;
}

const unfolded = (text: string): string => text.replaceAll('\r\n', '\n').replace(/\\\n\s*/g, ' ');

export const rulesOf = (makefile: string): Rule[] =>
  [...unfolded(makefile).matchAll(RULE)].map(([, targets = '', prerequisites = '', recipe = '']) => ({
    targets: targets.trim().split(/\s+/),
    prerequisites: prerequisites.replace(/#.*/, '').trim(),
    recipe,
  }));

/** A target's recipe as shell text. A variable that the Makefile does not set is empty. */
export function recipeOf(makefile: string, target: string): string {
  const values = new Map(
    [...unfolded(makefile).matchAll(VARIABLE)].map(([, name, value = '']) => [name, value.trim()]),
  );
  const recipes = rulesOf(makefile).flatMap(({ targets, recipe }) => (targets.includes(target) ? recipe : []));
  return recipes
    .join('\n')
    .replace(/^\t[@+-]*/gm, '')
    .replace(/(?<!\$)\$[({](\w+)[)}]/g, (_, name: string) => values.get(name) ?? '')
    .replaceAll('$$', '$');
}
