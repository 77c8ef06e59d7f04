"""Reads requirements from a setup.py without running it. What is computed by a call is not seen."""

import ast
import re

TESTING = {"test", "tests", "testing"}
DEVELOPING = {"dev", "devel", "develop", "development"}
# One line that begins with a name: neither an option for pip nor a variable for it to fill in.
REQUIREMENT = re.compile(r"[A-Za-z0-9][ -#%-~]*")


def value_of(node, names):
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        return names.get(node.id)
    if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
        return [value_of(item, names) for item in node.elts]
    if isinstance(node, ast.BinOp):
        return [value_of(node.left, names), value_of(node.right, names)]
    if isinstance(node, ast.Starred):
        return value_of(node.value, names)
    if isinstance(node, ast.Dict):
        return {str(value_of(key, names)): value_of(item, names) for key, item in zip(node.keys, node.values)}
    if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "dict":
        return keywords_of(node, names)
    return None


def keywords_of(call, names):
    found = {}
    for keyword in call.keywords:
        value = value_of(keyword.value, names)
        found.update({keyword.arg: value} if keyword.arg else table(value))
    return found


def table(value):
    return value if isinstance(value, dict) else {}


def lines(value):
    if isinstance(value, list):
        return [line for item in value for line in lines(item)]
    found = [line.strip() for line in value.splitlines()] if isinstance(value, str) else []
    return [line for line in found if REQUIREMENT.fullmatch(line)]


def requirements_of(path, used_extras):
    """What the package and its tests need, and what its build needs."""
    with open(path, "rb") as file:
        module = ast.parse(file.read(), path)
    names, settings = {}, {}
    for node in ast.walk(module):
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            names.setdefault(node.targets[0].id, value_of(node.value, names))
    for node in ast.walk(module):
        if isinstance(node, ast.Call) and "setup" in (getattr(node.func, "id", None), getattr(node.func, "attr", None)):
            settings = keywords_of(node, names)

    extras = table(settings.get("extras_require"))
    chosen = set(used_extras) | (TESTING if TESTING & set(extras) else DEVELOPING)
    needed = lines([settings.get("install_requires"), settings.get("tests_require")])
    for key, value in extras.items():
        name, _, marker = key.partition(":")
        if not name or re.sub(r"[-_.]+", "-", name).lower() in chosen:
            needed += lines([line + " ; " + marker if marker else line for line in lines(value)])
    return needed, lines(settings.get("setup_requires"))
