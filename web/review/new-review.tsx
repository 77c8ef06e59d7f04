import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { nameForReview } from '../../src/views/names.ts';
import { REVIEWER_LABELS, REVIEWERS } from '../../src/views/review.ts';
import type { Reviewer, ReviewForm } from '../../src/views/types.ts';
import { api, resultOf, useAction } from '../api.ts';
import { useProject } from '../project/project.tsx';
import { useDraft } from '../stored.ts';
import { ModelPicker, useProjectOffers } from '../task/model-picker.tsx';
import { Button } from '../ui/button.tsx';
import { Checkbox, Form, Input, TextArea } from '../ui/form.tsx';
import { Problem } from '../ui/surfaces.tsx';

type Draft = Required<ReviewForm> & { name: string };

const BLANK: Draft = { name: '', target: '', against: '', reviewers: ['code'], focus: '', pick: {} };

/** Its inputs offer the page's list of `bases`. */
export function NewReview({ question }: { question: string }): ReactNode {
  const { id: project } = useProject();
  const [, navigate] = useLocation();
  const [saved, save] = useDraft(`new review ${project}`, '{}');
  const draft: Draft = { ...BLANK, ...JSON.parse(saved) };
  const set = (change: Partial<Draft>): void => save(JSON.stringify({ ...draft, ...change }));
  const choose = (reviewer: Reviewer, on: boolean): void =>
    set({ reviewers: REVIEWERS.filter((each) => (each === reviewer ? on : draft.reviewers.includes(each))) });
  const offers = useProjectOffers(project);
  const { run, busy, error } = useAction();

  async function start(): Promise<void> {
    const json = { ...draft, project, name: draft.name.trim() || undefined };
    const { id } = await resultOf(api.reviews.$post({ json }));
    save(undefined);
    navigate(`/runs/${id}`);
  }

  return (
    <Form className="panel card-body stack" onSubmit={() => busy || run(start)}>
      <Input
        label={question}
        required
        list="bases"
        autoCapitalize="off"
        value={draft.target}
        onChange={(target) => set({ target })}
      />
      <div className="fields">
        <Input
          label="Name"
          placeholder={nameForReview(draft.target)}
          maxLength={64}
          value={draft.name}
          onChange={(name) => set({ name })}
        />
        <Input
          label="Compare with"
          placeholder="Its base, or the default branch"
          list="bases"
          autoCapitalize="off"
          value={draft.against}
          onChange={(against) => set({ against })}
        />
      </div>
      <fieldset className="review-choice">
        <legend>Reviewers</legend>
        {REVIEWERS.map((reviewer) => (
          <Checkbox
            key={reviewer}
            label={REVIEWER_LABELS[reviewer]}
            checked={draft.reviewers.includes(reviewer)}
            onChange={(on) => choose(reviewer, on)}
          />
        ))}
      </fieldset>
      <TextArea label="Focus (optional)" value={draft.focus} onChange={(focus) => set({ focus })} />
      <Problem error={error} />
      <div className="row">
        <ModelPicker
          label="Model for this reply"
          offers={offers}
          value={draft.pick ?? {}}
          onChange={(pick) => set({ pick })}
        />
        <Button type="submit" look="primary" disabled={busy || draft.reviewers.length === 0}>
          {busy ? 'Starting…' : 'Start'}
        </Button>
      </div>
    </Form>
  );
}
