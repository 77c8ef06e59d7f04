import type { Picker } from '../models/route.ts';

/** Lets the person choose among the backends that were found. Absent where there is nobody to ask. */
export const pickAtTerminal = (): Picker | undefined =>
  process.stderr.isTTY && process.stdin.isTTY
    ? async (options) => {
        const dialogue = new (await import('./dialogue.ts')).Dialogue();
        try {
          return await dialogue.choose('Which backend? (`belay setup` saves a choice)', options, {
            usual: options[0]?.name,
          });
        } finally {
          dialogue.close();
        }
      }
    : undefined;
