// Preloaded into Belay: kills it just before or just after the commit of one journal position, as in "after:12".
const [moment, position] = process.env.KILL_AT.split(':');
const Database = process.getBuiltinModule('node:sqlite')?.DatabaseSync ?? require('libsql');
const { prepare } = Database.prototype;

Database.prototype.prepare = function (sql) {
  const statement = prepare.call(this, sql);
  if (!sql.includes('INSERT INTO events')) return statement;
  const killAt = (now, stored) => {
    const [{ count }] = prepare.call(this, 'SELECT count(*) AS count FROM events').all();
    if (moment === now && count === stored) process.kill(process.pid, 'SIGKILL');
  };
  return {
    all(...parameters) {
      killAt('before', Number(position) - 1);
      const rows = statement.all(...parameters);
      killAt('after', Number(position));
      return rows;
    },
  };
};
