import type { ReactNode } from 'react';
import { Link, useParams } from 'wouter';
import { receiptIn } from '../../src/views/transcript.ts';
import type { Receipt } from '../../src/views/types.ts';
import { MovedNotice } from '../project/moved.tsx';
import { useProjectAt } from '../project/project.tsx';
import { CopyButton, LinkButton } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { Empty, Loading, Page } from '../ui/surfaces.tsx';
import { Background } from './background.tsx';
import { ReceiptBadge, StateBadge } from './badges.tsx';
import { CancelButton, Halted, StopButton } from './controls.tsx';
import { GateCard } from './gate.tsx';
import type { Part } from './kind.ts';
import { kindOf } from './kinds.ts';
import { TaskActions, TaskFacts } from './named.tsx';
import { ReceiptCard } from './receipt.tsx';
import { Stepper } from './stepper.tsx';
import { Timeline } from './timeline.tsx';
import { Transcript } from './transcript.tsx';
import { useFollowing } from './use-following.ts';
import { type FollowedRun, useRun } from './use-run.ts';
import './run-page.css';

export function RunPage(): ReactNode {
  const { id = '', tab = '' } = useParams();
  return <Followed key={id} id={id} tab={tab} />;
}

function Followed({ id, tab }: { id: string; tab: string }): ReactNode {
  const { run, error } = useRun(id);
  useProjectAt(run?.view.folder);
  if (error) {
    return (
      <Page title="No such run">
        <Empty
          icon="search"
          title="It is not in this state folder"
          actions={<LinkButton href="/runs">All runs</LinkButton>}
        >
          It may have been deleted, or belong to a server with another --state-dir.
        </Empty>
      </Page>
    );
  }
  if (!run) return <Loading />;

  const { view } = run;
  const defaults = view.named ? { Facts: TaskFacts, Actions: TaskActions } : { Facts: Folder, Actions: Cancel };
  const {
    label,
    icon,
    phases,
    Subject,
    Facts,
    Actions,
    home = '',
    tabs: own,
  } = { ...defaults, ...kindOf(view.workflow) };
  const steps = phases?.(run) ?? [];
  const tabs = Object.entries({
    Conversation,
    ...own,
    ...(latestReceipt(run) && { Receipt: LatestReceipt }),
    Timeline: Times,
  });
  const [open, Open] = tabs.find(([name]) => name.toLowerCase() === (tab || home.toLowerCase())) ?? [
    'Conversation',
    Conversation,
  ];
  return (
    <div className="run">
      <title>{`${view.title} · Belay`}</title>
      <header className="run-header">
        <div className="run-column">
          <div className="run-title">
            <div className="row grow">
              <h1>{view.title}</h1>
              <StateBadge run={view} />
              <ReceiptBadge run={view} />
            </div>
            <Actions run={run} />
          </div>
          <div className="run-facts small muted">
            <span>
              <Icon name={icon} /> {label}
            </span>
            {Subject && <Subject run={run} />}
            <Facts run={run} />
          </div>
          {steps.length > 0 && <Stepper phases={steps} state={view.state} />}
          <nav className="tabs" aria-label="Views of this run">
            {tabs.map(([name]) => (
              <Link
                key={name}
                href={`/runs/${id}/${name.toLowerCase()}`}
                aria-current={name === open ? 'page' : undefined}
              >
                {name}
              </Link>
            ))}
          </nav>
        </div>
      </header>
      <div className="run-column run-body" data-tab={open}>
        <Open run={run} />
      </div>
    </div>
  );
}

const Folder: Part = ({ run: { view } }) =>
  view.folder && (
    <span>
      <Icon name="folder" /> <span className="clipped">{view.folder}</span>
      <CopyButton text={view.folder} label="Copy path" />
    </span>
  );

const Cancel: Part = ({ run }) => <CancelButton view={run.view} />;

const GateOrHalt: Part = ({ run }) =>
  run.view.gate ? (
    <GateCard key={run.view.gate.id} id={run.view.id} gate={run.view.gate} />
  ) : (
    <>
      <Halted view={run.view} />
      <div className="row">
        <StopButton run={run} />
      </div>
    </>
  );

function Conversation({ run }: { run: FollowedRun }): ReactNode {
  const { Next = GateOrHalt } = kindOf(run.view.workflow);
  useFollowing();
  return (
    <>
      <Transcript run={run} />
      <Background run={run} />
      <MovedNotice folder={run.view.folder} />
      <Next run={run} />
    </>
  );
}

const latestReceipt = ({ entries }: FollowedRun): Receipt | undefined => entries.map(receiptIn).findLast(Boolean);

const LatestReceipt: Part = ({ run }) => <ReceiptCard receipt={latestReceipt(run) as Receipt} />;

const Times: Part = ({ run }) => <Timeline view={run.view} />;
