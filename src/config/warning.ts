import { UserError } from '../core/errors.ts';

export type Warn = (text: string) => void;

/** For a file that Belay can do without: what is wrong with it becomes a warning. */
export function orWarn<T>(warn: Warn, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    warn(error.message);
    return undefined;
  }
}
