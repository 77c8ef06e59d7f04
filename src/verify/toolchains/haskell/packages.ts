import { posix } from 'node:path';
import picomatch from 'picomatch';
import { type Source, textOf } from '../../source.ts';
import { fieldsOf, parseCabal, wordsOf } from './cabal-file.ts';

export interface Suite {
  name: string;
  /** Its source folders and the possible places of its main file, relative to the project. */
  folders: string[];
  mains: string[];
}

export interface Package {
  name: string;
  folder: string;
  suites: Suite[];
}

export const cabalFilesOf = ({ files }: Source): string[] =>
  [...files.keys()].filter((path) => /[^/]\.cabal$/.test(path));

/** The packages that cabal sees from a folder: those that its cabal.project lists, or else its own. */
export async function packagesAt(source: Source, root: string): Promise<Package[]> {
  const [content] = (await source.read([posix.join(root, 'cabal.project')])).values();
  const project = parseCabal(textOf(content));
  const listed = [...wordsOf(project, 'packages'), ...wordsOf(project, 'optional-packages')];
  const globs = (listed.length > 0 ? listed : ['.']).map((glob) =>
    posix.join(root, glob, glob.endsWith('.cabal') ? '' : '*.cabal'),
  );
  const isListed = picomatch(globs);
  return readPackages(
    source,
    cabalFilesOf(source).filter((path) => isListed(path)),
  );
}

export async function readPackages(source: Source, paths: readonly string[]): Promise<Package[]> {
  return [...(await source.read(paths))].map(([path, content]) => {
    const [folder, blocks] = [posix.dirname(path), parseCabal(textOf(content))];
    const suites = blocks.flatMap((stanza): Suite | [] => {
      if (stanza.name !== 'test-suite') return [];
      const fields = fieldsOf(stanza);
      const listed = wordsOf(fields, 'hs-source-dirs');
      const folders = (listed.length > 0 ? listed : ['.']).map((each) => posix.join(folder, each, '.'));
      const mains = folders.map((each) => posix.join(each, wordsOf(fields, 'main-is')[0] ?? ''));
      return { name: stanza.rest.split(/\s/)[0] as string, folders, mains };
    });
    return { name: wordsOf(blocks, 'name')[0] ?? posix.basename(path, '.cabal'), folder, suites };
  });
}
