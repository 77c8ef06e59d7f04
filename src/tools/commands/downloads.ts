import { basename } from 'node:path';
import { nodesOf, wordsOf } from './syntax.ts';

/** The commands that download packages, by their first words. Yarn installs when it is given no word at all. */
const DOWNLOADING = [
  /^(npm|pnpm|bun) (install|i|ci|add|update|up|upgrade)( |$)/,
  /^yarn($| (install|add|up|upgrade)( |$))/,
  /^(uv |python[\d.]* )?(pip[\d.]*|pipx) (install|download)( |$)/,
  /^(uv|poetry|pdm|pipenv) (add|install|sync|lock|update)( |$)/,
  /^go get( |$)/,
  /^cargo (add|install|update)( |$)/,
  /^(bundle|gem|composer) (install|add|update|require)( |$)/,
  /^(apt|apt-get|apk|dnf|yum|brew|conda|mamba) (install|add|update)( |$)/,
];

/** With one of these, a command needs no network, or talks to a server of its own. */
const SELF_SUFFICIENT =
  /^(-h|-v|--(help|version|offline|no-index|no-build-isolation|local)|--(registry|index-url)(=.*)?)$/;
/** Words that may stand before the program, with the numbers and variables that they take. */
const LEAD_IN = /^(sudo|env|time|timeout|nice|command|exec|corepack|\d[\d.]*[smh]?|\w+=.*)$/;
/** The next word is the value of these, and so no subcommand. */
const TAKES_VALUE = /^(-C|-F|--(prefix|cwd|dir|directory|project|filter|workspace))$/;

/** The installers that keep all that they download in the project's own folder. */
const LOCAL = /^(npm|yarn|bun|composer|uv) /;
const GLOBAL = /^(-g|--(global|system|user|location=global)|global)$/;

/** Where a shell line would download packages to, if it would, as far as its words tell. */
export function downloadsIn(line: string): 'into the project' | 'elsewhere' | undefined {
  const downloads = (nodesOf(line) ?? []).flatMap((node) => {
    const words = node.type === 'Command' ? wordsOf(node).map(({ value }) => value) : [];
    const operands = words.filter((word, n) => !word.startsWith('-') && !TAKES_VALUE.test(words[n - 1] ?? ''));
    const [program = '', ...rest] = operands.slice(operands.findIndex((word) => !LEAD_IN.test(word)));
    const command = [basename(program), ...rest].join(' ');
    const isLookup = words[0] === 'command' && /^-[vV]$/.test(words[1] ?? '');
    if (isLookup || !DOWNLOADING.some((pattern) => pattern.test(command))) return [];
    if (words.some((word) => SELF_SUFFICIENT.test(word))) return [];
    const isInVenv = /^(pip|python)[\d.]* /.test(command) && /venv\/bin\//.test(line);
    return { isLocal: (LOCAL.test(`${command} `) || isInVenv) && !words.some((word) => GLOBAL.test(word)) };
  });
  if (downloads.length === 0) return undefined;
  return downloads.every(({ isLocal }) => isLocal) ? 'into the project' : 'elsewhere';
}
