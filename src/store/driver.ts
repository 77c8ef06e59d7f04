export type Parameter = string | number | Uint8Array | null;

/** The little that Belay needs of SQLite. */
export interface Database {
  exec(sql: string): void;
  query<Row>(sql: string, ...parameters: Parameter[]): Row[];
  close(): void;
}

interface Statement {
  all(...parameters: unknown[]): unknown[];
}

type Driver = new (path: string) => Omit<Database, 'query'> & { prepare(sql: string): Statement };

/** Node's own SQLite where it has one, without its notice that the module is experimental. */
function builtIn(): Driver | undefined {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return (process.getBuiltinModule('node:sqlite') as { DatabaseSync: Driver } | undefined)?.DatabaseSync;
  } finally {
    process.emitWarning = emitWarning;
  }
}

export function openDatabase(path: string): Database {
  const native = builtIn();
  // A plain `require` has libsql bundled, which saves most of its loading time, and runs it only where it is needed.
  const database = new (native ?? (require('libsql') as Driver))(path);
  const statements = new Map<string, Statement>();
  return {
    exec: (sql) => database.exec(sql),
    close: () => database.close(),
    query<Row>(sql: string, ...parameters: Parameter[]): Row[] {
      const statement = statements.get(sql) ?? database.prepare(sql);
      statements.set(sql, statement);
      // libsql aborts the process on a lone Buffer, so it gets one array.
      return (native ? statement.all(...parameters) : statement.all(parameters)) as Row[];
    },
  };
}
