// One small project for each kind of Python project that needs something of its own.
import { describe, expect, it } from 'vitest';
import { python } from '../../../src/verify/toolchains/python/python.ts';
import { needing, works } from '../../support/programs.ts';
import { project } from '../project.ts';
import { sourceOf } from '../source.ts';
import { hasWheels, index } from './python-index.ts';

const TESTS = { 'tests/test_shop.py': 'def test_adds(): pass' };
const SHOP = `[project]\nname = "shop"\nversion = "1.0"\noptional-dependencies = { x = ["attrs"], y = ["idna"] }
[dependency-groups]\nqa = ["six"]\n`;
const workflow = (...commands) => ({
  '.github/workflows/ci.yml': JSON.stringify({
    on: 'push',
    jobs: { test: { 'runs-on': 'ubuntu-latest', steps: commands.map((run) => ({ run })) } },
  }),
});

async function planned(files) {
  const { checks, dependencies } = await python.detect(sourceOf(files), []);
  const list = (name) => dependencies.files.get(`.venv/belay/${name}.txt`)?.split('\n').filter(Boolean);
  return { ...checks[0], requirements: list('requirements'), declared: list('declared') };
}

describe('what the tests need', () => {
  it.each([
    ['Hatch', { 'pyproject.toml': `${SHOP}[tool.hatch.envs.default]\nfeatures = ["x"]\ndependency-groups = ["qa"]` }],
    [
      'hatch.toml',
      { 'hatch.toml': '[envs.test]\ntemplate = "base"\nfeatures = ["x"]\n[envs.base]\ndependencies = ["six"]' },
    ],
    [
      'tox.ini',
      { 'tox.ini': '\uFEFF[testenv]\r\nextras = x\r\ndependency_groups =\r\n  !min: qa\r\n  docs: docs\r\n' },
    ],
    ['tox.toml', { 'tox.toml': '[env_run_base]\nextras = ["x"]\ndependency_groups = ["qa"]' }],
    [
      'nox',
      {
        'noxfile.py':
          'def tests(session):\n    session.install("-e", ".[x]", "six")\n\ndef docs(session):\n    session.install("furo")\n',
      },
    ],
    ['the guide for contributors', { 'CONTRIBUTING.md': 'Run `pip install -e ".[x]"`.', 'requirements.txt': 'six' }],
    [
      'a manifest with an index that is only for publishing',
      {
        'pyproject.toml': `${SHOP}dev = ["attrs", "six"]\n[[tool.uv.index]]\nname = "t"\nurl = "http://t"\nexplicit = true`,
      },
    ],
    ['a Makefile', { Makefile: 'install:\r\n\t$(UV) sync --extra x --all-groups\r\nsite:\r\n\tpip install furo\r\n' }],
    ['a justfile', { justfile: 'py := "3"\ntest *args:\n    uv run --extra x --with six pytest {{args}}\n' }],
    ['Travis', { '.travis.yml': 'install:\n  - pip install six .[x]\n  - pip install coveralls' }],
    ['a guide in docs', { 'docs/contributing.rst': '``uv sync --extra x --group qa``, and ``pip install furo``' }],
    ["tox's commands", { 'tox.ini': '[testenv]\ncommands_pre = poetry install -E x --with qa' }],
    ['uv pip in CI', workflow('uv pip install -r pyproject.toml --extra x six', 'pytest')],
    ['uv in CI', workflow('uv sync --extra x --group=qa', 'uv run pytest')],
    ['PDM in CI', workflow('pdm install -G x,qa', 'pdm run pytest')],
    ['Poetry in CI', workflow('pipx install poetry', 'poetry install -E x --with qa', 'poetry run pytest')],
    ['pip in CI', workflow('pip install -U pip tox -i http://elsewhere six==1 ".[x]" git+http://elsewhere', 'pytest')],
  ])('is taken from %s', async (_, files) => {
    const { requirements } = await planned({ ...TESTS, 'pyproject.toml': SHOP, ...files });
    expect(requirements.sort()).toEqual(['attrs', 'pytest', 'six']);
  });

  it("includes the newest version in tox's matrix, and the plugins that pytest's settings call for", async () => {
    const tox = '[testenv]\ndeps =\n  dj42: Django>=4.2,<5\n  dj51: Django~=5.1.0\n[pytest]\naddopts = --cov';
    expect(await planned({ ...TESTS, 'tox.ini': tox })).toMatchObject({
      requirements: ['django<5.2', 'pytest', 'pytest-cov'],
      declared: ['pytest', 'pytest-cov'],
    });
  });
});

it('can do without what is for development, where tox does not use it', async () => {
  const files = {
    'tox.ini': '[testenv]\ndeps = six',
    'requirements-dev.txt': 'stale==0.1',
    'pyproject.toml': '[dependency-groups]\ndev = ["twine", { include-group = "docs" }]\ndocs = ["furo"]',
  };
  expect(await planned({ ...TESTS, ...files })).toMatchObject({
    requirements: ['twine', 'six', 'stale==0.1', 'pytest'],
    declared: ['six', 'pytest'],
  });
});

describe('the command', () => {
  const CASE = 'from django.test import TestCase\nclass A(TestCase):\n    def test_a(self): pass';
  const APP = { 'setup.py': '', 'tests/test_a.py': CASE, 'tests/settings.py': 'INSTALLED_APPS = []' };
  const MANAGE = 'import django\nos.environ.setdefault("DJANGO_SETTINGS_MODULE", "site.settings")';
  const tox = (command) => ({ 'tox.ini': `[testenv]\ncommands = ${command}` });

  it.each([
    ['python -m django test --settings=tests.settings', APP],
    ['python -m django test --settings=tests.settings', { ...APP, 'example/manage.py': MANAGE }],
    ['python runtests.py', { ...APP, 'runtests.py': 'import django' }],
    [
      'python -m django test --settings tests.other tests',
      { ...APP, ...tox('coverage run -m django test -v 2 --settings tests.other {posargs:tests}') },
    ],
    [
      'cd web && python manage.py test',
      { 'requirements.txt': 'django', 'web/manage.py': MANAGE, 'web/shop/tests.py': CASE },
    ],
    [
      "python -m pytest -m 'not slow' tests",
      { ...TESTS, ...tox('pytest --cov tests -n 2 -m "not slow" {posargs} tests') },
    ],
    ['python -m pytest tests', { ...TESTS, ...workflow('pytest --version', 'pytest tests') }],
    [
      "python -m pytest -m 'not web' tests qa",
      { ...TESTS, 'qa/a.py': '', ...workflow('pytest -m "not web" -p a tests', 'pytest -m "not web" qa tests') },
    ],
    ['python -m pytest tests/', { ...TESTS, 'README.md': '`pytest tests/test_shop.py`, or all:\n$ pytest tests/\n' }],
    ['python -m unittest discover', { ...TESTS, 'README.md': 'Run `python -m unittest discover`.' }],
    ['python -m pytest', { 'setup.py': '', 'tests/shop_tests.py': 'def test_a(): pass' }],
    ['python quicktest.py', { ...APP, 'quicktest.py': 'import django' }],
    ['python -m pytest', { ...TESTS, ...workflow('pytest tests/test_shop.py', 'pytest -m slow') }],
    [
      'python -m unittest discover -s tests',
      { ...TESTS, Makefile: 'test:\n\t@$(PYTHON) -m unittest discover -v -s tests\n' },
    ],
  ])('is `%s` (%#)', async (command, files) => {
    expect(await planned(files)).toMatchObject({ command });
  });

  it.each([{ 'tests/test-cli.py': 'def test_a(): pass' }, { ...TESTS, 'CMakeLists.txt': '' }])(
    'is none for the scripts in %o',
    async (files) => {
      expect(await python.detect(sourceOf(files), [])).toBeUndefined();
    },
  );

  it('comes after collectstatic, where the README has that step', async () => {
    const { shell } = await planned({
      'manage.py': MANAGE,
      'a/tests.py': CASE,
      'README.md': 'python3 manage.py collectstatic',
    });
    expect(shell).toMatch(/manage.py collectstatic --noinput.*\npython manage.py test$/);
  });

  it('gives pytest the settings of a reusable Django app', async () => {
    const { shell, requirements } = await planned({ ...APP, 'tests/test_b.py': 'def test_b(db): pass' });
    expect(shell).toContain("DJANGO_SETTINGS_MODULE='tests.settings'");
    expect(requirements).toEqual(['pytest', 'django', 'pytest-django']);
  });
});

const uv = needing('uv and .ci/install/python', hasWheels && works('uv', '--version'));

uv('installs the tree as pip would, without a package that only CI names, and excuses a ruff that fails', async () => {
  const { receipt } = await project(
    {
      'pyproject.toml': `[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"
        [project]\nname = "shop"\nversion = "1.0"\nscripts.shop = "builtins:print"\noptional-dependencies.x = ["six"]
        [tool.hatch.envs.default]\nfeatures = ["x"]\nenv-vars.MODE = "test"
        [tool.hatch.build.targets.wheel.shared-data]\n"shop.json" = "share/shop.json"
        [tool.ruff.lint]\nselect = ["F"]`,
      ...workflow('pip install absent', 'pytest'),
      'shop.json': '{}',
      'src/shop/__init__.py': 'import os',
      'tests/test_shop.py': `import importlib.metadata, json, os, pathlib, subprocess, sys, six
def test_is_installed():
    assert sys.argv == [sys.prefix + "/bin/pytest"]
    shop = importlib.metadata.distribution("shop")
    origin = {"dir_info": {"editable": True}, "url": pathlib.Path.cwd().as_uri()}
    assert json.loads(shop.read_text("direct_url.json")) == origin
    files = {file.locate().resolve() for file in shop.files}
    assert {pathlib.Path(sys.prefix, name) for name in ("bin/shop", "share/shop.json")} <= files
    assert all(file.exists() for file in files) and os.environ["MODE"] == "test"
    assert f"Editable project location: {os.getcwd()}" in subprocess.check_output(["pip", "show", "shop"], text=True)
`,
    },
    {},
    { ...process.env, ...(await index()).env },
  );
  expect(await receipt({})).toMatchObject({
    verdict: 'green',
    tests: [{ name: 'test_is_installed', candidate: 'passed' }],
    checks: [{ name: 'tests' }, { name: 'ruff', excused: 'fails-on-base' }],
  });
});
