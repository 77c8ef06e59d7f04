// What tasks and choices are called, for the web app.

export { wordsForChoice } from '../workflows/phased/gates.ts';
export { nameFor, nameForReview } from '../workflows/task/name.ts';
