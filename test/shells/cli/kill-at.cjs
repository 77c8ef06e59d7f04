// Preloaded into Belay: kills it just before or just after the commit of one journal position, as in "after:12".
const [moment, position] = process.env.KILL_AT.split(':');

/** Wraps the method that runs SQL. `databaseOf` turns its `this` into something with a `prepare`. */
function killAtCommit(owner, method, databaseOf) {
  const exec = owner[method];
  owner[method] = function (sql) {
    if (sql !== 'COMMIT') return exec.call(this, sql);
    const [{ count }] = databaseOf(this).prepare('SELECT count(*) AS count FROM entries').all();
    const killAt = (now) => moment === now && count === Number(position) && process.kill(process.pid, 'SIGKILL');
    killAt('before');
    exec.call(this, sql);
    killAt('after');
  };
}

const builtIn = process.getBuiltinModule('node:sqlite');
if (builtIn) killAtCommit(builtIn.DatabaseSync.prototype, 'exec', (database) => database);
else {
  // Belay's bundle has a copy of libsql's JavaScript, so only the native part is shared with it.
  const { prepare } = require('libsql').prototype;
  const native = Object.values(require.cache).find(({ exports }) => exports?.databaseExecSync).exports;
  killAtCommit(native, 'databaseExecSync', (db) => ({ db, prepare }));
}
