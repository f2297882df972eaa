"""No command replaces a file that it did not write, unless `overwrite` is given."""

import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

import mavevo
from mavevo import InputError
from support import ROOT, evolved, snapshot

RUN = ROOT / "test/stored/0.2.0/gym"
BAG = ROOT / "test/stored/0.1.0/bags/flight"
STUDY = {"replicates": 1, "architectures": 2, "stages": {"reach": {"generations": 1, "energy": 9}}}
# The name of one output, and a function that writes it into a directory.
COMMANDS = {
    "export-c": ("main.c", lambda d, **o: mavevo.export("bundled:reach", "c", d / "main.c", **o)),
    "export-csv": ("history.bin", lambda d, **o: mavevo.export(RUN, "csv", d / "history.bin", **o)),
    "report": ("best.json", lambda d, **o: mavevo.report(RUN, out=d, **o)),
    "figures": (
        "figures/01-curves-last.svg",
        lambda d, **o: mavevo.report(RUN, out=d, figures="svg", **o),
    ),
    "replay": ("sim-events.csv", lambda d, **o: mavevo.replay(BAG, d, **o)),
}


@pytest.fixture(autouse=True)
def _skip_saving_figures():
    with mock.patch("matplotlib.figure.Figure.savefig"):
        yield


@pytest.mark.parametrize("command", COMMANDS)
def test_foreign_file_is_kept_and_nothing_is_written(command, tmp_path):
    name, write_output = COMMANDS[command]
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=f"{name}: exists, .*--overwrite"):
        write_output(tmp_path)
    assert snapshot(tmp_path) == before
    write_output(tmp_path, overwrite=True)
    assert path.read_text() != "mine"


def test_own_output_is_replaced_until_it_is_edited(tmp_path):
    path = mavevo.export("bundled:reach", "c", tmp_path / "pilot.c")
    reach_source = path.read_text()
    assert mavevo.export("bundled:follow", "c", path).read_text() != reach_source
    path.write_text(path.read_text() + "// tuned\n")
    with pytest.raises(InputError, match="not an unchanged output of export"):
        mavevo.export("bundled:reach", "c", path)
    assert path.read_text().endswith("// tuned\n")


def test_output_of_another_command_is_kept(tmp_path):
    mavevo.report(RUN, out=tmp_path)
    with pytest.raises(InputError, match="not an unchanged output of export"):
        mavevo.export(RUN, "c", tmp_path / "best.json")


@pytest.mark.parametrize("target_exists", [True, False])
def test_symbolic_link_is_never_replaced(target_exists, tmp_path):
    link, target = tmp_path / "link.c", tmp_path / "target.c"
    link.symlink_to(target)
    if target_exists:
        target.write_text("mine")
    with pytest.raises(InputError, match="is a symbolic link"):
        mavevo.export("bundled:reach", "c", link)
    mavevo.export("bundled:reach", "c", link, overwrite=True)
    assert link.is_symlink()
    assert "mavevo_step" in target.read_text()


def test_fifo_is_never_replaced(tmp_path):
    os.mkfifo(fifo := tmp_path / "pipe")
    with pytest.raises(InputError, match="is a FIFO"):
        mavevo.export("bundled:reach", "c", fifo)
    with ThreadPoolExecutor() as pool:
        content = pool.submit(fifo.read_text)
        mavevo.export("bundled:reach", "c", fifo, overwrite=True)
        assert "mavevo_step" in content.result()
    assert stat.S_ISFIFO(fifo.stat().st_mode)


def test_directory_is_refused_even_with_overwrite(tmp_path):
    with pytest.raises(InputError, match="is a directory"):
        mavevo.export("bundled:reach", "c", tmp_path, overwrite=True)


def test_edited_study_file_is_kept_when_run_is_extended(tmp_path):
    evolved(STUDY, tmp_path)
    path = tmp_path / "study.yaml"
    path.write_text(
        text := "# Why I ran this.\n" + path.read_text().replace("replicates: 1", "replicates: 2")
    )
    assert len(evolved(path, tmp_path)["reach.arch2"]) == 2
    evolved(STUDY | {"replicates": 3}, tmp_path)
    assert path.read_text() == text
    assert "replicates: 3" in (tmp_path / "study.resolved.yaml").read_text()


def test_generated_study_file_follows_extension(tmp_path):
    directory = shutil.copytree(ROOT / "test/stored/0.1.0/flight", tmp_path / "run")
    mavevo.run(directory / "study.yaml", directory, overrides=["title=New"], progress=False)
    assert "title: New" in (directory / "study.yaml").read_text()
    assert not (directory / "study.resolved.yaml").exists()


def test_foreign_partial_file_is_kept(tmp_path):
    (tmp_path / ".thesis.partial").write_text("mine")
    with pytest.raises(InputError, match="has other files"):
        evolved(STUDY, tmp_path)
