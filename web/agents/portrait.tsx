import type { ReactNode } from 'react';
import type { Avatar } from '../../src/views/types.ts';

/** On a grid of 64: a filled outline, strokes over it, and the height of the eyes. */
const FIGURES: Record<Avatar, { body: string; lines: string; eyes: number }> = {
  robot: {
    body: 'M21 20h22a7 7 0 0 1 7 7v16a7 7 0 0 1-7 7H21a7 7 0 0 1-7-7V27a7 7 0 0 1 7-7',
    lines: 'M32 20v-7m-3 0h6M10 31v8m44-8v8M27 43h10',
    eyes: 32,
  },
  lambda: { body: 'M32 12a21 21 0 1 0 .01 0', lines: 'M29 33c3 0 3 2 4 5l4 10m-4.5-10L27 48', eyes: 26 },
  fox: { body: 'M13 12l13 9h12l13-9 2 24-21 17-21-17z', lines: 'M11 36c10 1 17 5 21 13 4-8 11-12 21-13', eyes: 32 },
  owl: {
    body: 'M14 13l11 5h14l11-5v23a18 17 0 0 1-36 0z',
    lines: 'm29 38 3 4 3-4M24.5 23a7 7 0 1 0 .01 0m15 0a7 7 0 1 0 .01 0',
    eyes: 30,
  },
  crab: {
    body: 'M32 27c12 0 19 6 19 13s-8 11-19 11-19-4-19-11 7-13 19-13',
    lines: 'M17 31l-3-7m-5-9c-2 11 12 11 10 0m28 16 3-7m5-9c2 11-12 11-10 0M14 44l-6 4m42-4 6 4M28 44q4 3 8 0',
    eyes: 37,
  },
  shield: { body: 'M32 11l19 7v14c0 11-8 19-19 23-11-4-19-12-19-23V18z', lines: 'm26 40 5 4 8-8', eyes: 28 },
};

/** FNV-1a. Changing it would give every agent another face. */
const seedOf = (id: string): number =>
  [...id].reduce((hash, letter) => Math.imul(hash ^ letter.charCodeAt(0), 16_777_619), 2_166_136_261) >>> 0;

/** Drawn from the id and the avatar alone, so it is the same in every clone and under any name. */
export function Portrait({ id, avatar, size = 48 }: { id: string; avatar: Avatar; size?: number }): ReactNode {
  const { body, lines, eyes } = FIGURES[avatar];
  const seed = seedOf(id);
  const [hue, accent, turn] = [(seed >>> 22) % 360, (seed >>> 3) % 360, (seed >>> 9) % 360];
  const [tilt, eye] = [(seed % 17) - 8, 2 + (seed % 3) / 2];
  const ink = `oklch(0.3 0.07 ${hue})`;
  return (
    <svg className="portrait" viewBox="0 0 64 64" width={size} height={size} aria-hidden="true">
      <rect width="64" height="64" fill={`oklch(0.8 0.1 ${hue})`} />
      <circle cx="32" cy="-4" r="30" fill={`oklch(0.86 0.08 ${accent})`} transform={`rotate(${turn} 32 32)`} />
      <g
        transform={`rotate(${tilt} 32 32)`}
        fill={ink}
        stroke={ink}
        strokeWidth="2"
        strokeLinecap="round"
        strokeLinejoin="round"
      >
        <path d={body} fill={`oklch(0.97 0.025 ${hue})`} />
        <path d={lines} fill="none" />
        <circle cx="24.5" cy={eyes} r={eye} stroke="none" />
        <circle cx="39.5" cy={eyes} r={eye} stroke="none" />
      </g>
    </svg>
  );
}
