"""Run folders survive interruption and damage, extend, and refuse other changes."""

import errno
import json
import shutil
import signal
import subprocess
import sys
from concurrent.futures import Future

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mavevo
from mavevo import InputError, scheduler
from mavevo.api import conduct
from mavevo.errors import StoppedError
from mavevo.evolution import advance
from mavevo.progress import Listener
from mavevo.replicate import unpack
from mavevo.storage import atomic
from mavevo.storage.run_folder import claim
from mavevo.studies.loading import load_study
from support import (
    command,
    has_history,
    outcome,
    run,
    save,
    small_forage,
    small_study,
    snapshot,
    wait_until,
)


class Inline(Listener):
    """Evaluates in the calling thread, counts the steps of training, and can ask to stop."""

    def __init__(self, slices=10**9):
        self.slices, self.steps = slices, 0

    def capacity(self):
        return 1

    def submit(self, work, threads):
        future = Future()
        future.set_result(advance(work))
        self.steps += sum(int(r.history["steps"].sum()) for r in future.result())
        self.slices -= 1
        return future

    def stop_requested(self):
        return self.slices <= 0


def steps_to_run(study, folder):
    inline = Inline()
    conduct(load_study(study), folder, inline, inline)
    return inline.steps


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    run(small_study(), folder)
    return folder


@pytest.fixture
def copied(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


@pytest.fixture(scope="module")
def long_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    study = save(
        {"architectures": 8, "replicates": 4, "optimizer": "paper", "stages": {"reach": {}}},
        folder / "s.yaml",
    )
    run(study, folder / "out", overrides=["stages.reach.generations=3500"])
    return folder / "out" / "study.yaml", outcome(folder / "out")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.slow
def test_the_same_command_resumes_after_a_signal(long_study, tmp_path, number):
    study, expected = long_study
    hurried = "import mavevo.scheduler as s; s.CHECKPOINT_SECONDS /= 10; import mavevo.__main__"
    line = [sys.executable, "-c", hurried, "run", study, "--out", tmp_path, "--jobs", "1"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        saved = "cells/*/checkpoint*" if number == signal.SIGKILL else "run.json"
        wait_until(lambda: has_history(tmp_path) and any(tmp_path.glob(saved)))
        process.send_signal(number)
        errors = process.communicate(timeout=30)[1]
    if number != signal.SIGKILL:
        assert (process.returncode, errors.splitlines()[-1]) == (
            1,
            "mavevo: stopped; the same command resumes",
        )
    partial = mavevo.report(tmp_path)
    assert not partial["finished"]
    assert 0 < partial["steps"] < expected[0]["steps"]
    assert command("run", study, "--out", tmp_path).returncode == 0
    assert outcome(tmp_path) == expected


@pytest.mark.parametrize(
    ("study", "slices"), [(small_study(), 11), (small_forage(), 3)], ids=["flight", "forage"]
)
@pytest.mark.slow
def test_many_stops_lose_no_work_and_change_nothing(
    tmp_path_factory, tmp_path, monkeypatch, study, slices
):
    finished = tmp_path_factory.mktemp("unbroken")
    run(study, finished)
    monkeypatch.setattr(scheduler, "LONGEST_SLICE", 0)
    steps = stops = 0
    while not (tmp_path / "summary.json").exists():
        inline = Inline(slices)
        try:
            conduct(load_study(study), tmp_path, inline, inline)
        except StoppedError:
            stops += 1
        steps += inline.steps
    assert stops > 10
    assert outcome(tmp_path) == outcome(finished)
    assert steps == outcome(finished)[0]["steps"]


@pytest.mark.slow
def test_a_file_that_cannot_grow_fails_clearly_and_resumes(finished, tmp_path):
    study, out = save(small_study(), tmp_path / "s.yaml"), tmp_path / "out"
    # Python would leave its own cache files cut short.
    limited = ["prlimit", "--fsize=5000", "env", "PYTHONDONTWRITEBYTECODE=1"]
    failed = command("run", study, "--out", out, prefix=limited)
    assert failed.returncode == 1
    assert "File too large" in failed.stderr
    assert "checkpoint-" in failed.stderr
    assert not list(out.rglob("*.partial"))
    assert command("run", study, "--out", out).returncode == 0
    assert outcome(out) == outcome(finished)


@pytest.mark.parametrize("writes", range(0, 30, 3))
@pytest.mark.slow
def test_the_disk_can_fill_at_any_write(finished, tmp_path, monkeypatch, writes):
    allowed = iter(range(writes))

    def sync(_):
        if next(allowed, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(atomic, "sync", sync)
        with pytest.raises(OSError, match=f"No space left on device: '{tmp_path}"):
            run(small_study(), tmp_path)
    run(small_study(), tmp_path)
    assert outcome(tmp_path) == outcome(finished)


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "history"])
@pytest.mark.slow
def test_a_damaged_checkpoint_falls_back_to_the_one_before(copied, damage, caplog):
    longer = small_study()
    longer["stages"]["follow"]["generations"] = 90
    run(longer, copied)
    expected, cell = outcome(copied), copied / "cells" / "follow.arch2"
    _, newest = sorted(cell.glob("checkpoint-*"))
    path = cell / "history-001.bin" if damage == "history" else newest
    content = bytearray(path.read_bytes())
    content[-20 if damage == "history" else 1500] ^= 1
    path.write_bytes({"empty": b"", "cut": content[:2000]}.get(damage, content))

    stored = mavevo.open_run(copied)
    lost = [stored.history("follow.arch2", n) for n in range(3)]
    assert [len(history) for history in lost] == [60] * 3
    assert f"{newest} is damaged" in caplog.text
    redone = steps_to_run(longer, copied)
    assert redone == sum(stored.history("follow.arch2", n)["steps"][60:].sum() for n in range(3))
    assert outcome(copied) == expected


def test_a_cell_with_no_whole_checkpoint_is_evolved_again_and_its_heirs_are_kept(copied, finished):
    for path in copied.glob("cells/reach.arch2/checkpoint-*"):
        path.write_bytes(b"")
    assert steps_to_run(small_study(), copied) == outcome(finished)[0]["cells"][0]["steps"]
    assert outcome(copied) == outcome(finished)


@settings(max_examples=300)
@given(st.data())
def test_no_flipped_bit_in_a_checkpoint_changes_what_it_holds_unnoticed(finished, data):
    def held(content):
        header, replicates = unpack(bytes(content))
        return header, [
            (r.steps, r.state["genomes"].tobytes(), r.champions.tobytes()) for r in replicates
        ]

    content = bytearray(max(finished.glob("cells/reach.arch2/checkpoint-*")).read_bytes())
    whole = held(content)
    content[data.draw(st.integers(0, len(content) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    try:
        assert held(content) == whole
    except ValueError as error:
        assert "not a whole archive" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"replicates": 5},
        {"stages.follow.generations": 85},
        {"stages.team.total_steps": 1.3e7},
        {"architectures": [2, 1]},
        {"treatments.more": ["team"], "title": "Now with a title"},
    ],
    ids=str,
)
@pytest.mark.slow
def test_an_extension_computes_only_what_is_new_and_equals_a_fresh_run(copied, tmp_path, overrides):
    larger = load_study(small_study(), overrides).document()
    before, total = outcome(copied)[0]["steps"], run(larger, tmp_path / "fresh")["steps"]
    assert steps_to_run(larger, copied) == total - before
    assert outcome(copied) == outcome(tmp_path / "fresh")


@pytest.mark.parametrize(
    "overrides",
    [{"replicates": 20}, {"stages.last.generations": 510}, {"treatments.more": ["last"]}],
    ids=str,
)
@pytest.mark.slow
def test_a_foraging_run_extends_too(tmp_path, overrides):
    stages = {
        "first": {"task": "forage", "robots": 2, "generations": 3},
        "last": {"task": "forage", "ticks": 100, "generations": 9},
    }
    study = small_forage(stages=stages, treatments={"only": ["first", "last"]})
    larger = load_study(study, overrides).document()
    before, total = (
        run(study, tmp_path / "grown")["steps"],
        run(larger, tmp_path / "fresh")["steps"],
    )
    assert steps_to_run(larger, tmp_path / "grown") == total - before
    assert outcome(tmp_path / "grown") == outcome(tmp_path / "fresh")


def test_a_foraging_run_is_reported_on_before_it_has_a_champion(tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "LONGEST_SLICE", 0)
    inline = Inline(slices=2)
    with pytest.raises(StoppedError):
        conduct(load_study(small_forage()), tmp_path, inline, inline)
    assert "No champion has been picked yet" in command("report", tmp_path).stdout
    assert not (tmp_path / "best.json").exists()


def test_a_longer_first_stage_restarts_its_heirs_and_keeps_their_old_results(
    copied, tmp_path, caplog
):
    old = (copied / "cells/reach+follow.arch2/champion.json").read_bytes()
    for folder in copied, tmp_path / "fresh":
        run(small_study(), folder, overrides={"stages.reach.generations": 40})
    assert outcome(copied) == outcome(tmp_path / "fresh")
    assert (copied / "superseded/reach+follow.arch2.1/champion.json").read_bytes() == old
    assert "reach+follow.arch2 starts again" in caplog.text


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"seed": 4}, "seed was 3 and is now 4"),
        ({"replicates": 2}, "replicates was 3"),
        ({"architectures": [4]}, "architectures no longer has 2"),
        ({"stages.follow.generations": 59}, "follow.generations is now lower"),
        ({"stages.follow.total_steps": 1e9}, "follow.total_steps is now lower"),
        ({"stages.follow.goal_speed": 0.25}, "goal_speed was 0.5 and is now 0.25"),
        ({"stages.follow.task": "reach"}, "task was follow and is now reach"),
        ({"stages.follow.inherit": "best"}, "inherit was own"),
        ({"optimizer.elites": 1}, "optimizer.elites was 5"),
        ({"assessment.candidates": 1}, "assessment.candidates was 5"),
        ({"treatments.direct": ["reach"]}, r"treatments.direct was \[follow\]"),
    ],
    ids=str,
)
def test_any_other_change_is_refused_and_touches_nothing(copied, overrides, message):
    before = snapshot(copied)
    with pytest.raises(InputError, match=message):
        run(small_study(), copied, overrides=overrides)
    assert snapshot(copied) == before


@pytest.mark.parametrize(
    ("change", "message"), [({"model": "x"}, "under model x"), ({"version": 2}, "newer")]
)
def test_another_model_or_a_newer_format_is_refused(copied, change, message):
    save(json.loads((copied / "run.json").read_text()) | change, copied / "run.json")
    before = snapshot(copied)
    with pytest.raises(InputError, match=message):
        run(small_study(), copied)
    assert snapshot(copied) == before


def test_a_folder_in_use_is_refused(copied):
    with claim(copied, load_study(small_study())):
        before = snapshot(copied)
        refused = command("run", copied / "study.yaml", "--out", copied, "--set", "replicates=9")
        assert snapshot(copied) == before
    assert refused.returncode == 2
    assert "in use by another" in refused.stderr


def test_someone_elses_folder_or_a_file_is_refused(tmp_path):
    (tmp_path / "report.html").write_text("my thesis")
    before = snapshot(tmp_path)
    for out, message in (tmp_path, "not a run folder"), (tmp_path / "report.html/x", "is a file"):
        with pytest.raises(InputError, match=message):
            run(small_study(), out)
    assert snapshot(tmp_path) == before


def test_an_heir_starts_from_its_own_or_the_best_replicates_population(tmp_path):
    frozen = {"population": 30, "parents": 30, "elites": 30, "immigrants": 0}
    heir = {"task": "rendezvous", "generations": 1, "optimizer": frozen}
    stages = {"reach": {"generations": 40}, "own": heir, "best": heir | {"inherit": "best"}}
    study = small_study(stages=stages, treatments={"a": ["reach", "own"], "b": ["reach", "best"]})
    first, own, best = run(study, tmp_path)["cells"]
    stored = mavevo.open_run(tmp_path)
    reach, *heirs = (
        [r.state["genomes"] for r in stored.cell(c).replicates] for c in stored.study.cells.values()
    )

    def genes(genomes):
        return sorted(genomes[genomes != 0])

    fittest = int(np.argmax(first["by_replicate"]["mean_fitness"]))
    assert [genes(genomes) for genomes in heirs[0]] == [genes(genomes) for genomes in reach]
    assert [genes(genomes) for genomes in heirs[1]] == [genes(reach[fittest])] * 3
    assert sum(own["by_replicate"]["total_cost"]) == own["steps"] + first["steps"]
    assert sum(best["by_replicate"]["total_cost"]) == best["steps"] + 3 * first["steps"]


def test_a_run_can_start_from_another_and_outlives_it(copied, tmp_path):
    source, out = copied / "cells" / "reach.arch2", tmp_path / "heir"
    (heir,) = mavevo.evolve("follow", out, start_from=source, generations=5, progress=False)[
        "cells"
    ]
    assert (heir["architecture"], heir["replicates"]) == (2, 3)
    assert (
        sum(heir["by_replicate"]["total_cost"])
        == heir["steps"] + outcome(copied)[0]["cells"][0]["steps"]
    )
    for options, message in (
        ({"arch": 4}, "has architecture 2, not 4"),
        ({"replicates": 4}, "gave 3"),
    ):
        with pytest.raises(InputError, match=message):
            mavevo.evolve("follow", tmp_path / "refused", start_from=copied, **options)
    assert not (tmp_path / "refused").exists()
    shutil.rmtree(copied)
    longer = mavevo.evolve("follow", out, start_from=source, generations=9, progress=False)
    assert longer["cells"][0]["generations"] == 9
