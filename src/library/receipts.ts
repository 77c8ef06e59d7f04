import * as z from 'zod';
import { ACCEPTABLE_VERDICTS, REQUIRED_PROOFS } from '../config/choices.ts';
import { UsageError } from '../core/errors.ts';
import * as policy from '../verify/policy.ts';
import type * as Api from './api.d.ts';

const requirement = z.strictObject({
  require: z.enum(REQUIRED_PROOFS).optional(),
  accept: z.array(z.enum(ACCEPTABLE_VERDICTS)).optional(),
});

export const concernsWith: typeof Api.concernsWith = (receipt, given = {}) => {
  const { data, error } = requirement.safeParse(given);
  if (error) throw new UsageError(`concernsWith cannot use its requirement:\n${z.prettifyError(error)}`);
  return policy.concernsWith(receipt, [], { ...data, purpose: 'report' });
};
