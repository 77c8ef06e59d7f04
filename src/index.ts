// The library. Its contract is library/api.d.ts, and bin/library.mjs names each export again.
export { openHarness } from './library/harness.ts';
export { concernsWith } from './library/receipts.ts';
export { tool } from './library/roles.ts';
