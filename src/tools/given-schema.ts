// This is a file of its own because reading JSON Schema takes all of zod, which a start can otherwise do without.
import * as z from 'zod';
import type { GivenSchema, JsonSchema } from './tool.ts';

/** The parameters of a tool from outside. */
export const givenSchema = (json: JsonSchema): GivenSchema => ({ json, validator: () => validatorOf(json) });

function validatorOf(json: JsonSchema): z.ZodType<Record<string, unknown>> {
  const anyObject = z.looseObject({});
  try {
    return z.fromJSONSchema(json).pipe(anyObject);
  } catch {
    // Some keywords, such as `if`, are beyond zod. The tool behind such a schema has to check for itself.
    return anyObject;
  }
}
