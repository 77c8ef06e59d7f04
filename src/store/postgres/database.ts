import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { codeOf, messageOf, Outage, UsageError, UserError } from '../../core/errors.ts';

/** How long a statement waits for a database that has gone away, as in a restart or a failover. */
const PATIENCE_MS = 60_000;
const RETRY_MS = 250;
/** A broken connection, a server that is stopping or starting, and one with no connection to spare. */
const PASSING = /^(08...|57P0[123]|53300)$/;

const FORM =
  'BELAY_DATABASE_URL must look like postgres://USER:PASSWORD@HOST:5432/DATABASE. ' +
  'In a password, write / as %2F, ? as %3F and # as %23.';

/** Names a database without its password. A URL that could be misread is refused, and never shown. */
function nameOf(url: string): string {
  if (!/^postgres(ql)?:\/\/(?!.*[/?#].*@)/i.test(url) || !URL.canParse(url)) throw new UsageError(FORM);
  const { host, pathname } = new URL(url);
  return `${host}${pathname}`;
}

/** The connections to one database. No transaction spans two statements, so a frozen process holds no lock. */
export class Database {
  readonly name: string;
  readonly settings: pg.PoolConfig;
  readonly #pool: pg.Pool;

  constructor(url: string) {
    this.name = nameOf(url);
    this.settings = {
      connectionString: url,
      application_name: 'belay',
      max: 4,
      keepAlive: true,
      connectionTimeoutMillis: 5000,
      query_timeout: 60_000,
      allowExitOnIdle: true,
    };
    // An idle connection that breaks is replaced at the next query.
    this.#pool = new pg.Pool(this.settings).on('error', () => {});
  }

  /** Waits out an outage. A statement whose answer was lost is sent again, so it must be safe to repeat. */
  async query<Row>(sql: string, ...parameters: unknown[]): Promise<Row[]> {
    for (let deadline: number | undefined; ; await sleep(RETRY_MS)) {
      try {
        return await this.queryOnce(sql, ...parameters);
      } catch (error) {
        deadline ??= performance.now() + PATIENCE_MS;
        if (!(error instanceof Outage) || this.#pool.ending || performance.now() > deadline) throw error;
      }
    }
  }

  async queryOnce<Row>(sql: string, ...parameters: unknown[]): Promise<Row[]> {
    try {
      return (await this.#pool.query(sql, parameters)).rows;
    } catch (error) {
      const what = `the PostgreSQL store ${this.name}: ${messageOf(error) || codeOf(error)}.`;
      throw error instanceof pg.DatabaseError && !PASSING.test(error.code ?? '')
        ? new UserError(`Cannot use ${what} Mend that, or check BELAY_DATABASE_URL.`)
        : new Outage(`Cannot reach ${what} Start its server, or check BELAY_DATABASE_URL.`);
    }
  }

  close(): Promise<void> {
    return this.#pool.end();
  }
}
