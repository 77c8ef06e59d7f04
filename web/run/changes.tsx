import { type ReactNode, useMemo } from 'react';
import { receiptIn } from '../../src/views/transcript.ts';
import type { Receipt, TaskResult } from '../../src/views/types.ts';
import { api, useQuery } from '../api.ts';
import { Diff } from '../diff/diff.tsx';
import { parseDiff } from '../diff/parse.ts';
import { Empty, Loading } from '../ui/surfaces.tsx';
import type { FollowedRun } from './use-run.ts';

/** A later edit voids a receipt, and moves the lines that it names. */
function currentReceipt(entries: FollowedRun['entries']): Receipt | undefined {
  const tree = entries.findLast((entry) => entry.type === 'checkpoint')?.tree;
  return entries.map(receiptIn).findLast((receipt) => receipt !== undefined && receipt.tree === tree);
}

/** Whether an earlier patch of the run is in the folder. The changes then start from there. */
export const hasApplied = (entries: FollowedRun['entries']): boolean =>
  entries.some((entry) => entry.type === 'stopped' && (entry.result as TaskResult | undefined)?.applied);

/** The files may be different after any of these. */
const CHANGING = ['call-finished', 'step-finished', 'checkpoint', 'rewound', 'stopped'];

export function Changes({ run: { view, entries } }: { run: FollowedRun }): ReactNode {
  const { id } = view;
  const moment = entries.findLast(({ type }) => CHANGING.includes(type))?.seq;
  const { data, error } = useQuery(['diff', id, moment], () => api.journals[':id'].diff.$get({ param: { id } }), {
    keep: true,
  });
  const { files } = useMemo(() => parseDiff(data?.diff ?? ''), [data]);
  if (!data) return <Loading error={error} />;
  if (data.diff) return <Diff files={files} gaps={currentReceipt(entries)?.proof?.gaps} />;
  return (
    <Empty
      icon="diff"
      title={hasApplied(entries) ? 'Nothing has changed since the patch was applied' : 'Nothing has changed'}
    >
      Once the agent edits a file, the whole diff shows here.
    </Empty>
  );
}
