// The table `runs`, which has a row for each run. Both databases take this SQL, with `?` for a parameter.
import type { Entry } from '../core/events.ts';
import { attentionOf, LIFECYCLE, mayGoOn, type Row, rowAfter, sortKeyOf } from '../core/status.ts';
import type { RowQuery } from '../core/store.ts';
import type { Parameter } from './driver.ts';

/** After `id`. All but `data`, which is the row's JSON, are there to filter and sort by. */
export const ROW_COLUMNS = [
  'workflow',
  'folder',
  'state',
  'words',
  'made',
  'recency',
  'is_subagent',
  'is_named',
  'is_owned',
  'may_need_person',
  'may_go_on',
  'data',
] as const;

/** The end of an insert into `runs` that replaces the row which is there. */
export const REPLACE_ROW = `ON CONFLICT (id) DO UPDATE SET ${ROW_COLUMNS.map((name) => `${name} = excluded.${name}`).join(', ')}`;

/** Selects the events that make a run's row, from the table of entries. */
export const lifecycleIn = (table: string, run: string): string =>
  `SELECT run, seq, at, data FROM ${table} WHERE run = ${run} AND type IN ('${LIFECYCLE.join("', '")}') ORDER BY seq`;

/** PostgreSQL refuses text that holds a NUL or half of a character. */
const asPlainText = (text: string): string => text.replaceAll('\0', '').toWellFormed();

export function columnsOf(row: Row): Record<'id' | (typeof ROW_COLUMNS)[number], string | number> {
  const { id, title, created, owner } = row;
  const { folder = '', name, branch } = created.input as { folder?: string; name?: string; branch?: string };
  const state = row.isCancelled ? 'cancelled' : row.state;
  return {
    id,
    workflow: asPlainText(created.workflow),
    folder,
    state,
    words: asPlainText([id, title, folder, created.workflow, state].join('\n')).toLowerCase(),
    made: sortKeyOf(created),
    recency: row.recency,
    is_subagent: Number(created.call !== undefined),
    is_named: Number(Boolean(name && branch)),
    is_owned: Number(owner !== undefined),
    may_need_person: Number(!row.isCancelled && (owner !== undefined || attentionOf(row) !== undefined)),
    may_go_on: Number(mayGoOn(row)),
    data: JSON.stringify(row),
  };
}

/** The rows of the runs whose whole journals these are. */
export function rowsOf(entries: readonly Entry[]): Row[] {
  const rows = new Map<string, Row>();
  for (const entry of entries) {
    const row = LIFECYCLE.includes(entry.type) && rowAfter(rows.get(entry.run), entry);
    if (row) rows.set(entry.run, row);
  }
  return [...rows.values()];
}

/** A statement that selects the `data` of one page of rows, and its parameters. */
export function selectRows(table: string, query: RowQuery): [sql: string, ...Parameter[]] {
  const { id, workflows, folder, states, search = '', updatedSince, updatedBefore, order, after, limit } = query;
  const [conditions, parameters]: [string[], Parameter[]] = [['data IS NOT NULL'], []];
  function where(condition: string, ...values: Parameter[]): void {
    conditions.push(condition);
    parameters.push(...values);
  }
  const oneOf = (values: readonly string[]): string => `(${values.map(() => '?').join(', ') || 'NULL'})`;

  if (id === undefined) where('is_subagent = 0');
  else where('id = ?', id);
  if (workflows) where(`workflow IN ${oneOf(workflows)}`, ...workflows);
  if (folder !== undefined) where('folder = ?', asPlainText(folder));
  if (states) where(`(state IN ${oneOf(states)} OR is_owned = 1)`, ...states);
  if (query.needsPerson) where('may_need_person = 1');
  if (query.mayGoOn) where('may_go_on = 1');
  if (query.isNamed) where('is_named = 1');
  if (updatedSince) where('recency >= ?', updatedSince);
  if (updatedBefore) where('recency < ?', updatedBefore);
  for (const word of asPlainText(search).toLowerCase().match(/\S+/g) ?? []) {
    where("words LIKE ? ESCAPE '!'", `%${word.replace(/[!%_]/g, '!$&')}%`);
  }

  const key = order === 'last-active' ? 'recency' : 'made';
  const [direction, beyond] = order === 'oldest' ? ['ASC', '>'] : ['DESC', '<'];
  if (after) where(`(${key}, id) ${beyond} (?, ?)`, columnsOf(after)[key], after.id);
  const sorted = `ORDER BY ${key} ${direction}, id ${direction} LIMIT ${Math.trunc(limit)}`;
  return [`SELECT data FROM ${table} WHERE ${conditions.join(' AND ')} ${sorted}`, ...parameters];
}
