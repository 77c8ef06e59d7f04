import type { ReactNode } from 'react';
import { NETWORKS, PROVIDERS, RISKS, SANDBOXES, STORAGES } from '../../src/views/spec.ts';
import { Checkbox } from '../ui/form.tsx';
import { Card } from '../ui/surfaces.tsx';
import type { Draft } from './draft.ts';
import { Amount, Choice, Edited, Line, ProblemAt, Toggle, useEdited } from './fields.tsx';
import { Skills, Tools } from './lists.tsx';

const PROVIDER_HINTS: Record<string, string> = {
  runbook: 'A fixed check. No model is called.',
  belay: 'Any name that --model takes, or default.',
};

const REQUIRED_FOR = 'runtime.approvals.requiredFor';

function Approvals(): ReactNode {
  const { spec, set } = useEdited();
  const { requiredFor } = spec.runtime.approvals;
  return (
    <div className="stack-tight">
      {RISKS.map((risk) => (
        <Checkbox
          key={risk}
          name={REQUIRED_FOR}
          label={`Ask before each ${risk}`}
          checked={requiredFor.includes(risk)}
          onChange={(isOn) =>
            set(
              REQUIRED_FOR,
              RISKS.filter((each) => (each === risk ? isOn : requiredFor.includes(each))),
            )
          }
        />
      ))}
      <ProblemAt path={REQUIRED_FOR} />
    </div>
  );
}

/** Every field of a spec. */
export const Editor = ({ draft }: { draft: Draft }): ReactNode => (
  <Edited value={draft}>
    <Card title="Identity and model" icon="compass">
      <div className="fields">
        <Line path="name" label="Name" />
        <Line path="slug" label="Slug" />
        <Line path="organization" label="Organization" />
      </div>
      <Line path="description" label="Description" />
      <div className="fields">
        <Choice path="model.provider" label="Provider" among={PROVIDERS} />
        <Line path="model.id" label="Model" hint={PROVIDER_HINTS[draft.spec.model.provider]} />
        <Amount path="model.temperature" label="Temperature" step={0.01} />
      </div>
    </Card>
    <datalist id="tool-names">
      {draft.toolNames.map((name) => (
        <option key={name} value={name} />
      ))}
    </datalist>
    <Tools />
    <Skills />
    <Card title="Approvals and sandbox" icon="shield">
      <div className="fields">
        <Approvals />
        <Choice
          path="runtime.sandbox.provider"
          label="Sandbox"
          among={SANDBOXES}
          hint="daytona can only be exported."
        />
        <Choice
          path="runtime.sandbox.network"
          label="Network"
          among={NETWORKS}
          hint="The allowlist is in your config."
        />
      </div>
      <Toggle path="runtime.sandbox.fileDownloads" label="File downloads" hint="Offer the files that a run writes." />
    </Card>
    <Card title="Limits and context" icon="settings">
      <div className="fields">
        <Amount path="runtime.maxIterations" label="Replies in a turn" />
        <Amount path="runtime.subagents.maxParallel" label="Subagents at once" />
        <Amount path="runtime.context.compaction.thresholdTokens" label="Compact at (tokens)" />
      </div>
      <div className="stack-tight">
        <Toggle path="runtime.subagents.enabled" label="Subagents" hint="Tasks may be delegated." />
        <Toggle path="runtime.context.compaction.enabled" label="Compaction" hint="Older messages make room." />
        <Toggle
          path="runtime.context.progressiveDisclosure"
          label="Progressive disclosure"
          hint="Skills and deferred tools load on demand."
        />
        <Toggle
          path="runtime.context.largeResultOffload"
          label="Offloading"
          hint="A large result is saved and read in pages."
        />
      </div>
    </Card>
    <Card title="Keeping" icon="clock">
      <div className="fields">
        <Choice path="runtime.storage" label="Storage" among={STORAGES} />
        <Amount
          path="runtime.eventRetentionDays"
          label="Retention (days)"
          optional
          hint="Then a run is deleted, but not its artifact. Empty keeps it."
        />
      </div>
      <Toggle
        path="runtime.durableSessions"
        label="Durable sessions"
        hint="A run outlives a crash, and remembers earlier turns."
      />
    </Card>
  </Edited>
);
