// The languages that Belay can parse. Light to import: a grammar loads only when a file needs it.

/** TypeScript and JSX count as `javascript`, and C as `cpp`, since their grammars name things alike. */
export type Language = 'javascript' | 'python' | 'go' | 'rust' | 'java' | 'cpp';

export interface Dialect {
  language: Language;
  grammar: string;
}

const DIALECTS: readonly (Dialect & { extension: RegExp })[] = [
  { extension: /\.([cm]?js|jsx)$/i, language: 'javascript', grammar: 'javascript' },
  { extension: /\.[cm]?ts$/i, language: 'javascript', grammar: 'typescript' },
  { extension: /\.tsx$/i, language: 'javascript', grammar: 'tsx' },
  { extension: /\.py$/i, language: 'python', grammar: 'python' },
  { extension: /\.go$/i, language: 'go', grammar: 'go' },
  { extension: /\.rs$/i, language: 'rust', grammar: 'rust' },
  { extension: /\.java$/i, language: 'java', grammar: 'java' },
  { extension: /\.(c|cc|cpp|cxx|h|hh|hpp|hxx)$/i, language: 'cpp', grammar: 'cpp' },
];

export const dialectOf = (path: string): Dialect | undefined => DIALECTS.find(({ extension }) => extension.test(path));
