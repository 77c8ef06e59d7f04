// Advice as config, and in words. Pure, and light to import.
import type { VerifySettings } from '../../config/verify-settings.ts';
import type { Advice } from '../receipt.ts';

type Lists = Record<string, unknown[] | undefined>;

const includes = (list: unknown[] | undefined, item: unknown): boolean =>
  (list ?? []).some((each) => JSON.stringify(each) === JSON.stringify(item));

/** Whether the settings already hold all that a piece of advice would add. */
export const isFollowed = ({ verify }: Advice, settings: VerifySettings): boolean =>
  verify !== undefined &&
  Object.entries(verify as Lists).every(([key, items = []]) =>
    items.every((item) => includes((settings as Lists)[key], item)),
  );

/** The keys of `verify` that all of this advice changes, with what `settings` already has in them. */
export function mendedSettings(advice: readonly Advice[], settings: VerifySettings = {}): VerifySettings {
  const mended: Lists = {};
  for (const [key, items = []] of advice.flatMap(({ verify = {} }) => Object.entries(verify as Lists))) {
    const list = mended[key] ?? (settings as Lists)[key] ?? [];
    mended[key] = [...list, ...items.filter((item) => !includes(list, item))];
  }
  return mended;
}

/** The advice for a person to read, with the config that follows it. Empty if there is none. */
export function describeAdvice(advice: readonly Advice[] = []): string {
  const verify = mendedSettings(advice);
  const config = [
    'Add this to .belay/config.json, and run `belay trust`:',
    JSON.stringify({ verify }, null, 2).replace(/\[\s+(".*"|\d+)\s+\]/g, '[$1]'),
  ];
  return [...advice.map(({ text }) => text), ...(Object.keys(verify).length > 0 ? config : [])].join('\n');
}
