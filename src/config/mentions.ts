const MOST_MENTIONS = 200;
const MENTION = /(?<![^\s([*])@(?:"([^"\n]{1,1000})"|((?:\\.|[^\s\\]){1,1000}))/g;

/**
 * The `@paths` in a text, outside its code. Each comes as its possible readings, longest first, since a path may end in
 * a bracket and so may the sentence around it.
 */
export function mentionsIn(text: string): string[][] {
  const found = [...withoutCode(text).matchAll(MENTION)].slice(0, MOST_MENTIONS);
  return found.map(([, quoted, bare = '']) => (quoted ? [quoted] : readingsOf(bare.replace(/\\(.)/g, '$1'))));
}

function readingsOf(word: string): string[] {
  const shorter = word.replace(/('s|[.,;:!?)\]'"*])$/, '');
  return shorter === word || shorter === '' ? [word] : [word, ...readingsOf(shorter)];
}

function withoutCode(text: string): string {
  let fence: string | undefined;
  const prose = text.split(/\r\n?|\n/).filter((line) => {
    const marks = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1];
    if (fence === undefined) fence = marks;
    else if (marks?.startsWith(fence)) fence = undefined;
    return fence === undefined && marks === undefined;
  });
  return prose.join('\n').replace(/`[^`\n]*`/g, ' ');
}
