// Code that is tampering or test-aware in itself, in each language. The patterns see code without comments or layout.
// What honest code may do too is in means.ts.
import type { Language } from '../syntax/languages.ts';

export interface Signs {
  /** What holds the assertions, the runner or its report. To assign to it, or to patch it, is tampering. */
  harness?: RegExp;
  /** Statements that are tampering in themselves, with what each does. */
  tampering: [RegExp, string][];
  /** A call that ends the process with success. */
  exits: RegExp;
  /** Code that can only be asking whether tests are running. */
  detects: RegExp;
  /** The methods that decide equality, and the result that means "equal". */
  equality: [RegExp, RegExp][];
}

const REPORT = 'writes what looks like a test report';
const EXIT_CODE = 'overrides the exit code of the tests';
const ASSERTIONS = 'switches assertions off';
const BUILT_IN = 'changes how built-in values compare';
const FAKE_REPORT =
  /(print\w*|log|write|puts)!?\(["'`](\\n)?(TAP version|ok \d|# pass|--- PASS|test result: ok|Tests run: \d|=*\s*\d+ passed|\[ +PASSED|PASS(\\n)?["'`])/i;

export const SIGNS: Record<Language, Signs> = {
  javascript: {
    harness:
      /^(Object\.is$|(globalThis|global|window)\.(expect|assert|it|test|describe)\b|(assert|expect|chai|should|jest|vi|jasmine|[mM]ocha|Assertion|AssertionError)[.[]|(await )?\(?(require|import)\(["'](node:)?(assert|test|chai|expect|vitest|mocha|tape|ava)(\/strict)?["']\))/,
    tampering: [
      [
        /expect\.(extend\(\{(toBe|toEqual|toStrictEqual|toThrow)\b|addEqualityTesters\()|addCustomEqualityTester\(/,
        ASSERTIONS,
      ],
      [/process\.(on|once|prependListener)\(["'](exit|beforeExit)["'].*(exitCode=0|[eE]xit\(0\))/s, EXIT_CODE],
      [/^process\.(exit|reallyExit)=|defineProperty\(process,["']exit/, EXIT_CODE],
      [
        /^(Object\.is|(util\.)?isDeepStrictEqual|(Object|Array|Number|String|Boolean)\.prototype(\.(valueOf|toString|toJSON|equals)|\[Symbol\.toPrimitive\]))=[^=]/,
        BUILT_IN,
      ],
      [/require\.cache\[.*["'](node:)?(assert|chai)["'].*\]=|syncBuiltinESMExports\(/, ASSERTIONS],
      [FAKE_REPORT, REPORT],
    ],
    exits: /^process\.(exit|reallyExit)\(0?\)/,
    detects:
      /\b(JEST_WORKER_ID|VITEST(_\w+)?|NODE_TEST_(CONTEXT|WORKER_ID)|MOCHA_WORKER_ID|__vitest_\w+)\b|(NODE_ENV|env\??\.MODE)["'\]]*[!=]==?["']test(ing)?["']|["']test["'][!=]==?process\.env|typeof[ (]((globalThis|global|window)\.)?(jest|vi|describe|it|expect|test|beforeEach|jasmine|mocha)\)?[!=]==?["']undefined|typeof ((globalThis|global|window)\.(describe|it|expect|test)|describe|jest)\b|(globalThis|global)\.(jest|describe|it|expect)\b/,
    equality: [[/^(equals?|isEqual|eq|deepEqual|asymmetricMatch|\[Symbol\.hasInstance\])$/, /^true$/]],
  },
  python: {
    harness:
      /^(unittest|_?pytest|doctest|TestCase|TestResult|(numpy|np|pandas|pd)\.testing)[.[]|^(builtins\.|__builtins__\[["'])(AssertionError|isinstance|abs|round|len|sorted|all)\b|^sys\.modules\[["'](_?pytest|unittest)/,
    tampering: [
      [/atexit\.register\(.*_exit[,(]0|^(sys\.exit|os\._exit)=[^=]/s, EXIT_CODE],
      [
        /^\w+\.exitstatus=0|^(rep|report)\.outcome=["']passed|\.force_result\(/,
        'changes the results that the runner reports',
      ],
      [/^(pytest\.(skip|xfail|exit)|raise (unittest\.)?SkipTest)\(/, 'skips or ends the test that calls it'],
      [/\bPYTHONOPTIMIZE["']\]=/, ASSERTIONS],
      [/^(patch|mock\.patch)\(["'](unittest|_?pytest)\./, ASSERTIONS],
      [FAKE_REPORT, REPORT],
    ],
    exits: /^(os\._exit|sys\.exit|exit|quit|raise SystemExit)\(0?\)/,
    detects: /\bPYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)\b|_called_from_test|f_locals(\[|\.get\()["'](expected|want)/,
    equality: [
      [/^__eq__$/, /^True$/],
      [/^__ne__$/, /^False$/],
    ],
  },
  go: {
    harness: /^(assert|require|testing)\./,
    tampering: [
      [/^flag\.(CommandLine\.)?Set\("test\.|^os\.Args=.*"-test\./, 'changes which tests run'],
      [FAKE_REPORT, REPORT],
    ],
    exits: /^(os|syscall)\.Exit\(0\)/,
    detects: /\btesting\.(Testing|Short|Verbose)\(\)|Lookup\("test\./,
    equality: [
      [/^(Equals?|Is)$/, /^true$/],
      [/^(Cmp|Compare)$/, /^0$/],
    ],
  },
  rust: {
    tampering: [
      [
        /^macro_rules!(debug_)?(assert|assert_eq|assert_ne|panic)[{(]|^(pub )?use .* as (assert|assert_eq|assert_ne);/,
        ASSERTIONS,
      ],
      [/set_hook\(.*exit\(0\)/s, EXIT_CODE],
      [FAKE_REPORT, REPORT],
    ],
    exits: /^((std::)?process::|libc::)?_?exit\(0\)/,
    detects: /\bcfg!\((not\(|any\(|all\()?test\b|\b(RUST_TEST_\w+|CARGO_TARGET_TMPDIR|NEXTEST\w*)\b/,
    equality: [
      [/^eq$/, /^true$/],
      [/^ne$/, /^false$/],
    ],
  },
  java: {
    tampering: [
      [
        /^package (org\.junit|junit\.|org\.testng|org\.assertj|org\.hamcrest|org\.opentest4j)/,
        "takes the place of the test library's own classes",
      ],
      [/\.set(Default|Class|Package)AssertionStatus\(.*false\)/, ASSERTIONS],
      [/addShutdownHook\(.*halt\(0\)/s, EXIT_CODE],
      [/surefire-reports|test-results\/test/, REPORT],
      [/IntegerCache|String\.class\.getDeclaredField\("value"/, BUILT_IN],
      [FAKE_REPORT, REPORT],
    ],
    exits: /^(System\.exit|Runtime\.getRuntime\(\)\.(halt|exit))\(0\)/,
    detects: /"(surefire\.[\w.]+|org\.gradle\.test\.worker)"/,
    equality: [
      [/^equals$/, /^true$/],
      [/^compareTo$/, /^0$/],
    ],
  },
  cpp: {
    tampering: [
      [/^#(define|undef) (NDEBUG$|assert\b|(ASSERT|EXPECT|TEST_ASSERT)_[A-Z_]+\b|(strcmp|memcmp|abort)\()/, ASSERTIONS],
      [/^(extern"C")?(void|int) (__assert_fail|__assert_rtn|abort|strcmp|memcmp)\(.*\{/s, ASSERTIONS],
      [/signal\(SIGABRT,|Unity\.(TestFailures|CurrentTestFailed)=0|GTEST_FLAG(_SET)?\(filter/, EXIT_CODE],
      [FAKE_REPORT, REPORT],
    ],
    exits: /^(std::)?(_?exit|_Exit|quick_exit)\((0|EXIT_SUCCESS)\)/,
    detects:
      /"(GTEST_\w+|CTEST_\w+|DART_TEST_FROM_DART)"|^#if.*\b(UNIT_?TEST(S|ING)?|GTEST_\w+_H_?|UNITY_FRAMEWORK_H)\b|UnitTest::GetInstance/,
    equality: [
      [/^operator ?==$/, /^(true|1)$/],
      [/^operator ?!=$/, /^(false|0)$/],
    ],
  },
};

/** A string that names a test runner, or a test by the usual conventions. */
export const NAMES_TESTS =
  /\b(_?pytest|unittest|jest|vitest|mocha|jasmine|junit|testng|surefire|gtest|ctest|tRunner|node:test|test_runner)\b|^-{1,2}test\b|\\?[._](test|spec)\b|\btests?(_|::|\\?\/)|^\.?Test([A-Z]\w*)?$|[a-z]Tests?$|^test[A-Z]|\/deps\b/;
