// A receipt in words, for the web app.
export { labelOf } from '../verify/check-label.ts';
export { summaryOf } from '../verify/explain.ts';
export { placeOf, standingOf, toneOfReceipt } from '../verify/proof/words.ts';
