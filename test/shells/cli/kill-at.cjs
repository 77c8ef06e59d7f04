// Preloaded into Belay: kills it just before or just after the commit of one journal position, as in "after:12".
const [moment, position] = process.env.KILL_AT.split(':');
const Database = process.getBuiltinModule('node:sqlite')?.DatabaseSync ?? require('libsql');
const { exec } = Database.prototype;

Database.prototype.exec = function (sql) {
  if (sql !== 'COMMIT') return exec.call(this, sql);
  const [{ count }] = this.prepare('SELECT count(*) AS count FROM entries').all();
  const killAt = (now) => moment === now && count === Number(position) && process.kill(process.pid, 'SIGKILL');
  killAt('before');
  exec.call(this, sql);
  killAt('after');
};
