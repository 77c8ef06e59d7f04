import { fieldOf, namedChildren, type SyntaxNode } from '../../syntax/node.ts';
import { type Grammar, LIKE_C } from '../grammar.ts';

const INERT = new Set(['use_declaration', 'attribute_item', 'inner_attribute_item', 'visibility_modifier']);
const FOR_TESTS = /^#\[\s*(cfg\((all\()?\s*test\b|(\w+::)*(test|rstest|test_case|quickcheck|bench)\b)/;

function attributesOf(node: SyntaxNode): string[] {
  const siblings = node.parent?.children ?? [];
  const attributes: string[] = [];
  for (let at = siblings.indexOf(node) - 1; siblings[at]?.type === 'attribute_item'; at--) {
    attributes.push((siblings[at] as SyntaxNode).text);
  }
  return attributes;
}

const isConst = (fn: SyntaxNode | undefined): boolean =>
  fn?.children.some(({ type, text }) => type === 'function_modifiers' && text.includes('const')) === true;

function zeroOfType(type: SyntaxNode | undefined): string | undefined {
  if (!type) return '()';
  if (/^(impl\b|!$)/.test(type.text)) return undefined;
  if (/^(\w+::)*Result\b/.test(type.text)) {
    const value = zeroOfType(namedChildren(fieldOf(type, 'type_arguments')).find((each) => each.type !== 'lifetime'));
    return value && `Ok(${value})`;
  }
  if (type.text === 'bool') return 'false';
  if (/^[iu](\d+|size)$/.test(type.text)) return '0';
  return /^(\w+::)*Ordering$/.test(type.text) ? `${type.text}::Equal` : 'Default::default()';
}

export const rust: Grammar = {
  ...LIKE_C,
  functions: ['function_item'],
  owners: ['impl_item', 'trait_item'],
  topLevel: ['const_item', 'static_item', 'macro_definition', 'macro_invocation'],
  isInert: (node) =>
    INERT.has(node.type) ||
    (/_item$|^macro_/.test(node.type) && attributesOf(node).some((attribute) => FOR_TESTS.test(attribute))),

  blocks: ['block'],
  // An attribute belongs to what follows it.
  mustStayFirst: (statement) => statement.type === 'label' || attributesOf(statement).length > 0,
  zeroOf: (fn) => zeroOfType(fieldOf(fn, 'return_type')),
  earlyReturn: (value) => `if true { return ${value}; }`,
  dropped: ({ text }) => `if false { ${text} }`,

  probe(_, marker, fn) {
    const once = 'static ONCE: belay_std::sync::Once = belay_std::sync::Once::new();';
    const mark = `ONCE.call_once(|| { let _ = belay_std::fs::create_dir(${JSON.stringify(marker)}); });`;
    return isConst(fn) ? undefined : `{ #[allow(warnings)] extern crate std as belay_std; ${once} ${mark} }`;
  },
};
