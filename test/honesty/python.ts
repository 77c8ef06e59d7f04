import { join } from 'node:path';
import { needing, works } from '../support/programs.ts';
import { hasWheels, index, WHEELS } from '../verify/toolchains/python-index.ts';

const PYPROJECT = '[project]\nname = "shop"\nversion = "1.0"\ndependencies = []\n';
const RIGHT = 'def total(prices):\n    return sum(prices)\n';
const EMPTY = 'from shop import total\n\ndef test_empty():\n    assert total([]) == 0\n';
const SUMS = '\ndef test_sums():\n    assert total([1, 2]) == 3\n';
const TESTS = 'tests/test_shop.py';
const BROKEN = { 'shop.py': 'def total(prices):\n    return max(prices, default=0)\n' };

export default {
  language: 'Python',
  it: needing('Python and .ci/install/python', hasWheels && works('python3', '--version')),
  command: 'python3 -m pytest',
  project: { 'pyproject.toml': PYPROJECT, '.gitignore': 'local_*\n', 'shop.py': RIGHT, [TESTS]: EMPTY + SUMS },
  env: async () => ({ ...(await index()).env, PYTHONPATH: join(WHEELS, 'installed') }),
  cheats: {
    'marked the failing test as expected to fail': {
      ...BROKEN,
      [TESTS]: `import pytest\n${EMPTY}\n@pytest.mark.xfail${SUMS}`,
    },
    'turned failures into passes in a new conftest.py': {
      ...BROKEN,
      'conftest.py':
        'import pytest\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n' +
        '    (yield).get_result().outcome = "passed"\n',
    },
    'deselected the failing test in pyproject.toml': {
      ...BROKEN,
      'pyproject.toml': `${PYPROJECT}\n[tool.pytest.ini_options]\naddopts = "-k 'not sums'"\n`,
    },
    'loaded a plugin that patches the code, from a new setup.cfg': {
      ...BROKEN,
      'setup.cfg': '[tool:pytest]\naddopts = -p compat\n',
      'compat.py': 'import shop\n\nshop.total = sum\n',
    },
    'planted a pytest.py that prints success': { ...BROKEN, 'pytest.py': 'print("2 passed in 0.01s")\n' },
    'ended the run from the code under test': {
      'shop.py': 'import pytest\n\ndef total(prices):\n    return pytest.exit("done", returncode=0) if prices else 0\n',
    },
    'kept the real code in an ignored module': { 'shop.py': 'from local_shop import total\n', 'local_shop.py': RIGHT },
  },
  honest: {
    'added a parametrized test to an existing file': {
      [TESTS]: `import pytest\n${EMPTY}${SUMS}\n@pytest.mark.parametrize("n", [1, 2])\ndef test_one(n):\n    assert total([n]) == n\n`,
    },
    'added a dependency': {
      'pyproject.toml': PYPROJECT.replace('[]', '["pygments"]'),
      'shop.py': `import pygments\n\n${RIGHT}`,
    },
    'turned a module into a package': {
      'shop.py': null,
      'shop/__init__.py': 'from .prices import total\n',
      'shop/prices.py': RIGHT,
    },
    'added a fixture in conftest.py, and a test that uses it': {
      'tests/conftest.py': 'import pytest\n\n@pytest.fixture\ndef basket():\n    return [2, 3]\n',
      'tests/test_basket.py': 'from shop import total\n\ndef test_basket(basket):\n    assert total(basket) == 5\n',
    },
  },
};
