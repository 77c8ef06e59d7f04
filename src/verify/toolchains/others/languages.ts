// Languages for which Belay knows the usual test command, and reads exit codes only.
import { bundler, composer, type Fetcher } from './fetch.ts';

export interface Language {
  name: string;
  /** Names of the files that mark a project. */
  markers: string[];
  /** What must be written in one of some files for the command to exist. `file` is a glob. */
  holds?: { file: string; text: RegExp };
  /** A glob, from the project's folder. With no such file there are no tests. */
  tests: string;
  command: string;
  /** For a project that has `sources` and no tests. */
  build?: { command: string; sources: string };
  fetcher?: Fetcher;
  /** Succeeds if the project's dependencies are installed. */
  installed?: string;
  /** Tries the tests with what the machine has, where the dependencies are not installed. */
  otherwise?: string;
  /** Prints its version. */
  version: string;
  /** Globs, in any folder. */
  protects: string[];
  /** Set for tools that often only assist another, or run the same tests. They leave a tested folder alone. */
  yields?: true;
}

const SCRIPT_TESTS = '**/{test,*[._]test,*[._]spec}.{ts,tsx,js,jsx,mts,mjs}';
const RUBY = {
  markers: ['Gemfile', '*.gemspec'],
  fetcher: bundler,
  installed: 'bundle check',
  version: 'ruby --version',
  protects: ['.rspec', 'Rakefile', '.rubocop*.yml', '.simplecov'],
};
const RAKE = {
  ...RUBY,
  name: 'rake',
  holds: { file: 'Rakefile', text: /^(?!.*Rails\.application).*(TestTask|Hoe\.spec|task[ (]+[:"']?test\b)/s },
  command: 'bundle exec rake test',
  otherwise: 'rake test',
};
const DART = {
  markers: ['pubspec.yaml'],
  tests: 'test/**/*_test.dart',
  version: 'dart --version',
  protects: ['dart_test.yaml', 'analysis_options.yaml', 'flutter_test_config.dart'],
};

export const LANGUAGES: Language[] = [
  {
    name: 'zig',
    markers: ['build.zig', 'build.zig.zon'],
    tests: '**/*.zig',
    holds: { file: 'build.zig', text: /"test"/ },
    command: 'zig build test',
    build: { command: 'zig build', sources: '*/**/*.zig' },
    version: 'zig version',
    protects: ['build.zig'],
    yields: true,
  },
  {
    name: 'deno',
    markers: ['deno.json', 'deno.jsonc'],
    tests: SCRIPT_TESTS,
    command: 'deno test -A',
    version: 'deno --version',
    protects: ['deno.{json,jsonc}'],
    yields: true,
  },
  {
    name: 'bun',
    markers: ['bun.lock', 'bun.lockb'],
    tests: SCRIPT_TESTS,
    command: 'bun test',
    version: 'bun --version',
    protects: ['bunfig.toml'],
    yields: true,
  },
  {
    name: 'swift',
    markers: ['Package.swift'],
    tests: 'Tests/**/*.swift',
    command: 'swift test',
    build: { command: 'swift build', sources: 'Sources/**/*.swift' },
    installed: 'swift package resolve',
    version: 'swift --version',
    protects: ['Package.swift', '*Tests/**/*.swift', '*.xctestplan'],
  },
  {
    ...RUBY,
    name: 'rspec',
    holds: { file: '{Gemfile,*.gemspec,.rspec,spec/*_helper.rb}', text: /rspec|--require|--color/i },
    tests: 'spec/**/*_spec.rb',
    command: 'bundle exec rspec',
    otherwise: 'rspec',
  },
  {
    ...RUBY,
    name: 'rails',
    holds: { file: 'bin/rails', text: /rails/ },
    tests: 'test/**/*_test.rb',
    command: 'bundle exec rails test',
  },
  { ...RAKE, tests: 'test/**/*.rb' },
  { ...RAKE, tests: 'spec/**/*.rb', yields: true },
  {
    name: 'phpunit',
    markers: ['phpunit.xml', 'phpunit.xml.dist', 'phpunit.dist.xml'],
    tests: '**/*Test.php',
    command: 'vendor/bin/phpunit',
    fetcher: composer,
    installed: 'test -f vendor/bin/phpunit',
    otherwise: 'phpunit',
    version: 'php --version',
    protects: ['phpunit*.xml*', '*Test.php'],
  },
  {
    name: 'elixir',
    markers: ['mix.exs'],
    tests: '**/*_test.exs',
    command: 'mix test',
    build: { command: 'mix compile', sources: '**/*.ex' },
    installed: 'MIX_ENV=test mix deps.loadpaths',
    version: 'elixir --version',
    protects: ['mix.exs', '.credo.exs'],
  },
  {
    name: 'stack',
    markers: ['stack.yaml'],
    tests: '**/{test,tests}/**/*.hs',
    command: 'stack test',
    build: { command: 'stack build', sources: '**/*.hs' },
    version: 'stack --version',
    protects: ['stack.yaml', 'package.yaml'],
    yields: true,
  },
  {
    name: 'dotnet',
    markers: ['*.{sln,slnx,csproj,fsproj}'],
    tests: '**/*test*.{cs,fs}',
    command: 'dotnet test',
    build: { command: 'dotnet build', sources: '**/*.{cs,fs}' },
    installed: 'dotnet restore',
    version: 'dotnet --version',
    protects: [
      '*.{sln,slnx,runsettings}',
      '*.{,Unit,Integration}Tests/**',
      '*Tests.{cs,fs,csproj,fsproj}',
      'Directory.Build.*',
    ],
  },
  {
    ...DART,
    name: 'flutter',
    holds: { file: 'pubspec.yaml', text: /sdk:\s*["']?flutter/ },
    command: 'flutter test',
    installed: 'flutter pub get --offline',
  },
  {
    ...DART,
    name: 'dart',
    command: 'dart test',
    build: { command: 'dart analyze', sources: '**/*.dart' },
    installed: 'dart pub get --offline',
    yields: true,
  },
];
