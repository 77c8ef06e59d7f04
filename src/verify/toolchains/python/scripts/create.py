"""Makes the empty environment around this file. Run by the Python that it is for, in the root of a fetch."""

import glob
import importlib.util
import json
import os
import site
import sys
import sysconfig
import venv
from pathlib import Path

from setup_requires import requirements_of

own = os.path.dirname(os.path.abspath(__file__))
root = os.path.dirname(own)
with open(os.path.join(own, "plan.json"), encoding="utf-8") as file:
    plan = json.load(file)

venv.create(root, symlinks=True)


def append(path, lines):
    with open(path, "a", encoding="utf-8") as file:
        file.writelines(line + "\n" for line in lines)


# Installing pip takes seconds, so the environment borrows it.
installed = importlib.util.find_spec("pip")
wheels = sysconfig.get_config_var("WHEEL_PKG_DIR") or os.path.join(sysconfig.get_path("stdlib"), "ensurepip/_bundled")
places = [os.path.dirname(os.path.dirname(installed.origin))] if installed else glob.glob(wheels + "/pip-*.whl")
append(os.path.join(own, "pip.txt"), places[:1])

if plan["borrows"]:
    # As plain paths their own .pth files stay unread, and those may lead to another copy of the project.
    packages = glob.glob(os.path.join(glob.escape(root), "lib", "*", "site-packages"))[0]
    users = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    append(os.path.join(packages, "zz_installed.pth"), users + site.getsitepackages())
    if importlib.util.find_spec("pytest"):
        wanted = Path(own, "requirements.txt")
        wanted.write_bytes(wanted.read_bytes().replace(b"pytest\n", b""))

for folder, extras in plan["setups"].items():
    try:
        needed, to_build = requirements_of(os.path.join(folder, "setup.py"), extras)
    except SyntaxError as error:
        sys.exit("{}, line {}: {}".format(error.filename, error.lineno, error.msg))
    for name in ("requirements.txt", "declared.txt"):
        append(os.path.join(own, name), needed)
    append(os.path.join(own, "build.txt"), to_build)
