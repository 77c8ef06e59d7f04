// CMake's FetchContent downloads while a project is configured, and a check has no network. So Belay reads the
// declarations and downloads what they name through a project of its own, in which none of the project's code runs.
import { join } from 'node:path';
import { shellOnline } from '../../online.ts';
import type { Dependencies } from '../toolchain.ts';

const SOURCES = '.belay-deps/cmake';
const DECLARATION = /FetchContent_Declare\s*\(\s*([\w-]+)([^)]*)\)/gi;
const SETTING = /\b(?:set|option)\s*\(\s*(\w+)\s+"?([^\s")]+)/gi;
/** Nothing here can be a path of this machine, a command, or an option of git's. */
const ARGUMENT =
  /\b(?:(GIT_REPOSITORY|URL)\s+"?(https?:\/\/[\w.:/@%+~=?&-]+)|(GIT_TAG|GIT_SHALLOW|URL_HASH|URL_MD5)\s+"?(\w[\w./=-]*))(?=["\s]|$)/g;

/** What these CMake scripts declare, if anything. A download that fails may be one that the build does not need. */
export function fetchedContent(scripts: readonly string[]): Dependencies | undefined {
  const text = scripts.join('\n');
  const values = new Map([...text.matchAll(SETTING)].map(([, name, value]) => [name, value]));
  const files = new Map<string, string>();
  for (const [, name = '', body = ''] of text.matchAll(DECLARATION)) {
    const filled = body.replace(/\$\{(\w+)\}/g, (whole, variable) => values.get(variable) ?? whole);
    const given = [...filled.matchAll(ARGUMENT)].map((match) => match.slice(1).filter(Boolean).join(' '));
    const path = `${name.toUpperCase()}/CMakeLists.txt`;
    // As in CMake, the first declaration of a name stands.
    if (given.some((each) => each.includes('://')) && !files.has(path)) files.set(path, projectFor(given));
  }
  if (files.size === 0) return undefined;
  return {
    files,
    folders: [SOURCES],
    async fetch(site) {
      const script = `status=0; for name in *; do
        cmake -S "$name" -B "$name/build" && mkdir -p ${SOURCES} && mv "$name/build/_deps/content-src" "${SOURCES}/$name" || status=1
      done; exit $status`;
      if (!(await shellOnline(site, script)).ok) site.onIncomplete?.();
    },
    needs: (folder) => ({ env: { BELAY_CMAKE_SOURCES: join(folder, SOURCES) }, mounts: [] }),
  };
}

/** With no CMakeLists.txt in SOURCE_SUBDIR, CMake downloads the content and runs none of it. */
const projectFor = (given: readonly string[]): string => `cmake_minimum_required(VERSION 3.18)
project(fetch NONE)
include(FetchContent)
FetchContent_Declare(content ${given.join(' ')} SOURCE_SUBDIR belay-runs-nothing)
FetchContent_MakeAvailable(content)
`;

/** Shell text that tells a build folder where the downloads are, whoever then configures it. */
export const useFetchedContent = (
  buildFolder: string,
): string => `for source in "\${BELAY_CMAKE_SOURCES:-/nowhere}"/*; do
  [ ! -d "$source" ] || echo "FETCHCONTENT_SOURCE_DIR_\${source##*/}:PATH=$source" >>${buildFolder}/CMakeCache.txt
done`;
