// What a review has found, and its wording, for the web app.
export {
  canBePosted,
  coverageInWords,
  FROM_EARLIER_PASS,
  gapsIn,
  linksInWords,
  REVIEWER_LABELS,
  REVIEWERS,
  reportOf,
  summaryOfOpinion,
  unfinishedTurn,
  verdictsIn,
} from '../workflows/review/report.ts';
export { placeOf, verdictInWords } from '../workflows/task/verdicts.ts';
