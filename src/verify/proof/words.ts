// A proof in words. Pure, and light to import.
import type { Gap, Proof, Receipt } from '../receipt.ts';

type Standing = Pick<Receipt, 'verdict'> & { proof?: Pick<Proof, 'level'> | undefined };

/** Such as `green, proven`. Where the verdict already stops a change, the proof would only distract. */
export function standingOf({ verdict, proof }: Standing): string {
  if (!proof || (verdict !== 'green' && verdict !== 'no-worse' && verdict !== 'tests-changed')) return verdict;
  return `${verdict}, ${{ unknown: 'not proved', 'no-code': 'no code' }[proof.level as string] ?? proof.level}`;
}

/** A green that the tests do not back never gets the colour of one that they do. */
export function toneOfReceipt({ verdict, proof }: Standing): 'good' | 'warn' | 'bad' | 'plain' {
  if (verdict !== 'green') return verdict === 'red' ? 'bad' : 'warn';
  if (!proof || proof.level === 'unknown') return 'plain';
  return proof.level === 'partial' || proof.level === 'unproven' ? 'warn' : 'good';
}

export function proofInWords({ level, reason, units }: Proof): string {
  if (level === 'unknown') return reason ?? '';
  if (level === 'no-code') return 'No function or statement has changed.';
  const noun = units.some(({ name }) => name === 'top level') ? 'unit' : 'function';
  const held = units.filter((unit) => unit.held).length;
  const count = `${held} of ${units.length} changed ${noun}${units.length === 1 ? ' is' : 's are'} held by tests`;
  if (level !== 'covered') return `${count}.`;
  return reason ? `${count}. ${reason}` : `${count}, and no test tells the change from the base.`;
}

export const placeOf = ({ path, line, endLine }: Omit<Gap, 'text'>): string =>
  `${path}:${line}${endLine ? `-${endLine}` : ''}`;
