import faulthandler
import os
import signal

import pytest
from hypothesis import settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A shell starts background jobs with SIGINT ignored, which the tests' children would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

_STDERR = pytest.StashKey[int]()


def pytest_addoption(parser):
    parser.addini("hang_seconds", "that a test's set-up, call or tear-down may take", type="float")


def pytest_configure(config):
    config.stash[_STDERR] = os.dup(2)  # before it is captured


@pytest.hookimpl(wrapper=True)
def _end_a_hang(item):
    """Prints all stacks and ends the process, even if native code holds the GIL.

    pytest's `faulthandler_timeout` stops at a failure, and so leaves that tear-down unwatched.
    """
    seconds = item.config.getini("hang_seconds")
    faulthandler.dump_traceback_later(seconds, exit=True, file=item.config.stash[_STDERR])
    try:
        return (yield)
    finally:
        faulthandler.cancel_dump_traceback_later()


pytest_runtest_setup = pytest_runtest_call = pytest_runtest_teardown = _end_a_hang


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """An installed ROS has everything, so there no test may skip."""
    report = yield
    if report.skipped and os.environ.get("MAVEVO_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr[-1]}"
    return report
