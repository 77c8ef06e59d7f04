import type { Spec } from '../../config/spec.ts';
import { fill } from '../../core/template.ts';
import harness from '../prompts/spec/harness.md?raw';

/** Who a spec's agent is, here and in an export. */
export const instructionsOf = ({ name, organization, description }: Spec): string =>
  fill(harness, { name, organization, description });
