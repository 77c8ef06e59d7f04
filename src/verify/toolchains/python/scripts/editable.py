"""Installs one of the tree's own packages, so that imports find the tree: editable.py FOLDER [BACKEND [PATH...]].

It does what `pip install --no-deps -e` does, but quicker, with no network, and with no egg-info left in the tree.
"""

import base64
import csv
import hashlib
import importlib
import importlib.metadata
import json
import os
import shutil
import site
import sys
import sysconfig
import tempfile
import zipfile
from contextlib import suppress
from functools import reduce
from pathlib import Path

own, packages = Path(__file__).resolve().parent, Path(sysconfig.get_path("purelib"))
sys.path.insert(0, str(own))
from seal import relocate, write_command  # noqa: E402


def build(backend, paths, into):
    # Some backends read the command line, and would take this script's arguments for their own.
    del sys.argv[1:]
    sys.path[:1] = [*map(os.path.abspath, paths), str(own / "build")]
    site.addsitedir(str(own / "build"))
    os.environ["PATH"] = os.pathsep.join([str(own / "build/bin"), os.environ["PATH"]])
    os.environ["PYTHONPATH"] = str(own / "build")
    module, _, inner = backend.partition(":")
    hooks = reduce(getattr, filter(None, inner.split(".")), importlib.import_module(module))
    return os.path.join(into, hooks.build_editable(into))


def uninstall(release):
    files = [Path(file.locate()) for file in release.files or []]
    folders = {parent for file in files for parent in file.parents if packages in parent.parents}
    for file in files:
        file.unlink(missing_ok=True)
    # An empty folder would still import, as a namespace.
    for folder in sorted(folders, reverse=True):
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        with suppress(OSError):
            folder.rmdir()


def install(wheel):
    info = next(name.split("/")[0] for name in wheel.namelist() if name.endswith(".dist-info/METADATA"))
    # A dependency may have brought in a release of this very package.
    for release in list(importlib.metadata.distributions(name=info.split("-")[0], path=[str(packages)])):
        uninstall(release)
    files = [unpack(wheel, member) for member in wheel.infolist() if not member.is_dir()]
    for entry in importlib.metadata.Distribution.at(packages / info).entry_points:
        if entry.group in ("console_scripts", "gui_scripts"):
            files.append(write_command(entry.name, *map(str.strip, entry.value.split("[")[0].split(":"))))
    origin = json.dumps({"dir_info": {"editable": True}, "url": Path.cwd().as_uri()})
    for name, text in {"INSTALLER": "pip\n", "REQUESTED": "", "direct_url.json": origin}.items():
        files.append(packages / info / name)
        files[-1].write_text(text, encoding="utf-8")
    write_record(packages / info / "RECORD", files)


def unpack(wheel, member):
    """What lies in NAME.data/KIND goes to the environment's folder for that kind."""
    top, _, rest = member.filename.partition("/")
    kind, _, name = rest.partition("/") if top.endswith(".data") else ("purelib", "", member.filename)
    headers = Path(sys.prefix, "include/site", "python{}.{}".format(*sys.version_info), top.split("-")[0])
    path = Path(headers if kind == "headers" else sysconfig.get_path(kind), name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(wheel.read(member))
    if kind == "scripts":
        relocate(path)
    if kind == "scripts" or member.external_attr >> 16 & 0o111:
        path.chmod(0o755)
    return path


def write_record(record, files):
    """Lists the files where they now lie, which is how tools find and remove them."""
    with record.open("w", encoding="utf-8", newline="") as out:
        rows = csv.writer(out)
        for path in sorted({*files, record}):
            content = path.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
            about = ["", ""] if path == record else ["sha256=" + digest, len(content)]
            rows.writerow([os.path.relpath(path, packages), *about])


def add_source(*folders):
    with open(packages / "tree.pth", "a", encoding="utf-8") as file:
        file.writelines(os.path.abspath(folder) + "\n" for folder in folders if os.path.isdir(folder))


folder, *backend = sys.argv[1:]
os.chdir(folder)
if not backend:
    add_source("src")
    sys.exit()
try:
    with tempfile.TemporaryDirectory() as into, zipfile.ZipFile(build(backend[0], backend[1:], into)) as wheel:
        install(wheel)
except BaseException:
    add_source("src", ".")
    raise
