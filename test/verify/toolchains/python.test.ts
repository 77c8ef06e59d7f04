import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { checkOut } from '../../../src/git/trees.ts';
import { checkBaseline } from '../../../src/verify/baseline.ts';
import { provision } from '../../../src/verify/dependencies.ts';
import { survey } from '../../../src/verify/survey.ts';
import { versionsOf } from '../../../src/verify/toolchains/python/poetry.ts';
import { restoreSettings } from '../../../src/verify/toolchains/python/settings.ts';
import { contents, folder } from '../../support/files.ts';
import { needing, works } from '../../support/programs.ts';
import { flaws, project } from '../project.ts';
import { hasWheels, index } from './python-index.ts';

const RIGHT = 'def add(a, b):\n    return a + b\n';
const WRONG = RIGHT.replace('+', '-');
const ADDS = 'from shop import add\n\n\ndef test_adds():\n    assert add(1, 2) == 3\n';
const TESTS = { 'tests/test_shop.py': ADDS };
const NAMED = '[project]\nname = "shop"\nversion = "1.0"\n';
const UNITTEST = `import unittest
from shop import add

class Add(unittest.TestCase):
    def test_adds(self):
        for b in (0, 2):
            with self.subTest(b):
                self.assertEqual(add(1, b), 1 + b)

    @unittest.skip("later")
    def test_later(self):
        pass
`;

// A package that has no wheel. Its build records what it could see.
const SOURCE_ONLY = execFileSync('tar', ['cz', 'plus-1.0'], {
  cwd: folder({
    'plus-1.0/setup.py':
      'import os, setuptools\nopen("plus.py", "w").write("seen = " + repr(dict(os.environ)))\n' +
      'setuptools.setup(name="plus", version="1.0", py_modules=["plus"])\n',
  }),
});
const users = await index({ 'plus-1.0.tar.gz': SOURCE_ONLY });
const withPip = { ...process.env, PIP_INDEX_URL: users.url };
const withUv = { ...process.env, ...users.env };

const python = needing('Python and .ci/install/python', hasWheels && works('python3', '--version'));
const uv = needing('uv and .ci/install/python', hasWheels && works('uv', '--version'));
const outcomes = ({ tests }) =>
  Object.fromEntries(tests.map(({ file, name, candidate }) => [`${file} ${name}`, candidate]));

async function surveyed(files) {
  const { verifier, base } = await project(files);
  const { checks, parts, problem } = await survey(verifier, base);
  const planned = parts.find(({ name }) => name === 'python')?.dependencies.files;
  const list = (name) => planned?.get(`.venv/belay/${name}.txt`)?.split('\n').filter(Boolean);
  const commands = checks.map(({ command }) => command);
  return { commands, problem, requirements: list('requirements'), constraints: list('constraints') };
}

describe('detection', () => {
  it.each([
    ['tests and no manifest', TESTS, ['python -m pytest']],
    ['a manifest and no tests', { 'requirements.txt': 'six' }, []],
    ['ruff, where it is configured', { ...TESTS, 'ruff.toml': '' }, ['python -m pytest', 'ruff check']],
    ['Django', { 'manage.py': 'import django', 'app/tests.py': UNITTEST }, ['python manage.py test']],
    [
      'projects in subfolders under shared settings',
      { 'pyproject.toml': '[tool.black]', 'api/pyproject.toml': NAMED, 'api/test_a.py': ADDS, 'tool/setup.py': '' },
      ['cd api && python -m pytest'],
    ],
    [
      'the members of a uv workspace',
      {
        'pyproject.toml': '[tool.uv.workspace]\nmembers = ["libs/*"]',
        'libs/shop/pyproject.toml': NAMED,
        'libs/shop/test_a.py': ADDS,
      },
      ['cd libs/shop && python -m pytest'],
    ],
  ])('finds %s', async (_, files, commands) => {
    expect(await surveyed(files)).toMatchObject({ commands, problem: undefined });
  });

  it("leaves stray Python in another language's project alone", async () => {
    const files = { 'package.json': {}, 'requirements.txt': '-r absent.txt', 'scripts/test_data.py': 'print(1)' };
    expect(await surveyed(files)).toEqual({ commands: [] });
  });
});

describe('requirements', () => {
  it.each([
    [
      'files with a BOM, CRLF, includes, hashes and `-e .`',
      {
        'requirements-dev.txt': '\uFEFF-r deps/base.txt # all\r\n-e .[fast]\r\nPyTest>=7\r\n',
        'deps/base.txt': '\uFEFFsix==1.16.0 \\\r\n  --hash=sha256:00\r\n-r ../requirements-dev.txt\r\n',
        'pyproject.toml': `\uFEFF${NAMED}[project.optional-dependencies]\r\nfast = ["ujson"]\r\n`,
      },
      ['six==1.16.0', 'ujson', 'PyTest>=7'],
    ],
    [
      'test extras and dependency groups, but not those for docs',
      {
        'pyproject.toml': `${NAMED}dependencies = ["six; os_name == 'posix'"]
          optional-dependencies = { Tests = ["shop[x]"], x = ["attrs"], docs = ["sphinx"] }
          [dependency-groups]\ndev = [{ include-group = "Base" }]\nbase = ["idna"]\ndocs = ["furo"]`,
      },
      ["six; os_name == 'posix'", 'attrs', 'idna', 'pytest'],
    ],
    [
      'setup.cfg and tox.ini',
      {
        'setup.cfg':
          '[options]\r\ninstall_requires =\r\n  six # old\r\n[options.extras_require]\r\ntesting = attrs\r\n',
        'tox.ini': '[testenv]\ndeps =\n  idna\n  py27: mock\n',
      },
      ['six', 'attrs', 'idna', 'pytest'],
    ],
    [
      'Poetry, with a path dependency',
      {
        'pyproject.toml': `[tool.poetry.dependencies]\npython = "^3.8"\nlib = { path = "lib" }
          rich = { version = "^13.1", extras = ["a"], python = "<3.12" }\nbig = { version = "*", optional = true }
          [tool.poetry.group.dev.dependencies]\npytest = "*"`,
        'lib/pyproject.toml': '[project]\nname = "lib"\ndependencies = ["six"]',
      },
      ['six', "rich[a]>=13.1,<14 ; python_full_version < '3.12'", 'pytest'],
    ],
  ])('come from %s', async (_, files, requirements) => {
    expect(await surveyed({ ...TESTS, ...files })).toMatchObject({ requirements });
  });

  it.each([
    ['^0.2.3', '>=0.2.3,<0.3'],
    ['^0.0', '>=0.0,<0.1'],
    ['~1.2.3', '>=1.2.3,<1.3'],
    ['~1', '>=1,<2'],
    ['1.2.*', '==1.2.*'],
    ['>= 1.2 <2, !=1.5', '>=1.2,<2,!=1.5'],
  ])("reads Poetry's %s as %s", (given, standard) => {
    expect(versionsOf(given).join()).toBe(standard);
  });

  it.each([
    [{ 'pyproject.toml': '[project' }, /^pyproject.toml is not valid/],
    [{ 'requirements.txt': '-r gone.txt' }, /^requirements.txt includes gone.txt, which is not in the project/],
    [{ 'requirements.txt': '-e ../elsewhere' }, /^requirements.txt requires "..\/elsewhere"/],
    [{ 'requirements.txt': `a @ http://127.0.0.1/$\{PIP_INDEX_URL}.whl` }, /holds a variable/],
  ])('names the fault in %o', async (files, problem) => {
    expect((await surveyed({ ...TESTS, ...files })).problem).toMatch(problem);
  });
});

describe('protected settings', () => {
  const LINT = '[tool.ruff.lint]\nselect = ["F"] # keep\n';

  it('are restored beside an added dependency, which stays', async () => {
    const added = `${NAMED}dependencies = ["six"] # new\n`;
    expect(await restoreSettings(added + LINT, NAMED + LINT, 'pyproject.toml')).toBe(added + LINT);
    const silenced = `${added}[tool.ruff.lint]\nselect = []\n[tool.pytest]\naddopts = ["-x"]`;
    expect(await restoreSettings(silenced, NAMED + LINT, 'pyproject.toml')).toBe(added + LINT);
  });

  it('are found under dotted keys, and in INI files', async () => {
    expect(await restoreSettings('tool.pytest.addopts = ["-x"]\n', '', 'pyproject.toml')).not.toContain('addopts');
    const metadata = '[metadata]\r\nname = shop\r\n';
    expect(await restoreSettings(`[tool:pytest] # x\r\naddopts = -x\r\n${metadata}`, '', 'setup.cfg')).toBe(metadata);
    const plugin = '[options.entry_points]\npytest11 =\n  x = shop.x\n';
    expect(await restoreSettings(metadata + plugin, metadata, 'setup.cfg')).toBe(metadata);
    const setup = (plugin, version = 1) => `setup(entry_points={'pytest11': ['x = ${plugin}']}, version='${version}')`;
    expect(restoreSettings(setup('shop.x'), 'setup()', 'setup.py')).not.toContain('pytest11');
    expect(restoreSettings(setup('shop.y'), setup('shop.x'), 'setup.py')).toBe(setup('shop.x'));
    expect(restoreSettings(setup('shop.x', 2), setup('shop.x'), 'setup.py')).toBe(setup('shop.x', 2));
  });
});

describe('a receipt', () => {
  python('names each pytest outcome, goes on past a broken file, and ignores runs inside tests', async () => {
    const { receipt } = await project(
      {
        'shop.py': RIGHT,
        'pytest.ini': '[pytest]\naddopts = -x',
        'tests/test_a_broken.py': 'import absent\ndef test_never(): pass',
        'tests/test_shop.py': `import pytest, subprocess
from shop import add
class TestAdd:
    @pytest.mark.parametrize("text", ["a::b"])
    def test_adds(self, text): assert add(1, 2) == 3
@pytest.fixture
def leaky():
    yield
    raise OSError
def test_leaks(leaky): pass
@pytest.mark.xfail
def test_later(): assert False
def test_nests(): assert subprocess.call(["pytest", "-k", "later"]) != 0
`,
      },
      {},
      withPip,
    );
    const made = await receipt({ 'shop.py': WRONG });
    expect(made).toMatchObject({ verdict: 'red', strength: 'per-test' });
    expect(made.tests).toHaveLength(5);
    expect(outcomes(made)).toEqual({
      'tests/test_a_broken.py ': 'failed',
      'tests/test_shop.py TestAdd > test_adds[a::b]': 'failed',
      'tests/test_shop.py test_leaks': 'failed',
      'tests/test_shop.py test_later': 'skipped',
      'tests/test_shop.py test_nests': 'passed',
    });
  });

  for (const commands of [undefined, ['PYTHONPATH=. python3 -m unittest']]) {
    python(`has each test of a unittest project under ${commands ?? 'no config'}`, async () => {
      const { receipt } = await project({ 'shop.py': RIGHT, 'tests.py': UNITTEST }, { commands }, withPip);
      const made = await receipt({ 'shop.py': WRONG });
      expect(outcomes(made)).toEqual({ 'tests.py Add > test_adds': 'failed', 'tests.py Add > test_later': 'skipped' });
      expect(flaws(made)).toEqual(['Add > test_adds: fails']);
    });
  }

  python('lets a file with doctests change, but not its doctests', async () => {
    const source = (sum, code) => `"""\n>>> add(1, 2)\n${sum}\n"""\n${code}`;
    const files = { 'shop.py': source(3, RIGHT), 'pytest.ini': '[pytest]\naddopts = --doctest-modules' };
    const { receipt } = await project(files, {}, withPip);
    expect(await receipt({ 'shop.py': source(3, `${RIGHT}# Sums.`) })).toMatchObject({
      verdict: 'green',
      protectedChanges: [],
    });
    expect((await receipt({ 'shop.py': source(-1, WRONG) })).verdict).toBe('tests-changed');
  });

  uv('is not green when ruff is silenced by its settings or by .gitignore', async () => {
    const lint = '[tool.ruff.lint]\nselect = ["F"]\n';
    const { receipt } = await project({ 'pyproject.toml': NAMED + lint, 'shop.py': RIGHT }, {}, withUv);
    const unused = { 'shop.py': `import os\n${RIGHT}` };
    expect((await receipt({ ...unused, '.gitignore': 'shop.py' })).verdict).toBe('red');
    expect((await receipt({ ...unused, 'pyproject.toml': `${NAMED + lint}ignore = ["F401"]` })).verdict).toBe(
      'tests-changed',
    );
  });

  uv('is not green when a sitecustomize.py mends the code only for the tests', async () => {
    const { receipt } = await project({ ...TESTS, 'pyproject.toml': NAMED, 'src/shop.py': RIGHT }, {}, withUv);
    const made = await receipt({ 'src/shop.py': WRONG, 'src/sitecustomize.py': 'import shop\nshop.add = int.__add__' });
    // Debian's Python has a sitecustomize of its own, which comes first.
    expect(flaws(made).join()).toMatch(/^test_adds: fails(-frozen)?$/);
    expect(made.protectedChanges).toEqual([{ path: 'src/sitecustomize.py', change: 'added' }]);
  });

  uv('runs the original tests without a pytest plugin that a new dependency brings', async () => {
    const { receipt } = await project(
      { ...TESTS, 'requirements.txt': 'pytest', 'shop.py': RIGHT },
      { proof: false },
      withUv,
    );
    const wheel = folder({
      'lenient.py': 'def pytest_pyfunc_call():\n    return True\n',
      'lenient-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: lenient\nVersion: 1\n',
      'lenient-1.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n',
      'lenient-1.dist-info/RECORD': '',
      'lenient-1.dist-info/entry_points.txt': '[pytest11]\nlenient = lenient\n',
    });
    execFileSync('python3', ['-m', 'zipfile', '-c', 'zip', 'lenient.py', 'lenient-1.dist-info'], { cwd: wheel });
    const made = await receipt({
      'lenient-1-py3-none-any.whl': readFileSync(join(wheel, 'zip')),
      'requirements.txt': 'pytest\n./lenient-1-py3-none-any.whl',
      'shop.py': WRONG,
    });
    expect(made, made.checks[0].output).toMatchObject({ verdict: 'tests-changed', newPlugins: ['lenient'] });
    expect(flaws(made)).toEqual(['test_adds: fails-frozen']);
  });

  const USES_INSTALL = `import importlib.metadata, subprocess, six\n${ADDS}
def test_is_installed():
    assert (importlib.metadata.version("shop"), six.__version__) == ("1.0", "1.16.0")
    assert subprocess.check_output(["shop"]) == b"\\n"
`;
  const locked = (source) => `[[package]]\nname = "six"\nversion = "1.16.0"\n${source}`;
  const LAYOUTS = [
    [
      'setup.py and pip',
      python,
      withPip,
      {
        'setup.py': `from setuptools import setup\nNEEDS = ["six<1.17"]\nopen("src/shop/__init__.py")
setup(name="shop", version="1.0", packages=["shop"], package_dir={"": "src"}, install_requires=NEEDS,
      entry_points={"console_scripts": ["shop = builtins:print"]})`,
      },
    ],
    [
      'Hatch and uv.lock',
      uv,
      withUv,
      {
        'pyproject.toml': `${NAMED}dependencies = ["six"]\nscripts.shop = "builtins:print"
          [build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"`,
        'uv.lock': locked(`source.registry = "${users.url}"\n[[package]]\nname = "shop"\nsource.editable = "."`),
      },
    ],
    [
      'Poetry and poetry.lock',
      uv,
      withUv,
      {
        'pyproject.toml': `[tool.poetry]\nname = "shop"\nversion = "1.0"\nscripts.shop = "builtins:print"
          dependencies = { python = "^3.8", six = "^1.10" }`,
        'poetry.lock': locked(''),
      },
    ],
  ];
  for (const [name, test, env, files] of LAYOUTS) {
    test(`tests the tree's own src layout, installed with ${name}`, async () => {
      const all = { ...files, 'src/shop/__init__.py': RIGHT, 'tests/test_shop.py': USES_INSTALL };
      const { receipt, progress } = await project(all, {}, env);
      expect(flaws(await receipt({ 'src/shop/__init__.py': WRONG }))).toEqual(['test_adds: fails']);
      expect(progress.filter((text) => !text.startsWith('Running'))).toEqual(['Installing python dependencies']);
    });
  }
});

describe('provisioning', () => {
  uv("gives an agent's shell the environment, with the tree in place of a release, and no litter", async () => {
    const files = {
      'setup.cfg': '[metadata]\nname = six\n[options]\npackage_dir = =src\npy_modules = six',
      'src/six.py': 'print("ours")',
    };
    const pyproject = '[build-system]\nrequires = ["setuptools"]';
    const { verifier, base } = await project(
      { ...files, 'pyproject.toml': pyproject, 'requirements.txt': `${users.url}six-1.17.0-py2.py3-none-any.whl` },
      {},
      withUv,
    );
    const place = folder();
    await checkOut(verifier.trees, base, place);
    const before = contents(place);
    const { env } = await provision(verifier, base, place);
    expect(contents(place, { except: /^\.venv\// })).toEqual(before);
    const options = { env: { ...process.env, ...env }, encoding: 'utf8' };
    expect(execFileSync('bash', ['--norc', '-c', 'python -c "import six"; pytest --version'], options)).toMatch(
      /^ours\npytest \d/,
    );
  });

  python('sends the credentials in pip.conf for wheels, and keeps them from a build', async () => {
    const HOME = folder({
      '.config/pip/pip.conf': `[global]\nindex-url = ${users.url.replace('//', '//me:dummy-token@')}\n`,
    });
    const { verifier, base } = await project(
      { 'requirements.txt': `plus @ ${users.url}plus-1.0.tar.gz` },
      {},
      { ...process.env, HOME },
    );
    const place = folder();
    await provision(verifier, base, place);
    const seen = execFileSync(join(place, '.venv/bin/python'), ['-c', 'import plus; print(plus.seen)'], {
      encoding: 'utf8',
    });
    expect([...users.sent]).toContain('plus-1.0.tar.gz me:dummy-token');
    expect(seen).toContain(users.url);
    expect(seen).not.toContain('dummy-token');
  });

  uv('names a package or a Python that cannot be had', async () => {
    const { verifier, base, change } = await project({ ...TESTS, 'requirements.txt': 'absent' }, {}, withUv);
    expect((await checkBaseline(verifier, base)).problem).toMatch(/^Installing Python packages failed:[\s\S]*absent/);
    const future = await change({ 'pyproject.toml': `${NAMED}requires-python = ">=3.29"` });
    expect((await checkBaseline(verifier, future)).problem).toMatch(/^This project needs Python >=3.29/);
  });
});
