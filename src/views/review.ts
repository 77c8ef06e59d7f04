// What a review has found, and its wording, for the web app.
export {
  canBePosted,
  coverageInWords,
  gapsIn,
  linksInWords,
  REVIEWER_LABELS,
  REVIEWERS,
  reportOf,
  summaryOfOpinion,
  unfinishedTurn,
} from '../workflows/review/report.ts';
export { placeOf, verdictInWords } from '../workflows/task/verdicts.ts';
