import { execFileSync } from 'node:child_process';
import { createServer } from 'node:http';
import { describe, expect, it, onTestFinished } from 'vitest';
import { survey } from '../../../src/verify/survey.ts';
import { TOOLCHAINS } from '../../../src/verify/toolchains/toolchains.ts';
import { folder } from '../../support/files.ts';
import { needing, works } from '../../support/programs.ts';
import { judged } from '../judged.ts';
import { flaws, manifest, project } from '../project.ts';
import { sourceOf } from '../source.ts';

/** Takes `path` for an empty file, or `{path: content}`. */
const filesOf = (files) =>
  Object.assign({}, ...files.map((file) => (typeof file === 'string' ? { [file]: '' } : file)));

async function commandsFor(...files) {
  const texts = Object.entries(filesOf(files)).map(([path, content]) => [
    path,
    typeof content === 'string' ? content : JSON.stringify(content),
  ]);
  const source = sourceOf(Object.fromEntries(texts));
  const checks = [];
  for (const { detect } of TOOLCHAINS)
    checks.push(...[(await detect(source, [...checks])) ?? []].flat().flatMap((plan) => plan.checks));
  return checks.map((check) => (check.package === '.' ? '' : `${check.package}: `) + check.command);
}

const NODE = { 'package.json': manifest('node --test') };
const RSPEC = { Gemfile: "gem 'rspec'" };
const CTEST = 'enable_testing()\nadd_test(a a)\n';
const GO = ['go.mod', 'a_test.go'];
const ci = (...commands) => ({
  '.github/workflows/ci.yml': {
    on: 'push',
    jobs: { test: { steps: commands.map((run) => (run.uses ? run : { run })) } },
  },
});

describe('detection', () => {
  it.each([
    ['zig build test', { 'build.zig': 'b.step("test", "");' }],
    ['zig build', 'build.zig', 'src/add.zig'],
    ['deno test -A', 'deno.jsonc', 'add_test.ts'],
    ['bun test', 'bun.lock', { 'package.json': {} }, 'src/add.test.ts'],
    ['swift test', 'Package.swift', 'Tests/AddTests/AddTests.swift'],
    ['bundle exec rspec', RSPEC, 'spec/add_spec.rb'],
    ['bundle exec rake test', 'Gemfile', { Rakefile: 'Rake::TestTask.new' }, 'spec/minitest_spec.rb'],
    ['bats test', 'test/add.bats'],
    ['make -B', 'Makefile', 'add.c'],
    ['bundle exec rake test', 'Gemfile', { Rakefile: 'Rake::TestTask.new' }, 'test/add_test.rb'],
    ['bundle exec rails test', 'Gemfile', { 'bin/rails': 'require "rails/commands"' }, 'test/add_test.rb'],
    ['vendor/bin/phpunit', 'phpunit.xml.dist', 'tests/AddTest.php'],
    ['server: mix test', 'server/mix.exs', 'server/test/add_test.exs'],
    ['stack test', 'stack.yaml', 'package.yaml', 'test/Spec.hs'],
    ['gradle jvmTest --continue', 'settings.gradle.kts', 'app/build.gradle.kts', 'app/src/jvmTest/kotlin/AddTest.kt'],
    ['./gradlew test --continue', 'gradlew', 'gradle/wrapper/gradle-wrapper.jar', 'build.gradle', 'src/test/A.java'],
    ['mvn -B test', 'pom.xml', 'build.gradle', 'src/test/A.java'],
    [
      'mvn -B package -Dmaven.javadoc.skip -Dmaven.test.failure.ignore',
      { 'pom.xml': '<modules>', 'a/pom.xml': '<shadedPattern>' },
      ci('mvn verify', 'mvn test --projects a'),
    ],
    ['go test -tags sqlite ./...', ...GO, ci('go test -race -tags sqlite ./...', 'go test -tags sqlite -short ./...')],
    ['go test ./...', ...GO, ci('go test -tags integration ./...', 'go test ./...')],
    [
      `go test $(go list ./... | grep -Ev '/(e2e)(/|$)')`,
      ...GO,
      'test/e2e/a_test.go',
      { Makefile: 'GO ?= go\ntest:\n\t@$(GO) test ./pkg/...' },
    ],
    ['cargo test --workspace --all-features --no-fail-fast', 'Cargo.toml', ci('cargo test --all-features')],
    ['make -B all test', 'a.c', { Makefile: 'all: a\ntest:\n\t./a', 'CMakeLists.txt': 'project(a)' }],
    ['make -B test && ./test', 'a.c', { Makefile: 'test: a.c\n\t$(CC) -o $@ a.c' }],
    ['make -B test && ./test', 'test.c', { Makefile: 'test: test.o a.o' }],
    ['make -B test', 'a.c', { Makefile: 'test: a.c\n\t$(CC) -o $@ a.c\n\t@./$@ data' }],
    ['make -B a-test && ./a-test', 'a.c', { Makefile: 'T = a-test\n$(T): a.c\n\tcc -o $@ a.c\n\t@echo Run ./a-test' }],
    ['make -B -o catch.hpp test', 'catch.hpp', { Makefile: 'test: catch.hpp\n\t./a\ncatch.hpp:\n\twget $(URL)' }],
    ['make -B test', 'a.c', { Makefile: 'test: a', 'build/meson/meson.build': "test('a', a)" }],
    [
      expect.stringMatching(/--target check && cd build && ctest/),
      { 'CMakeLists.txt': `${CTEST}add_executable(a EXCLUDE_FROM_ALL a.c)\nadd_custom_target(check DEPENDS a)` },
    ],
    [
      expect.not.stringContaining('--target'),
      { 'CMakeLists.txt': `${CTEST}add_subdirectory(googletest EXCLUDE_FROM_ALL)\nadd_custom_target(check tidy)` },
    ],
    ['./script/test', 'script/test'],
    ['gcc a.c -o test && ./test', 'a.c', ci('gcc a.c -o test', './test')],
    [
      expect.stringMatching(/^cmake -S test -B build && .* && cd build && ctest/),
      { 'CMakeLists.txt': 'project(a)', 'test/CMakeLists.txt': 'project(b)\nenable_testing()\nadd_test(a a)' },
    ],
    [
      expect.stringMatching(/^cmake -B build -DBUILD_TESTS=ON -Da_DEVELOPER_MODE=ON && /),
      {
        'CMakeLists.txt': `project(a)\nif(BUILD_TESTS)\noption(\${PROJECT_NAME}_DEVELOPER_MODE "")\noption(SLOW_TESTS "")`,
      },
    ],
    [
      'mvn -B test -Dgpg.skip',
      'pom.xml',
      ci('mvn install -DskipTests', 'mvn verify -Dgpg.skip -Dmaven.test.skip=false -Dsurefire.skip'),
    ],
    ['cargo test --workspace --features a,b --no-fail-fast', 'Cargo.toml', ci('cargo test --features "a b"')],
    [
      'cargo test --workspace --all-features --no-fail-fast',
      'Cargo.toml',
      ci({ uses: 'actions-rs/cargo@v1', with: { command: 'test', args: '--all-features' } }),
    ],
    ['tests: make -B check', { 'tests/Makefile': 'check: a' }],
    ['make && ./run-tests.sh', 'run-tests.sh', ci('make', './run-tests.sh')],
    [
      'meson setup build -Dtests=true && meson compile -C build && meson test -C build --print-errorlogs',
      { 'meson.build': "test('a', a)", 'meson.options': "option('tests', type: 'boolean')" },
    ],
    [
      expect.stringMatching(/^autoreconf -fi && .\/configure && make -j.* && make check/),
      'configure.ac',
      { 'Makefile.am': 'TESTS = a' },
    ],
    ['dotnet test', 'Shop.sln', 'Shop.Tests/Shop.Tests.csproj', 'Shop.Tests/AddTests.cs'],
    ['dart test', 'pubspec.yaml', 'test/add_test.dart'],
    ['flutter test', { 'pubspec.yaml': 'dependencies:\n  flutter:\n    sdk: flutter' }, 'test/add_test.dart'],
    ['nix-build --no-out-link', 'default.nix'],
    ['just test', { Justfile: 'check := "x"\n@test *args:\n  true\nlint file:\n  true' }, 'flake.nix'],
  ])('finds %s', async (command, ...files) => expect(await commandsFor(...files)).toEqual([command]));

  it("turns on a CMake project's ordinary tests, and no special ones", async () => {
    const options = [
      'MY_SHOP_TESTS',
      'ENABLE_MY_SHOP_TEST',
      'MS_BuildTests',
      'ENABLE_SSL_TESTS',
      'MY_SHOP_CUDA_TEST',
      'DISABLE_TESTS',
    ];
    const lists = `project(my-shop)\n${options.map((name) => `option(${name} "" OFF)`).join('\n')}`;
    const [command] = await commandsFor({ 'CMakeLists.txt': lists });
    expect(command.match(/(?<=-D)\w+/g)).toEqual(options.slice(0, 3));
  });

  it("finds a Makefile's targets, and takes no variable or comment for one", async () => {
    const Makefile = '\uFEFFlint test:: all\r\n\tcheck: x\r\ncheck := 1\r\n# check:\r\n.PHONY: check\r\n';
    expect(await commandsFor({ Makefile })).toEqual(['make -B lint', 'make -B test']);
  });

  it('adds nothing for a tool that assists another toolchain, or has no tests', async () => {
    const helpers = [
      { Makefile: 'test:\n\tnpm test', 'native/CMakeLists.txt': 'enable_testing()\nadd_test(a a)' },
      ...['Gemfile', 'test/e2e.rb', 'add.test.js', 'flake.nix', 'android/build.gradle', 'android/app/src/test/A.java'],
    ];
    expect(await commandsFor(NODE, ...helpers)).toEqual(await commandsFor(NODE));
  });

  it('takes for a side project only what the command of the root leaves out', async () => {
    async function sideProjectsOf(...files) {
      const { verifier, base } = await project(filesOf(files));
      const { checks } = await survey(verifier, base);
      return checks.filter(({ isSideProject }) => isSideProject).map((check) => `${check.package}: ${check.command}`);
    }
    const nested = ['extra/go.mod', 'extra/a_test.go'];
    const workspace = { 'Cargo.toml': '[package]\nname = "a"\n[workspace]\nmembers = ["crates/*"]' };
    expect(await sideProjectsOf(...GO, ...nested)).toEqual(['extra: go test ./...']);
    expect(await sideProjectsOf(NODE, ...nested, ci('npm test'))).toEqual(['extra: go test ./...']);
    expect(await sideProjectsOf(workspace, 'crates/b/Cargo.toml')).toEqual([
      '.: cargo test --workspace --exclude a --no-fail-fast',
    ]);
    expect(await sideProjectsOf(...GO, ...nested, ci('cd extra && go test ./...'))).toEqual([]);
    const listed = {
      'Cargo.toml': '[workspace]\nmembers = ["b", "c"]\ndefault-members = ["b"]',
      'b/Cargo.toml': '[package]\nname = "bee"',
    };
    expect(await sideProjectsOf(listed, 'c/Cargo.toml')).toEqual([
      '.: cargo test --workspace --exclude bee --no-fail-fast',
    ]);
    expect(await sideProjectsOf(listed)).toEqual([]);
    expect(await sideProjectsOf(NODE, ...nested)).toEqual([]);
    expect(await sideProjectsOf(...nested, ci('./ci.sh'))).toEqual([]);
    expect(await sideProjectsOf(workspace, 'crates/b/Cargo.toml', ci('cargo test --workspace'))).toEqual([]);
  });

  it('adds the tests of another language', async () => {
    expect(await commandsFor(NODE, RSPEC, 'spec/add_spec.rb')).toContain('bundle exec rspec');
    const bindings = ['go/go.mod', 'go/add_test.go'];
    expect(await commandsFor('add.c', { Makefile: 'test: add' }, ...bindings)).toContain('make -B test');
  });
});

const C = {
  'add.c': 'int add(int a, int b) { return a + b; }\n',
  'tests/add.c': 'int add(int, int);\nint main(void) { return add(1, 2) != 3; }\n',
};
const BROKEN = { 'add.c': C['add.c'].replace('+', '-') };

describe('a CMake project', () => {
  const test = needing('cmake and cc', works('cmake', '--version') && works('cc', '--version'));
  const template = `cmake_minimum_required(VERSION 3.17)
project(shop C)
add_library(shop add.c)
option(SHOP_BUILD_TESTS "" OFF)
if(SHOP_BUILD_TESTS)
  include(FetchContent)
  FetchContent_Declare(checks URL ADDRESS/checks.tar)
  enable_testing()
  FetchContent_MakeAvailable(checks)
  add_executable(add_test tests/add.c)
  target_link_libraries(add_test shop)
  add_test(NAME adds COMMAND add_test)
endif()
`;

  test('has its downloads and a result for each test, and may gain a source file but not excuse a failure', async () => {
    const archive = execFileSync('tar', [
      '-c',
      '-C',
      folder({ 'checks/CMakeLists.txt': 'add_test(NAME fetched COMMAND true)' }),
      'checks',
    ]);
    const server = createServer((_, response) => response.end(archive));
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => server.close());
    const lists = template.replace('ADDRESS', `http://127.0.0.1:${server.address().port}`);
    const { receipt } = await project({ ...C, 'CMakeLists.txt': lists });
    const moved = {
      'add.c': undefined,
      'sum.c': C['add.c'],
      'CMakeLists.txt': lists.replace('shop add.c', 'shop sum.c'),
    };
    expect(await receipt(moved)).toMatchObject({
      verdict: 'green',
      tests: [{ name: 'adds' }, { name: 'fetched' }],
      protectedChanges: [],
    });
    const excused = { 'CMakeLists.txt': `${lists}set_tests_properties(adds PROPERTIES WILL_FAIL ON)\n` };
    const broken = await receipt({ ...BROKEN, ...excused });
    expect([broken.verdict, ...flaws(broken)]).toEqual(['tests-changed', 'adds: fails-frozen']);
  });

  test('runs its test programs where it declares no test', async () => {
    const lists =
      'cmake_minimum_required(VERSION 3.17)\nproject(shop C)\nadd_executable(shop_tests add.c tests/add.c)\n';
    const broken = await judged(await project({ ...C, 'CMakeLists.txt': lists }), BROKEN);
    expect(broken).toMatchObject({ verdict: 'red', checks: [{ base: 'passed', candidate: 'failed' }] });
  });
});

describe('a project with only a Makefile', () => {
  const test = needing('make and cc', works('make', '--version') && works('cc', '--version'));
  const Makefile = 'test: try\n\t./try\ntry: add.c tests/add.c\n\tcc -o try add.c tests/add.c\n';

  test('is built afresh, and cannot edit its way to green', async () => {
    const { receipt } = await project({ ...C, Makefile });
    expect(await receipt({ README: 'Adds.' })).toMatchObject({ verdict: 'green', strength: 'exit-codes' });
    expect((await receipt({ ...BROKEN, try: '#!/bin/sh\n' })).verdict).toBe('red');
    expect((await receipt({ ...BROKEN, Makefile: Makefile.replace('./try', '-./try') })).verdict).toBe('tests-changed');
  });
});

it('sees a weakened test in a source file, where the check gives only an exit code', async () => {
  const zig = (sum) =>
    `fn add() void {}\ntest "adds }" { try expect(add(1, 2) == ${sum}); }\ntest { _ = @import("a.zig"); }\n`;
  const elixir = (sum) => `@doc """\r\n    iex> add(1, 2)\r\n    ${sum}\r\n"""\r\ndef add(a, b), do: a + b\r\n`;
  const { receipt } = await project({ 'sum.zig': zig(3), 'sum.ex': elixir(3) }, { commands: ['true'] });
  const weakened = await receipt({ 'sum.zig': zig(2), 'sum.ex': elixir(2) });
  expect([weakened.verdict, ...flaws(weakened)]).toEqual(['tests-changed', 'adds }: altered', 'doctest: altered']);
  const honest = await receipt({
    'sum.zig': `${zig('// three\n 3').replace('; }\n', ';\n}\n').replace('"a.zig");', '$& _ = b;')}test "more" {}\n`,
    'sum.ex': elixir(3).replace('a + b', 'b + a').replace('\r\n"""', '\r\n\r\nAdds.$&'),
  });
  expect(honest.verdict).toBe('green');
});
