// Whether a test under a new name, or in a new place, is an old one: the same code, among the same helpers and hooks.
import { namesIn, tokensIn, unwrap } from '../suspicion/code.ts';
import { roleOf } from '../suspicion/grammar.ts';
import { ancestors, descendants, fieldOf, namedChildren, type ParsedFile, type SyntaxNode } from '../syntax/node.ts';
import { declaredBy, isImport, isTitled, keeps, stringOf, type Terms } from './same-code.ts';

/** A test's function, or the root of a file whose tests cannot be told apart in its code. */
export interface Written {
  file: ParsedFile;
  node: SyntaxNode;
}

/** A test with its title, its decorators and its table. */
function wholeOf(node: SyntaxNode): SyntaxNode {
  const { parent } = node;
  if (parent?.field === 'arguments' && parent.parent) return parent.parent;
  return parent?.type === 'decorated_definition' ? parent : node;
}

interface Setting {
  /** The nearest declarations of each name. */
  declarations: Map<string, SyntaxNode[]>;
  /** Hooks and other statements that run for the test without its naming them. */
  setUp: SyntaxNode[];
  /** The heads of the loops, conditions and classes that it stands in. */
  around: string;
}

const declaresTests = (statement: SyntaxNode): boolean =>
  [...descendants(statement, (node) => roleOf(node) !== 'function')].some(isTitled);

const IDLE = /^(['"]|if __name__ ==)/;

function settingOf(whole: SyntaxNode): Setting {
  const above = [...ancestors(whole)];
  const declarations = new Map<string, SyntaxNode[]>();
  const setUp: SyntaxNode[] = [];
  for (const block of whole.parent ? above.filter((node) => roleOf(node) === 'block') : [whole]) {
    const nearer = new Set(declarations.keys());
    for (const statement of namedChildren(block)) {
      if (statement === whole || above.includes(statement) || (!whole.parent && !isImport(statement))) continue;
      const names = declaredBy(statement);
      for (const name of names.filter((each) => !nearer.has(each))) {
        declarations.set(name, [...(declarations.get(name) ?? []), statement]);
      }
      const isIdle = IDLE.test(statement.text) || (isImport(statement) && statement.type !== 'import_statement');
      if (names.length === 0 && !isIdle && !declaresTests(statement)) setUp.push(statement);
    }
  }
  const heads = above
    .filter(
      (node) =>
        ['loop', 'branch', 'class', 'try'].includes(roleOf(node) ?? '') || (roleOf(node) === 'call' && !isTitled(node)),
    )
    .flatMap((node) =>
      node.children.filter((part) => !above.includes(part) && part !== whole && part.field !== 'name'),
    );
  return { declarations, setUp: setUp.reverse(), around: heads.flatMap(tokensIn).join(' ') };
}

/** Where an import takes one of its names from, whatever else it takes. */
function originOf(statement: SyntaxNode, name: string, path: string): string {
  const source = fieldOf(statement, 'source') ?? fieldOf(statement, 'module_name');
  const named = [...descendants(statement)].findLast(({ text, children }) => text === name && children.length === 0);
  const module = source ? stringOf(source, path) : '';
  return `${module} ${named?.parent?.type} ${named?.parent?.type === 'import_clause' ? '' : named?.parent?.text}`;
}

/** `others` are further files of the change. In Go, a test sees the helpers of all files in its folder. */
export function isSameTest(old: Written, now: Written, hasMoreCases: boolean, others: readonly ParsedFile[]): boolean {
  const [before, after] = [wholeOf(old.node), wholeOf(now.node)];
  const paths = [old.file.path, now.file.path] as const;
  const ownName = fieldOf(old.node, 'name');
  const taken = new Set(namesIn(before).filter((name) => name !== ownName?.text));
  const terms: Terms = { paths, taken, hasMoreCases, body: fieldOf(old.node, 'body') };
  if (!keeps(before, after, terms, ownName)) return false;

  const [had, has] = [settingOf(before), settingOf(after)];
  const allKept = (olds: SyntaxNode[], news: SyntaxNode[]): boolean =>
    olds.length === news.length && olds.every((each, at) => keeps(unwrap(each), unwrap(news[at] as SyntaxNode), terms));
  if (had.around !== has.around || !allKept(had.setUp, has.setUp)) return false;

  const inPackage = (name: string): SyntaxNode[] =>
    others
      .filter(({ language }) => language === 'go')
      .flatMap(({ root }) => namedChildren(root).filter((statement) => declaredBy(statement).includes(name)));
  for (const name of had.setUp.flatMap(namesIn)) taken.add(name);
  // A set's loop also visits what is added to it meanwhile, so helpers are followed to any depth.
  for (const name of taken) {
    const olds = had.declarations.get(name) ?? [];
    const news = has.declarations.get(name) ?? (olds.length > 0 ? inPackage(name) : []);
    const [one, other] = [olds[0], news[0]];
    if (one && other && olds.length === news.length && isImport(one) && isImport(other)) {
      if (originOf(one, name, paths[0]) !== originOf(other, name, paths[1])) return false;
    } else if (!allKept(olds, news)) return false;
    else for (const used of olds.flatMap(namesIn)) taken.add(used);
  }
  return true;
}
