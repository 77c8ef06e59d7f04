// Apart from the config's schema, so that the command line can name these without loading it.

export const AUTO_ACCEPT_LEVELS = ['off', 'safe', 'all', 'sandbox'] as const;
export const STAGES = ['plan', 'implement', 'repair', 'review'] as const;
export const THINK_LEVELS = ['off', 'low', 'medium', 'high'] as const;
export const MODES = ['casual', 'planning', 'agent', 'research'] as const;
export const REQUIRED_PROOFS = ['proven', 'covered', 'partial', 'none'] as const;
export const ACCEPTABLE_VERDICTS = ['green', 'no-worse', 'tests-changed', 'suspect', 'unchecked', 'red'] as const;

export type Mode = (typeof MODES)[number];
export type RequiredProof = (typeof REQUIRED_PROOFS)[number];
