"""Finishes an environment, so that a copy of it works anywhere and starts quickly."""

import compileall
import os
import re
import sys
import sysconfig
from pathlib import Path

# Both a shell script and Python: it starts the Python that lies beside it.
HEADER = b"#!/bin/sh\n'''exec' \"${0%/*}/python\" \"$0\" \"$@\"\n' '''\n"
FIXED_HEADER = re.compile(rb"#!.*python.*\n|#!/bin/sh\n'''exec' .*\n' '''.*\n")
SELDOM_IMPORTED = re.compile(r"/(site-packages|belay/build)/(.*/tests/|pygments/lexers/)")
# Loads the reporter while a check runs.
HOOK = "import os, sys; p = os.environ.get('BELAY_PYTHON_HOOK'); p and exec(open(p).read(), {'__file__': p})\n"


def write_command(name, module, function):
    path = Path(sys.prefix, "bin", name)
    code = "import sys\nfrom {} import {}\nif __name__ == '__main__':\n    sys.exit({}())\n"
    path.write_bytes(HEADER + code.format(module, function.split(".")[0], function).encode())
    path.chmod(0o755)
    return path


def relocate(path):
    with path.open("rb") as file:
        fixed = FIXED_HEADER.match(file.read(4096))
    if fixed:
        path.write_bytes(HEADER + path.read_bytes()[fixed.end() :])


def lend_pip(own, packages):
    """Without this, `pip list` would be another Python's, and `python -m pip` would fail."""
    place = (own / "pip.txt").read_text(encoding="utf-8").strip()
    if not place or (packages / "pip").exists():
        return
    if os.path.isdir(place):
        # Up to Python 3.11 every new environment has pkg_resources too, and projects rely on that without saying so.
        for name in ["pip", "pkg_resources"] if sys.version_info < (3, 12) else ["pip"]:
            if os.path.isdir(os.path.join(place, name)) and not (packages / name).exists():
                os.symlink(os.path.join(place, name), packages / name)
    else:
        (packages / "pip.pth").write_text(place + "\n", encoding="utf-8")
    for name in ("pip", "pip3"):
        write_command(name, "pip._internal.cli.main", "main")


if __name__ == "__main__":
    own, packages = Path(__file__).parent, Path(sysconfig.get_path("purelib"))
    for path in [*Path(sys.prefix, "bin").iterdir(), *own.glob("build/bin/*")]:
        if path.is_file() and not path.is_symlink():
            relocate(path)
    if (own / "build/bin").is_dir():
        os.symlink("../../../bin/python", own / "build/bin/python")
    if not Path(sys.prefix, "bin/pytest").exists():
        write_command("pytest", "pytest", "console_main")
    Path(sys.prefix, "bin/activate").write_text("# The environment is on PATH already.\n")
    (packages / "belay.pth").write_text(HOOK)
    Path(sys.prefix, ".gitignore").write_text("*\n")
    for folder in (packages, own / "build"):
        compileall.compile_dir(str(folder), rx=SELDOM_IMPORTED, quiet=2)
    lend_pip(own, packages)
