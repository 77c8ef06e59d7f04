// Whether an owner on another machine is alive. Only the database's clock is read, so the machines' need not agree.
import { randomUUID } from 'node:crypto';
import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import type { Owner } from '../../core/events.ts';
import { isRunning, thisProcess } from '../owner.ts';
import type { Database } from './database.ts';

export const LEASE_SECONDS = 10;
export const RENEWAL_MS = 2000;

const RENEW = `
  WITH forgotten AS (DELETE FROM belay.leases WHERE renewed < now() - interval '1 day' AND id != $1)
  INSERT INTO belay.leases VALUES ($1, now(), $2) ON CONFLICT (id) DO UPDATE SET renewed = now(), is_worker = $2`;

// Nobody can renew while the server is down, so its start counts as a renewal. A renewal lies ahead where the clock has
// been set back since, and then counts as made just now, once.
const HELD = `
  WITH ahead AS (UPDATE belay.leases SET renewed = now() WHERE renewed > now() + interval '1 s')
  SELECT FROM belay.leases
  WHERE (renewed > now() - interval '${LEASE_SECONDS} s'
    OR pg_postmaster_start_time() BETWEEN now() - interval '${LEASE_SECONDS} s' AND now())`;

/** Linux's name for the set of processes that this one can see. Each container has its own. */
function namespace(): string | undefined {
  return process.platform === 'linux' ? readlinkSync('/proc/self/ns/pid') : undefined;
}

/** This process's sign of life, and its view of the others'. */
export class Lease {
  readonly #database: Database;
  readonly #process = { ...thisProcess(), machine: hostname(), namespace: namespace() };
  #id = randomUUID();
  #isWorker = false;
  #renewals: NodeJS.Timeout | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  get owner(): Owner {
    return { ...this.#process, lease: this.#id };
  }

  /** From now on, for as long as the process runs. */
  async hold(): Promise<void> {
    await this.#database.query(RENEW, this.#id, this.#isWorker);
    const renew = (): Promise<unknown> => this.#database.queryOnce(RENEW, this.#id, this.#isWorker).catch(() => {});
    this.#renewals ??= setInterval(renew, RENEWAL_MS).unref();
  }

  holdAsWorker(): Promise<void> {
    this.#isWorker = true;
    return this.hold();
  }

  /** Lets the claims made so far lapse, although the process lives on. */
  abandon(): void {
    this.#id = randomUUID();
  }

  close(): void {
    clearInterval(this.#renewals);
  }

  async isHeldBy(owner: Owner): Promise<boolean> {
    if (!owner.lease || (this.#canSee(owner) && !isRunning(owner))) return false;
    return (await this.#database.query(`${HELD} AND id = $1`, owner.lease)).length > 0;
  }

  async isHeldByAnyWorker(): Promise<boolean> {
    return (await this.#database.query(`${HELD} AND is_worker`)).length > 0;
  }

  /** The end of such a process is known at once, with no wait for its lease. */
  #canSee({ machine, namespace, birth }: Owner): boolean {
    const own = this.#process;
    const boot = birth?.split('/')[0];
    return machine === own.machine && namespace === own.namespace && own.birth?.startsWith(`${boot}/`) === true;
  }
}
