// A task that is about one function, put to a small model in the form that gets the shortest and most varied replies.
import { posix } from 'node:path';
import { fill } from '../../core/template.ts';
import correctPrompt from './correct-function.md?raw';
import { definitionsIn, functionNameIn, piecesOf } from './definitions.ts';
import descriptionPrompt from './description.md?raw';
import type { Files } from './placing.ts';
import rewritePrompt from './rewrite-function.md?raw';

/** A longer function does more than its documentation says, and writing it anew would lose that. */
const MOST_LINES_REWRITTEN = 30;
const BLOCK = /^(`{3,}).*\n[\s\S]*?^\1$/gm;
const ABOUT_DOCS = /\b(docs?|docstrings?|document\w*|comments?)\b/i;
const COMMENT_MARKS = /"""|'''|\*\/|^[ \t]*(\/\*+|\*|\/\/+|#|--)?[ \t]*/gm;

/**
 * The prompt anew, if its words name just one function of the files. Such a model copies what it is shown, so the
 * function's documentation moves out of the code, and `rewrites` leaves out its body too.
 */
export function focusedOnFunction(prompt: string, files: Files, rewrites: boolean): string | undefined {
  const words = prompt.replace(BLOCK, '');
  const [subject, other] = functionsNamedIn(words, files);
  if (!subject || other || ABOUT_DOCS.test(words)) return undefined;
  const { name, text } = subject;
  const { comments, signature, docstring, body } = piecesOf(text.trimEnd());
  const description = `${comments}${docstring}`.replace(COMMENT_MARKS, '').trim();
  const hidesBody = rewrites && description !== '' && body.split('\n').length <= MOST_LINES_REWRITTEN;
  if (!signature || !(hidesBody || isAboutOneFile(words, files))) return undefined;

  const shown = prompt.replace(text.trimEnd(), () => (hidesBody ? signature.trimEnd() : signature + body));
  const ending = hidesBody ? fill(rewritePrompt, { name }) : fill(correctPrompt);
  return [description && fill(descriptionPrompt, { name, description }), shown, ending].filter(Boolean).join('\n\n');
}

/** The model saw no documentation in the code, so any that it writes must not take the place of the real one. */
export const withoutDocs = (code: string): string =>
  [...definitionsIn(code).values()]
    .map(piecesOf)
    .map(({ signature, body }) => signature + body)
    .join('')
    .trimEnd();

function functionsNamedIn(words: string, files: Files): { name: string; text: string }[] {
  const mentioned = new Set(words.match(/\w+(?!\w|\.\w)/g));
  return [...files.values()].flatMap((content) =>
    [...definitionsIn(content)].flatMap(([head, text]) => {
      const name = functionNameIn(head);
      return name && mentioned.has(name) ? { name, text } : [];
    }),
  );
}

/** Whether one file is shown, and the words name no other of its kind but tests. */
function isAboutOneFile(words: string, files: Files): boolean {
  const [path = '', other] = files.keys();
  const named = (words.match(/[\w/.-]*\w/g) ?? []).filter((word) => posix.extname(word) === posix.extname(path));
  return !other && named.every((word) => path.endsWith(word) || /test|spec/i.test(word));
}
