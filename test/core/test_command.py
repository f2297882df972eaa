import json
import os
import re
import subprocess
import sys

import pytest

import mavevo
from support import MAVEVO, ROOT, command


def test_evolve_report_and_evaluate(tmp_path):
    out = tmp_path / "a run"
    done = command(
        "evolve", "Reach", "--arch", 8, "--generations", "3e2", "--replicates", 2, "--out", out
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"100%  1/1 cells  \d+ M steps/s  0:00:00 left", done.stderr)
    assert "held-out episodes" in done.stdout

    (cell,) = json.loads((out / "summary.json").read_text())["cells"]
    assert (cell["name"], cell["generations"], cell["replicates"]) == ("reach.arch8", 300, 2)
    report = (out / "report.html").read_bytes()
    (out / "report.html").unlink()
    assert command("report", out).stdout == done.stdout
    assert (out / "report.html").read_bytes() == report

    result = json.loads(command("evaluate", out, "--episodes", 3000, "--json").stdout)
    assert result["episodes"] == 3000
    heldout = mavevo.load_controller(out / "cells/reach.arch8").provenance["heldout_success"]
    assert result["success"] == pytest.approx(heldout, abs=0.05)
    assert command("evaluate", out / "best.json", "--task", "rendezvous").stdout.startswith(
        "rendezvous: "
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run absent.yaml --out x", "absent.yaml: No such file"),
        ("run bundled:papr --out x", "did you mean 'paper'"),
        ("run bundled:paper --out x --seed -1", "seed: -1 is less than"),
        ("run bundled:paper --out x --jobs 0", "jobs: 0 is not from 1"),
        ("evolve reach --out x --arch 13", "13 is not from 1 to 12"),
        ("evolve reach --out x --generations 1.5", "not a whole number"),
        ("evolve reach --out x --optimizer papr", "did you mean 'paper'"),
        ("evolve reach --out x --from nowhere", "not a run folder"),
        ("evaluate bundled:reach --episodes 0", "episodes: 0 is less than"),
        ("evaluate bundled:reach --set goal_speed=1", "goal_speed: unknown key"),
        ("evaluate .", "has no best.json"),
        ("evaluate Reach", "did you mean bundled:reach"),
        ("run incremental --out x", "did you mean bundled:incremental"),
        ("", "run a study of one stage"),
        ("report .", "not a run folder"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(tmp_path, line, message):
    done = command(*line.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_doctor_passes_here_and_fails_on_a_fault():
    healthy = command("doctor")
    assert healthy.returncode == 0, healthy.stdout
    assert "the same bits as released" in healthy.stdout
    sick = command("doctor", env=os.environ | {"MAVEVO_ISA": "z80"})
    assert sick.returncode == 1
    assert "FAILED  core: MAVEVO_ISA: 'z80' is not available" in sick.stdout


def test_a_reader_that_has_left_is_no_error_to_report():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*MAVEVO, "schema"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_help_loads_no_numpy_and_the_library_loads_no_ros():
    script = (
        "import sys, mavevo.cli; print('numpy' in sys.modules);"
        "import mavevo.api, mavevo.reporting.page; print('rclpy' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False"] * 2
    )


def test_every_package_has_the_librarys_version():
    versions = {
        re.search("<version>(.*)<", p.read_text())[1] for p in ROOT.glob("src/*/package.xml")
    }
    assert versions == {mavevo.__version__}
