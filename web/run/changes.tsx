import { type ReactNode, useMemo } from 'react';
import type { Receipt } from '../../src/verify/receipt.ts';
import { api, useQuery } from '../api.ts';
import { Diff } from '../diff/diff.tsx';
import { parseDiff } from '../diff/parse.ts';
import { Empty, Loading } from '../ui/surfaces.tsx';
import type { FollowedRun } from './use-run.ts';

/** A later edit voids a receipt, and moves the lines that it names. */
function currentReceipt(entries: FollowedRun['entries']): Receipt | undefined {
  const tree = entries.findLast((entry) => entry.type === 'checkpoint')?.tree;
  return entries
    .map((entry) =>
      entry.type === 'step-finished' ? (entry.result as { receipt?: Receipt } | undefined)?.receipt : undefined,
    )
    .findLast((receipt) => receipt !== undefined && receipt.tree === tree);
}

export function Changes({ run: { view, entries } }: { run: FollowedRun }): ReactNode {
  const { id } = view;
  const moment = entries.findLast(({ type }) => ['step-finished', 'checkpoint', 'stopped'].includes(type))?.seq;
  const { data, error } = useQuery(['diff', id, moment], () => api.journals[':id'].diff.$get({ param: { id } }), {
    keep: true,
  });
  const { files } = useMemo(() => parseDiff(data?.diff ?? ''), [data]);
  if (!data) return <Loading error={error} />;
  if (data.diff) return <Diff files={files} gaps={currentReceipt(entries)?.proof?.gaps} />;
  return (
    <Empty icon="diff" title="Nothing has changed">
      Once the agent edits a file, the whole diff shows here.
    </Empty>
  );
}
