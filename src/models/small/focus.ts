// A task that is about one function, put to a small model in the form that gets the shortest and most varied replies.
import { posix } from 'node:path';
import { fill } from '../../core/template.ts';
import correctPrompt from './correct-function.md?raw';
import { definitionsIn, functionNameIn, type Pieces, piecesOf } from './definitions.ts';
import descriptionPrompt from './description.md?raw';
import { type Files, filesShownIn } from './placing.ts';
import rewritePrompt from './rewrite-function.md?raw';

/** A longer function does more than its documentation says, and writing it anew would lose that. */
const MOST_LINES_REWRITTEN = 30;
const BLOCK = /^(`{3,}).*\n[\s\S]*?^\1$/gm;
const ABOUT_DOCS = /\b(docs?|docstrings?|document\w*|comments?)\b/i;
const COMMENT_MARKS = /"""|'''|\*\/|^[ \t]*(\/\*+|\*|\/\/+|#|--)?[ \t]*/gm;

interface Subject extends Pieces {
  name: string;
  /** The whole definition. */
  text: string;
  /** Its documentation, without the marks of a comment. */
  description: string;
}

/**
 * The prompt anew, if its words name just one function of the files. Such a model copies what it is shown, so the
 * function's documentation moves out of the code. If it is the one to be `rewritten`, its body is left out too.
 */
export function focusedOnFunction(prompt: string, rewritten: string | undefined): string | undefined {
  const subject = subjectOf(prompt);
  if (!subject) return undefined;
  const { name, text, description, signature, body } = subject;
  const hidesBody = name === rewritten;
  if (!hidesBody && !isAboutOneFile(prompt)) return undefined;

  const shown = prompt.replace(text, () => (hidesBody ? signature.trimEnd() : signature + body));
  const ending = hidesBody ? fill(rewritePrompt, { name }) : fill(correctPrompt);
  return [description && fill(descriptionPrompt, { name, description }), shown, ending].filter(Boolean).join('\n\n');
}

/** The name of the prompt's function, if it is short and documented, and a test that fails with `failure` is about it. */
export function functionToRewrite(prompt: string, failure: string): string | undefined {
  const subject = subjectOf(prompt);
  if (!subject?.description || subject.body.split('\n').length > MOST_LINES_REWRITTEN) return undefined;
  return failure.split(/\W+/).includes(subject.name) ? subject.name : undefined;
}

function subjectOf(prompt: string): Subject | undefined {
  const words = wordsOf(prompt);
  const [named, other] = functionsNamedIn(words, filesShownIn(prompt));
  if (!named || other || ABOUT_DOCS.test(words)) return undefined;
  const pieces = piecesOf(named.text);
  const description = `${pieces.comments}${pieces.docstring}`.replace(COMMENT_MARKS, '').trim();
  return pieces.signature ? { ...named, ...pieces, description } : undefined;
}

const wordsOf = (prompt: string): string => prompt.replace(BLOCK, '');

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
      return name && mentioned.has(name) ? { name, text: text.trimEnd() } : [];
    }),
  );
}

/** Whether one file is shown, and the words name no other of its kind but tests. */
function isAboutOneFile(prompt: string): boolean {
  const [path = '', other] = filesShownIn(prompt).keys();
  const named = (wordsOf(prompt).match(/[\w/.-]*\w/g) ?? []).filter(
    (word) => posix.extname(word) === posix.extname(path),
  );
  return !other && named.every((word) => path.endsWith(word) || /test|spec/i.test(word));
}
