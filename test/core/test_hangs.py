"""The suite's own guard against a test that never ends."""

import shutil
import subprocess
import sys

import pytest

from support import ROOT

# The C library's sleep, called with the GIL held, is as a deadlock in ROS.
FAILS_THEN_HANGS = """
import ctypes, pytest

@pytest.fixture
def stuck():
    yield
    ctypes.PyDLL(None).sleep(50)

def test_it(stuck):
    assert False
"""


@pytest.mark.slow
def test_a_tear_down_that_hangs_after_a_failure_is_shown_and_ended(tmp_path):
    shutil.copy(ROOT / "test/conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(FAILS_THEN_HANGS)
    line = [sys.executable, "-m", "pytest", "--tb=no", "--override-ini", "hang_seconds=2"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert 'test_it.py", line 7 in stuck' in done.stderr
