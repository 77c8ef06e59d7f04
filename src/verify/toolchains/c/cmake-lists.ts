const COMMAND = /\b\w+\s*\([^()]*\)/g;
const LISTS_FILES =
  /^(add_(library|executable)|target_(sources|link_libraries|include_directories)|find_package)\s*\(|^set\s*\(\s*\w*(sources|srcs?|headers)\s/i;

/** A CMakeLists.txt is a program, so it is restored whole unless only its lists of sources and libraries changed. */
export const restoreCmakeLists = (text: string, frozen: string): string =>
  gistOf(text) === gistOf(frozen) ? text : frozen;

const gistOf = (text: string): string =>
  text
    .replace(/^[ \t]*#(?!\[|\]).*/gm, '')
    .replace(COMMAND, (command) => (LISTS_FILES.test(command) && !/test/i.test(command) ? '' : command))
    .replace(/\s+/g, ' ')
    .trim();
