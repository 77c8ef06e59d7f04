// asdf and mise choose a tool's version by a file of the project's. A fetch sees only manifests, and so gets that too.
import { quote } from './site.ts';
import type { Source } from './source.ts';
import { at, entriesOf, readText, readToml, stringsOf } from './toolchains/python/manifests.ts';
import type { Plan } from './toolchains/toolchain.ts';

const FILE = '.tool-versions';
/** A version may also be a path or a URL, which would let the project choose the program that holds the user's tokens. */
const PLAIN_CHOICE = /^[\w-]+( \w[\w.+-]*)+$/;

/** The project's choices, in the format that both managers read. */
async function choicesIn(source: Source): Promise<string> {
  const listed = (await readText(source, FILE)).split('\n').map((line) => line.replace(/#.*/s, ''));
  const settings = await Promise.all(['mise.toml', '.mise.toml'].map((name) => readToml(source, name)));
  const set = settings
    .flatMap(({ tools }) => entriesOf(tools))
    .map(([tool, choice]) => [tool, ...stringsOf(at(choice, 'version') ?? choice)].join(' '));
  const lines = [...listed, ...set].map((line) => line.trim().replace(/\s+/g, ' '));
  return lines.flatMap((line) => (PLAIN_CHOICE.test(line) ? `${line}\n` : [])).join('');
}

/** These plans, with the project's choice of versions in force for their fetches and their cache keys. */
export async function withToolVersions<Part extends Plan>(source: Source, parts: Part[]): Promise<Part[]> {
  const choices = await choicesIn(source);
  if (!choices) return parts;
  return parts.map(({ dependencies, versions, ...part }) => ({
    ...(part as Part),
    dependencies: dependencies && { ...dependencies, files: new Map([...dependencies.files, [FILE, choices]]) },
    versions: `printf %s ${quote(choices)} >${FILE}\n${versions}`,
  }));
}
