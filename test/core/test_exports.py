"""Controllers as C and ONNX, histories as tables, and reports over several runs."""

import csv
import ctypes
import importlib
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import mavevo
from mavevo import graph
from mavevo.exports.encoding import encode, rules
from mavevo.flight.architecture import ARCHITECTURES, Architecture
from mavevo.flight.controller import FlightController
from mavevo.flight.simulator import Simulator
from mavevo.flight.tasks import Rendezvous
from mavevo.forage.simulator import Simulator as Arena
from support import command, run, small_study

STRICT = ["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O1"]


def random_flight(architecture):
    size = architecture.network(Rendezvous()).size
    return FlightController(
        Rendezvous(), architecture, np.random.default_rng(0).normal(size=size).astype(np.float32)
    )


def recurrent():
    links, rng = graph.blank(), np.random.default_rng(0)
    for _ in range(6):
        links = graph.add_link(
            graph.add_link(graph.split_link(links, rng.random(), 9), rng.random()), rng.random()
        )
    links[:, 2] = rng.normal(0, 0.3, len(links))
    return replace(mavevo.load_controller("bundled:forage"), genome=links)


EACH_KIND = pytest.mark.parametrize(
    "make",
    [
        lambda: mavevo.load_controller("bundled:reach"),
        lambda: random_flight(ARCHITECTURES[5]),
        lambda: random_flight(Architecture(2, 7, False, (3, 9))),
        recurrent,
    ],
    ids=["bundled", "discrete", "deep", "recurrent"],
)


def inputs_for(controller):
    return np.random.default_rng(1).random((40, len(controller.inputs)), np.float32)


@EACH_KIND
def test_the_c_file_needs_no_library_and_gives_the_controllers_outputs(make, tmp_path):
    controller = make()
    source = mavevo.export(controller, "c", tmp_path / "pilot.c", name="pilot")
    subprocess.run(
        [
            *STRICT,
            "-shared",
            "-fPIC",
            "-nostdlib",
            "-ffreestanding",
            "-fno-stack-protector",
            "-Wl,--no-undefined",
            source,
            "-o",
            tmp_path / "pilot.so",
        ],
        check=True,
    )
    library, inputs = ctypes.CDLL(tmp_path / "pilot.so"), inputs_for(controller)
    state, outputs = (
        np.ones(300, np.float32),
        np.zeros((len(inputs), len(controller.outputs)), np.float32),
    )
    library.pilot_reset(state.ctypes)
    for row, out in zip(inputs, outputs, strict=True):
        library.pilot_step(state.ctypes, row.ctypes, out.ctypes)
    np.testing.assert_allclose(outputs, controller(inputs), atol=1e-4)
    assert library.pilot_self_test() == 0


def test_the_self_test_fails_when_a_weight_is_wrong(tmp_path):
    def status(text):
        (tmp_path / "own.c").write_text(text)
        subprocess.run([*STRICT, "-DMAVEVO_MAIN", "own.c", "-o", "own"], check=True, cwd=tmp_path)
        return subprocess.run(tmp_path / "own").returncode

    assert command("export", "bundled:follow", "--format", "C", cwd=tmp_path).stdout == "follow.c\n"
    text = (tmp_path / "follow.c").read_text()
    assert status(text) == 0
    assert status(text.replace("mavevo_weights[] = {\n  ", "mavevo_weights[] = {\n  99 + ")) > 0
    assert (
        "follow.c: exists"
        in command("export", "bundled:follow", "--format", "c", cwd=tmp_path).stderr
    )


@pytest.mark.parametrize("number", [2, 5, 12])
def test_the_exported_encoding_is_the_simulators_in_flight(number):
    controller = random_flight(ARCHITECTURES[number])
    controller.genome[-1] = -1000
    simulator = Simulator(replace(controller.task, energy=300), controller.architecture)
    seen = simulator.trace(controller.genome, simulator.start(1, 0)).samples
    offset, nose, wing = (seen["goal"] - seen["position"]).T, seen["forward"].T, seen["left"].T
    bearing = np.angle((offset[0] + 1j * offset[1]) / (nose[0] + 1j * nose[1]))
    elevation = np.arctan2(offset[2], np.hypot(*offset[:2])) - np.arcsin(nose[2].clip(-1, 1))
    angles = [bearing, elevation, np.arctan2(wing[2], np.cross(nose.T, wing.T)[:, 2])]
    expected = seen["inputs"][:, : len(controller.inputs)]
    readings = np.column_stack(
        [np.linalg.norm(offset, axis=0), *angles[: controller.architecture.axes], expected[:, -2:]]
    )
    agree = np.isclose(encode(rules(controller), readings), expected, atol=1e-3).all(axis=1)
    assert agree.mean() > 0.99  # a reading can fall on the edge of a bin


def test_the_exported_encoding_is_the_simulators_on_the_ground():
    controller = mavevo.load_controller("bundled:forage")
    for ahead in 20, 30, 31, 150, 300:
        sensed = Arena(controller.task).perceive([8, 58, 500], [(ahead, 0)])
        readings = np.array([[1e9, ahead, 1e9, 0, 50, 492, ahead]])
        np.testing.assert_allclose(encode(rules(controller), readings)[0], sensed, atol=1e-6)


@pytest.mark.slow
@EACH_KIND
@pytest.mark.jazzy
def test_onnxruntime_gives_the_controllers_outputs(make, tmp_path):
    controller, runtime = make(), importlib.import_module("onnxruntime")
    path, inputs = mavevo.export(controller, "onnx", tmp_path / "own.onnx"), inputs_for(controller)
    importlib.import_module("onnx").checker.check_model(path, full_check=True)
    session = runtime.InferenceSession(path, providers=["CPUExecutionProvider"])
    if len(ports := session.get_inputs()) == 1:
        (outputs,) = session.run(["outputs"], {"inputs": inputs})
    else:
        state, outputs = np.zeros((1, ports[1].shape[1]), np.float32), []
        for row in inputs:
            (output,), state = session.run(
                ["outputs", "next_state"], {"inputs": row[None], "state": state}
            )
            outputs.append(output)
    np.testing.assert_allclose(outputs, controller(inputs), atol=1e-4)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    stages = {"reach": {"total_steps": 1e6}, "follow": {"total_steps": 2.5e6}}
    study = small_study(replicates=5, stages=stages, treatments={"both": ["reach", "follow"]})
    for name in "paper", "auto":
        run(study | {"optimizer": name}, folder / f"<{name}>")
    return folder / "<paper>", folder / "<auto>"


def test_csv_has_every_replicates_rows_or_their_means(runs, tmp_path):
    def rows(**options):
        with mavevo.export(runs[0], "csv", tmp_path / "out.csv", **options).open() as file:
            return [row for row in csv.DictReader(file) if row["cell"] == "reach+follow.arch2"]

    histories = [mavevo.open_run(runs[0]).history("reach+follow.arch2", n) for n in range(5)]
    every, means = rows(per_replicate=True), rows()
    assert [float(row["max_fitness"]) for row in every] == np.concatenate(histories)[
        "max_fitness"
    ].tolist()
    assert (every[-1]["replicate"], int(every[-1]["total_steps"]) >= 2.5e6) == ("4", True)
    assert len(means) == max(map(len, histories))
    assert (means[0]["generation"], means[0]["replicates"]) == ("1", "5")
    assert float(means[0]["mean_fitness"]) == pytest.approx(
        np.mean([h["mean_fitness"][0] for h in histories])
    )


def test_csv_is_written_as_it_is_made_and_a_stop_keeps_the_old_file(runs, tmp_path, monkeypatch):
    def pieces(*_):
        yield bytes(10**6)
        assert [path.stat().st_size for path in tmp_path.glob(".*.partial")] == [10**6]
        raise KeyboardInterrupt

    (out := tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr("mavevo.exports.writing.as_csv", pieces)
    with pytest.raises(KeyboardInterrupt):
        mavevo.export(runs[0], "csv", out, overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.slow
@pytest.mark.jazzy
def test_pandas_gets_the_same_table(runs, tmp_path):
    pandas, frame = importlib.import_module("pandas"), mavevo.histories(runs[0])
    saved = mavevo.export(runs[0], "csv", tmp_path / "out.csv", per_replicate=True)
    pandas.testing.assert_frame_equal(
        frame, pandas.read_csv(saved, dtype={"cell": frame.cell.dtype})
    )
    assert frame.steps.sum() == mavevo.report(runs[0])["steps"]


def test_a_report_compares_runs_and_saves_its_figures(runs, tmp_path):
    (comparison,) = mavevo.report(*runs, out=tmp_path, figures="pdf")["comparisons"]
    assert (comparison["run"], comparison["fair"]["winner"]) == ("<auto>", "challenger")
    page = (tmp_path / "report.html").read_text()
    assert "&lt;auto&gt;: both" in page
    assert "<auto>" not in page
    (figure,) = tmp_path.glob("figures/*")
    assert figure.read_bytes().startswith(b"%PDF")
    assert command("report", runs[0], "--figures", "svg").returncode == 0
    assert [b"<svg" in path.read_bytes() for path in runs[0].glob("figures/*.svg")] == [True] * 4
    with pytest.raises(mavevo.InputError, match="whose report this would replace"):
        mavevo.report(*runs, out=runs[0])
