import os
import threading
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from workbench.engine import jit
from workbench.workspace.background import THREAD_NAME

# The tests' circuits are small, and would otherwise leave the compiled code untried.
jit.PLAIN_SECONDS = 0
# What a test logs must not depend on whether the kernels were cached.
jit.DELAYS.logged = True

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

NO_DATA = "no reference data"
SHARED_DATA = Path(os.environ.get("WORKBENCH_DATA", Path(__file__).parents[2] / "shared" / "data"))


def pytest_addoption(parser):
    meaning = "fail if a test is skipped, unless for want of the reference data's whole folder"
    parser.addoption("--no-skips", action="store_true", help=meaning)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", ()) if reporter else ()
    # A folder that was named and is not there is a mistake, not an absence.
    may_lack_data = not SHARED_DATA.is_dir() and "WORKBENCH_DATA" not in os.environ
    unexcused = [report for report in skipped if not (may_lack_data and NO_DATA in str(report.longrepr))]
    if session.config.getoption("--no-skips") and unexcused:
        reporter.write_sep("!", "tests were skipped, which --no-skips counts as failure", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def _background_work_ends_with_its_test():
    """Libraries swap the process's warning filters as they work, which would upset the next test's `pytest.warns`."""
    yield
    for thread in threading.enumerate():
        if thread.name == THREAD_NAME:
            thread.join(60)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets and other programs' circuit files."""
    if not SHARED_DATA.is_dir():
        pytest.skip(f"{NO_DATA} at {SHARED_DATA}; set WORKBENCH_DATA")
    return SHARED_DATA
