// Line coverage that works with any test runner: a probe before each changed statement creates a file when it runs.
import { join } from 'node:path';
import { ancestors, type SyntaxNode } from '../syntax/node.ts';
import { firstStatementOf, isInBlock } from './code.ts';
import { type Edit, inserting } from './grammar.ts';
import type { ChangedUnit } from './units.ts';

export interface Probe {
  /** The name of the file that it creates. */
  id: number;
  unit: ChangedUnit;
  statement: SyntaxNode;
  /** Whether it runs whenever its function is called. */
  isEntry: boolean;
  isChanged: boolean;
  edits: Edit[];
}

/** A branch or a loop's body that is a single statement, without braces. */
const isBare = ({ type, field, parent }: SyntaxNode): boolean =>
  type.endsWith('_statement') &&
  (field === 'consequence' || (parent?.type === 'else_clause' && type !== 'if_statement'));

/** `folder` is where the probes create their files. */
export function probesOf(units: readonly ChangedUnit[], folder: string): Probe[] {
  let lastId = 0;
  return units.flatMap((unit) => {
    const { file, grammar, code } = unit;
    const entry = firstStatementOf(code, grammar);
    const changed = new Set(changedStatements(unit));
    return [...new Set([entry ?? [], [...changed]].flat())].flatMap((statement): Probe | [] => {
      const id = ++lastId;
      const probe = grammar.probe?.(id, join(folder, String(id)), code.fn);
      if (!probe) return [];
      const text = grammar.before(probe, statement, file.after);
      const edits = isInBlock(statement, grammar)
        ? [inserting(statement.start, text)]
        : [inserting(statement.start, `{ ${text}`), inserting(statement.end, ' }')];
      return { id, unit, statement, isEntry: statement === entry, isChanged: changed.has(statement), edits };
    });
  });
}

/** The statements that begin on a changed line, or hold one. */
function changedStatements({ grammar, code, changedLines }: ChangedUnit): SyntaxNode[] {
  const own = new Set(code.nodes);
  const canProbe = (node: SyntaxNode): boolean =>
    own.has(node) &&
    !code.roots.includes(node) &&
    (isInBlock(node, grammar) ? !grammar.mustStayFirst?.(node) : isBare(node));
  return code.tokens.flatMap(({ node }) =>
    node && changedLines.has(node.line) ? ([node, ...ancestors(node)].find(canProbe) ?? []) : [],
  );
}
