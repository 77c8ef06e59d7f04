/** The steps in which a role has a turn, by the start of their keys. Every other step is the host's. */
export const TURNS = [
  'chat',
  'explore',
  'interview',
  'propose-checks',
  'write-tests',
  'implement',
  'refactor',
  'repair',
  'prove',
  'revise',
  'review',
  'explain',
  'note',
  'walkthrough',
] as const;

export type TurnName = (typeof TURNS)[number];
