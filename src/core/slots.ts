export type Slots = <T>(work: () => Promise<T>) => Promise<T>;

/** Lets this many pieces of work be under way at once. The others wait, first come first served. */
export function slots(count: number): Slots {
  const waiting: (() => void)[] = [];
  let free = count;
  return async (work) => {
    if (free > 0) free--;
    else await new Promise<void>((take) => waiting.push(take));
    try {
      return await work();
    } finally {
      const next = waiting.shift();
      if (next) next();
      else free++;
    }
  };
}

export const oneAtATime = (): Slots => slots(1);
