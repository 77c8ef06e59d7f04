import * as z from 'zod';
import { UsageError } from '../core/errors.ts';
import { fold, parseJsonc } from './jsonc.ts';
import { type Spec, specSchema } from './spec.ts';
import { readText } from './text-file.ts';
import type { Warn } from './warning.ts';

/** Where a studio's download and a blueprint keep their spec. */
const WRAPPERS = ['portable_spec', 'spec'];
const CREDENTIAL = /(apikey|token|secret|password|credentials?|authorization)$/;

export function readSpec(path: string, warn: Warn): Spec {
  const text = readText(path);
  if (text === undefined) throw new UsageError(`There is no file ${path}.`);
  return parseSpec(text, path, warn);
}

/** Takes a spec bare or wrapped. */
export function parseSpec(text: string, path: string, warn: Warn): Spec {
  const file = parseJsonc(text, path, z.looseObject({}));
  const wrapper = Object.keys(file).find((key) => WRAPPERS.some((each) => fold(each) === fold(key)));
  const spec = wrapper
    ? (parseJsonc(text, path, z.object({ [wrapper]: specSchema }))[wrapper] as Spec)
    : parseJsonc(text, path, specSchema);

  const strays = strayKeys(wrapper ? file[wrapper] : file, spec).filter((key) => key !== '$schema');
  const credential = strays.find((key) => CREDENTIAL.test(fold(key)));
  if (credential) {
    throw new UsageError(
      `${path} has ${credential}, but a spec never holds credentials. Take it out, and keep keys in the environment.`,
    );
  }
  if (strays.length > 0) warn(`Ignoring ${strays.join(', ')} in ${path}: a spec has no such field.`);
  return spec;
}

/** The paths of what was given and did not make it into what was kept. */
function strayKeys(given: unknown, kept: unknown): string[] {
  if (typeof given !== 'object' || typeof kept !== 'object' || !given || !kept) return [];
  const known = new Map(Object.entries(kept).map(([key, value]) => [fold(key), value]));
  return Object.entries(given).flatMap(([key, value]) =>
    known.has(fold(key)) ? strayKeys(value, known.get(fold(key))).map((inner) => `${key}.${inner}`) : [key],
  );
}
