// What each grammar calls the constructs that the search looks at. A new language adds a row here, and one in signs.ts.
import type { Language } from '../syntax/languages.ts';
import type { SyntaxNode } from '../syntax/node.ts';

export type Role =
  | 'function'
  | 'class'
  | 'import'
  | 'annotation'
  /** Holds statements or declarations. */
  | 'block'
  /** An `if` or a conditional expression. */
  | 'branch'
  /** One case of a `switch` or a `match`. */
  | 'arm'
  | 'loop'
  | 'try'
  | 'catch'
  | 'return'
  | 'throw'
  | 'assert'
  /** A declaration with a value, or an assignment. */
  | 'binding'
  | 'call'
  | 'member'
  | 'index'
  | 'operation'
  /** A literal array, tuple, set, map or struct. */
  | 'list'
  | 'pair'
  | 'string'
  | 'number'
  /** `true`, `false` and the language's null. */
  | 'keyword'
  | 'name'
  /** Brackets, a cast or the like, which stands for the one expression in it. */
  | 'wrapper';

/** Node types, with spaces between them. A type that several grammars share stands in the first row that has it. */
const NODE_TYPES: Record<Language, Partial<Record<Role, string>>> = {
  javascript: {
    function:
      'function_declaration function_expression arrow_function method_definition generator_function_declaration',
    class: 'class_declaration abstract_class_declaration class',
    import: 'import_statement',
    annotation: 'decorator',
    block: 'program statement_block class_body',
    branch: 'if_statement ternary_expression',
    arm: 'switch_case',
    loop: 'for_statement for_in_statement while_statement do_statement',
    try: 'try_statement',
    catch: 'catch_clause',
    return: 'return_statement',
    throw: 'throw_statement',
    binding: 'variable_declarator assignment_expression field_definition public_field_definition',
    call: 'call_expression new_expression',
    member: 'member_expression',
    index: 'subscript_expression',
    operation: 'binary_expression unary_expression',
    list: 'array object',
    pair: 'pair',
    string: 'string template_string regex jsx_text',
    number: 'number',
    keyword: 'true false null undefined',
    name: 'identifier property_identifier private_property_identifier shorthand_property_identifier type_identifier this',
    wrapper:
      'parenthesized_expression expression_statement as_expression satisfies_expression non_null_expression await_expression else_clause jsx_expression',
  },
  python: {
    function: 'function_definition lambda',
    class: 'class_definition',
    import: 'import_from_statement',
    block: 'module block',
    branch: 'elif_clause conditional_expression',
    arm: 'case_clause',
    loop: 'for_in_clause',
    catch: 'except_clause',
    throw: 'raise_statement',
    assert: 'assert_statement',
    binding: 'assignment named_expression',
    call: 'call',
    member: 'attribute',
    index: 'subscript',
    operation: 'binary_operator boolean_operator comparison_operator unary_operator not_operator',
    list: 'list tuple set dictionary expression_list list_pattern tuple_pattern',
    pair: 'keyword_argument',
    string: 'concatenated_string',
    number: 'integer float',
    keyword: 'none',
    wrapper: 'case_pattern await',
  },
  go: {
    function: 'method_declaration func_literal',
    import: 'import_declaration',
    block: 'source_file statement_list',
    arm: 'expression_case',
    binding: 'short_var_declaration assignment_statement var_spec const_spec',
    member: 'selector_expression',
    index: 'index_expression',
    list: 'literal_value',
    pair: 'keyed_element',
    string: 'interpreted_string_literal raw_string_literal rune_literal',
    number: 'int_literal float_literal',
    keyword: 'nil',
    name: 'field_identifier package_identifier',
    wrapper: 'literal_element composite_literal type_conversion_expression',
  },
  rust: {
    function: 'function_item closure_expression',
    class: 'impl_item',
    import: 'use_declaration',
    annotation: 'attribute_item',
    block: 'declaration_list',
    branch: 'if_expression',
    arm: 'match_arm',
    loop: 'for_expression while_expression loop_expression',
    return: 'return_expression',
    binding: 'let_declaration const_item static_item',
    call: 'macro_invocation',
    member: 'field_expression scoped_identifier',
    list: 'array_expression tuple_expression slice_pattern tuple_struct_pattern field_initializer_list token_tree',
    pair: 'field_initializer',
    string: 'string_literal char_literal',
    number: 'integer_literal negative_literal',
    keyword: 'boolean_literal',
    name: 'self',
    wrapper: 'reference_expression type_cast_expression struct_expression try_expression match_pattern',
  },
  java: {
    function: 'constructor_declaration lambda_expression',
    annotation: 'annotation marker_annotation',
    block: 'constructor_body',
    arm: 'switch_block_statement_group switch_rule',
    loop: 'enhanced_for_statement',
    try: 'try_with_resources_statement',
    return: 'yield_statement',
    call: 'method_invocation object_creation_expression',
    member: 'field_access',
    index: 'array_access',
    list: 'array_initializer element_value_array_initializer',
    string: 'character_literal',
    number: 'decimal_integer_literal hex_integer_literal binary_integer_literal decimal_floating_point_literal',
    keyword: 'null_literal',
    wrapper: 'cast_expression array_creation_expression',
  },
  cpp: {
    class: 'class_specifier struct_specifier',
    import: 'preproc_include',
    block: 'translation_unit compound_statement field_declaration_list',
    arm: 'case_statement',
    loop: 'for_range_loop',
    binding: 'init_declarator preproc_def',
    member: 'qualified_identifier',
    list: 'initializer_list',
    pair: 'initializer_pair',
    number: 'number_literal',
    name: 'namespace_identifier operator_name',
    wrapper: 'condition_clause compound_literal_expression',
  },
};

const ROLES = new Map(
  Object.values(NODE_TYPES)
    .flatMap((row) => Object.entries(row))
    .flatMap(([role, types]) => types.split(' ').map((type) => [type, role as Role] as const)),
);

export const roleOf = (node: SyntaxNode | undefined): Role | undefined =>
  node?.named ? ROLES.get(node.type) : undefined;
