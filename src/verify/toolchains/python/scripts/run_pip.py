"""`pip install` into this environment, with the pip that create.py found."""

import os
import sys

with open(os.path.join(os.path.dirname(__file__), "pip.txt"), encoding="utf-8") as file:
    place = file.read().strip()
if not place:
    sys.exit("This Python has no pip. Install pip or uv.")

# Only for a moment, or pip would take the packages beside it for installed.
sys.path.insert(0, place)
import pip  # noqa: E402, F401

sys.path.remove(place)


def refuse_programs(event, _):
    if event == "subprocess.Popen":
        raise PermissionError("a package would have to be built")


# pip builds what a URL names in spite of this option.
if "--only-binary=:all:" in sys.argv:
    sys.addaudithook(refuse_programs)

from pip._internal.cli.main import main  # noqa: E402

QUIET = ["--quiet", "--no-input", "--disable-pip-version-check", "--no-warn-script-location", "--no-warn-conflicts"]
sys.exit(main(["install", "--no-cache-dir", "--no-compile", *QUIET, *sys.argv[1:]]))
