// The little that can be read off a Makefile without running it.

export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

const RULE = /^([^\s:=#][^:=#\n]*)::?(?![:=])(.*)\n?((?:\t.*\n?)*)/gm;
const VARIABLE = /^(?:export +)?(\w+) *[:?]*= *(.*)$/gm;
const REFERENCE = /(?<!\$)\$[({](\w+)[)}]/g;

export interface Rule {
  targets: string[];
  prerequisites: string;
  recipe: string;
}

const unfolded = (text: string): string => text.replaceAll('\r\n', '\n').replace(/\\\n\s*/g, ' ');

function variablesOf(makefile: string): Map<string | undefined, string> {
  return new Map([...unfolded(makefile).matchAll(VARIABLE)].map(([, name, value = '']) => [name, value.trim()]));
}

/** The rules, with the variables that the Makefile sets filled into the names of their targets. */
export function rulesOf(makefile: string): Rule[] {
  const values = variablesOf(makefile);
  return [...unfolded(makefile).matchAll(RULE)].map(([, targets = '', prerequisites = '', recipe = '']) => ({
    targets: targets
      .replace(REFERENCE, (whole, name: string) => values.get(name) ?? whole)
      .trim()
      .split(/\s+/),
    prerequisites: prerequisites.replace(/#.*/, '').trim(),
    recipe,
  }));
}

/** A target's recipe as shell text. A variable that the Makefile does not set is empty. */
export function recipeOf(makefile: string, target: string): string {
  const values = variablesOf(makefile);
  const recipes = rulesOf(makefile).flatMap(({ targets, recipe }) => (targets.includes(target) ? recipe : []));
  return recipes
    .join('\n')
    .replace(/^\t[@+-]*/gm, '')
    .replace(REFERENCE, (_, name: string) => values.get(name) ?? '')
    .replaceAll('$$', '$');
}
