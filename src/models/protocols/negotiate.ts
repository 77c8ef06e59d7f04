// Servers differ in what they take, and say so only by refusing. A request is made again without the part refused.
import type { ModelRequest } from '../../core/model.ts';
import { Fault, isMalformedCall, kindOf } from '../faults.ts';
import { blamesAnImage, hasImages, withoutImages } from '../images/fit.ts';
import type { Route } from '../route.ts';

const BAD_SIGNATURE = /invalid .?signature.? in .?thinking|bound to a different conversation/i;

/** The parts and forms that a request can do without, and how servers word their refusal. The first that fits is dropped. */
const REFUSALS = {
  staleThinking: BAD_SIGNATURE,
  signedThinking: BAD_SIGNATURE,
  userOutOfTurn: /Unexpected role 'user' after role 'tool'|roles must alternate/,
  systemRole: /System role not supported/i,
  parallelCalls: /only supports single tool-calls/,
  anyCallId: /tool call id.{0,100}length (of )?9/i,
  reasoningBack: /(property|messages).{0,40}\breasoning\b/,
  temperature: /temperature/i,
  usage: /stream_options/,
  mustCall: /tool_choice|(\b|_)format\b|grammar|schema/i,
  automaticCache: /cache_control/,
  cache: /cache_control/,
  sealedReasoning: /encrypted.content|\binclude\b/i,
  summary: /summar|\bdisplay\b/i,
  levels: /adaptive|output_config|effort|think value/i,
  think: /think|reasoning/i,
  images: /image|vision|multimodal|content must be a string/i,
};

export type Feature = keyof typeof REFUSALS;

/** The losses that a user would notice. */
const NOTICES: Partial<Record<Feature, string>> = {
  temperature: 'The model refused the temperature, so it uses its own.',
  think: 'The model refused the thinking level, so it uses its own.',
  images: 'The model refused images, so they are left out.',
};

/** Asked only about a feature that the request would use. */
export type Allows = (feature: Feature) => boolean;

export const temperatureFor = ({ temperature }: Route, allows: Allows): { temperature?: number } =>
  temperature !== undefined && allows('temperature') ? { temperature } : {};

/** Which signed thinking goes back: all of it, only what still has the prefix that it was written under, or none. */
export type Signed = 'all' | 'current' | 'none';

export const signedFor = (allows: Allows): Signed =>
  allows('staleThinking') ? 'all' : allows('signedThinking') ? 'current' : 'none';

/** Whether a reply's signed thinking goes back at this place. One with no recorded prefix may be stale. */
export const isReplayable = (signed: Signed, written: string | undefined, prefix: () => string): boolean =>
  signed === 'all' || (signed === 'current' && written !== undefined && written === prefix());

type Open<T> = (request: ModelRequest, allows: Allows) => Promise<T>;

/** Remembers each refusal, so that it costs one request for as long as the connection lasts. */
export function negotiating<T>(
  quirks: { refuses: readonly Feature[] },
  open: Open<T>,
): (request: ModelRequest) => Promise<T> {
  const refused = new Set(quirks.refuses);
  return async (request) => {
    for (;;) {
      const used = new Set<Feature>();
      const allows: Allows = (feature) => !refused.has(feature) && Boolean(used.add(feature));
      try {
        const isBlind = request.messages.some(hasImages) && !allows('images');
        return await open(isBlind ? { ...request, messages: withoutImages(request.messages) } : request, allows);
      } catch (error) {
        const feature = (Object.keys(REFUSALS) as Feature[]).find((each) => used.has(each) && refuses(error, each));
        if (!feature) throw error;
        refused.add(feature);
        if (NOTICES[feature]) await request.onNotice(NOTICES[feature]);
      }
    }
  };
}

/** llama.cpp refuses with a 500, and OpenRouter with a 404. */
const refuses = (error: unknown, feature: Feature): boolean =>
  error instanceof Fault &&
  [400, 404, 422, 500].includes(error.status ?? 0) &&
  kindOf(error) !== 'overflow' &&
  !isMalformedCall(error) &&
  !blamesAnImage(error) &&
  REFUSALS[feature].test(error.message) &&
  (feature === 'mustCall' || !kindOf(error));
