import { randomBytes } from 'node:crypto';

const LIFE_MS = 5 * 60_000;

/** A code is offered again only while this much of its life is left, so that whoever scans it has time to use it. */
const LEAST_LEFT_MS = 2 * 60_000;

/** Codes that stand in for the token where an address can be seen or kept. Each works once, and only for minutes. */
export class Codes {
  readonly #token: string;
  /** When each one ends. */
  readonly #ends = new Map<string, number>();
  /** For each code that has been printed, how to print the one that replaces it. */
  readonly #reprints = new Map<string, () => void>();

  constructor(token: string) {
    this.#token = token;
  }

  /** The code that a page is showing, if that is still good, or else a new one. */
  offer(shown = '', now = Date.now()): string {
    for (const [code, end] of this.#ends) if (end <= now) this.#ends.delete(code);
    if ((this.#ends.get(shown) ?? 0) - now > LEAST_LEFT_MS) return shown;
    const code = randomBytes(16).toString('base64url');
    this.#ends.set(code, now + LIFE_MS);
    return code;
  }

  /** Prints a code, and a good one in its place whenever somebody comes too late with one that was printed. */
  keepPrinted(print: (code: string) => void): void {
    let printed: string | undefined;
    const renew = (): void => {
      const code = this.offer(printed);
      if (code === printed) return;
      printed = code;
      this.#reprints.set(code, renew);
      print(code);
    };
    renew();
  }

  /** Gives the token for a good code, and uses the code up. */
  redeem(code: string, now = Date.now()): string | undefined {
    const end = this.#ends.get(code) ?? 0;
    this.#ends.delete(code);
    if (now < end) return this.#token;
    this.#reprints.get(code)?.();
    return undefined;
  }
}
