"""Loaded by every Python of a check. Has pytest and unittest report each test, however they are started."""

import json
import os
import sys
from importlib.machinery import PathFinder

REPORT = os.path.join(os.path.dirname(__file__), "out", "report.jsonl")
HOOK = "BELAY_PYTHON_HOOK"
LEFT_OUT = "BELAY_PLUGINS_LEFT_OUT"
RANKS = ["passed", "skipped", "failed"]


def write(*records):
    with open(REPORT, "a", encoding="ascii") as file:
        file.write("".join(json.dumps(record) + "\n" for record in records))


class Run:
    """One run of a runner. It takes the hook from the environment, so that runs inside its tests stay silent."""

    def __init__(self):
        self.hook, self.tests = os.environ.pop(HOOK), {}
        write("start")

    def note(self, key, file, path, outcome, detail=None, **about):
        """Of a test's set-up, body, subtests and tear-down, the worst outcome stands."""
        known = self.tests.get(key)
        if not known or RANKS.index(outcome) > RANKS.index(known["outcome"]):
            optional = {name: value for name, value in {"detail": detail, **about}.items() if value}
            self.tests[key] = {"file": file, "path": path, "outcome": outcome, **optional}

    def end(self, is_whole):
        write(*self.tests.values(), *(["end"] if is_whole else []))
        os.environ[HOOK] = self.hook


def hash_of(doctest):
    """A doctest lives in source, which is never frozen, so a change to it must show another way."""
    import hashlib

    examples = [(each.source, each.want) for each in doctest.examples] if doctest else None
    return examples and hashlib.sha256(ascii(examples).encode()).hexdigest()


def pytest_plugin():
    import pytest

    class Plugin:
        run = None

        @pytest.hookimpl(tryfirst=True)
        def pytest_sessionstart(self, session):
            self.config, self.ended = session.config, set()
            if HOOK in os.environ and not session.config.option.collectonly:
                self.run = Run()

        @pytest.hookimpl(hookwrapper=True)
        def pytest_make_collect_report(self, collector):
            # A module that does not load may be source, collected for its doctests.
            self.mark((yield).get_result(), collector, True)

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_makereport(self, item):
            is_source = not isinstance(item, pytest.Function) or "*.py" in item.config.getini("python_files")
            self.mark((yield).get_result(), item, is_source)

        def mark(self, report, node, inline):
            """On the report, which is all that comes back from a worker of xdist."""
            file = str(getattr(node, "path", None) or node.fspath)
            report.belay = {"file": file, "inline": inline, "hash": hash_of(getattr(node, "dtest", None))}

        def pytest_collectreport(self, report):
            if not report.passed:
                self.note(report)

        def pytest_runtest_logreport(self, report):
            if report.when == "call" or not report.passed:
                self.note(report)
                self.ended.add(report.nodeid)

        def note(self, report):
            # A skipped subtest leaves its test as it is.
            if not self.run or report.outcome not in RANKS or (report.skipped and hasattr(report, "context")):
                return
            name, _, inner = report.nodeid.partition("::")
            path = inner.split("::", inner.partition("[")[0].count("::")) if inner else []
            about = getattr(report, "belay", {"file": os.path.join(str(self.config.rootdir), name), "inline": True})
            detail = report.failed and report.longreprtext
            self.run.note(report.nodeid, path=path, outcome=report.outcome, detail=detail, **about)

        @pytest.hookimpl(trylast=True)
        def pytest_sessionfinish(self, session):
            if self.run:
                # An exit code of 0 is not enough: a test or a hook may have ended the run early.
                collected = {item.nodeid for item in getattr(session, "items", [])}
                self.run.end(len(self.ended) >= (len(collected) or session.testscollected))

    return Plugin()


def watch_pytest(config):
    import shlex

    manager = config.PytestPluginManager
    consider_env, load_entry_points = manager.consider_env, manager.load_setuptools_entrypoints

    def register(self):
        self.register(pytest_plugin())
        consider_env(self)

    def load_plugins(self, group, *rest, **named):
        """Pytest loads the plugins of every installed package. They are reported before any of their code runs."""
        from importlib.metadata import distributions

        if HOOK in os.environ:
            entries = (entry for package in distributions() for entry in package.entry_points)
            for name in {entry.name for entry in entries if entry.group == group}:
                write({"plugin": name})
        for name in json.loads(os.environ.get(LEFT_OUT, "[]")):
            self.set_blocked(name)
            # The workers of xdist start without this file.
            os.environ["PYTEST_ADDOPTS"] = os.environ.get("PYTEST_ADDOPTS", "") + " -p " + shlex.quote("no:" + name)
        return load_entry_points(self, group, *rest, **named)

    manager.consider_env, manager.load_setuptools_entrypoints = register, load_plugins


def watch_unittest(unittest):
    run_tests = unittest.TextTestRunner.run

    def note(run, test, outcome, detail=None):
        test = getattr(test, "test_case", test)  # A subtest counts for its test.
        module, path = type(test).__module__, test.id().split(".")[-2:]
        doctest = getattr(test, "_dt_test", None)
        file = getattr(sys.modules.get(module), "__file__", None) or module
        if module == "unittest.loader":  # It stands for a module that did not load.
            file, path = test._testMethodName.replace(".", "/") + ".py", []
        elif module == "unittest.suite":  # It stands for the set-up of a class or a module.
            file, path = ".", [test.id()]
        elif doctest:
            file, path = doctest.filename or ".", [test.id()]
        inline = module.split(".")[0] in ("unittest", "doctest")
        run.note(test.id(), os.path.abspath(file), path, outcome, detail, inline=inline, hash=hash_of(doctest))

    def run_and_report(self, suite):
        if HOOK not in os.environ:
            return run_tests(self, suite)
        run, make_result = Run(), self._makeResult

        def make_watched_result():
            result = make_result()
            add_success = result.addSuccess
            result.addSuccess = lambda test: (note(run, test, "passed"), add_success(test))
            return result

        self._makeResult = make_watched_result
        result = run_tests(self, suite)
        for test, _ in result.skipped + result.expectedFailures:
            note(run, test, "passed" if hasattr(test, "test_case") else "skipped")
        for test, detail in result.errors + result.failures + [(each, None) for each in result.unexpectedSuccesses]:
            note(run, test, "failed", detail)
        run.end(not result.shouldStop)
        return result

    unittest.TextTestRunner.run = run_and_report


class AfterImport:
    """Waits for a runner to be imported, so that other programs start as quickly as ever."""

    watchers = {"_pytest.config": watch_pytest, "unittest": watch_unittest}

    def find_spec(self, name, path=None, target=None):
        spec = PathFinder.find_spec(name, path) if name in self.watchers else None
        if spec and spec.loader:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), self.watchers[name](module))
        return spec


# Python may read a .pth file twice.
if not any(type(finder).__name__ == "AfterImport" for finder in sys.meta_path):
    sys.meta_path.insert(0, AfterImport())
