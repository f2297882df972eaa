"""The recorder node, and `mavevo replay` on what it writes."""

import csv
import resource
import time
from itertools import pairwise

import pytest
from rosbags.highlevel import AnyReader
from std_msgs.msg import String

import mavevo
from mavevo.bags.journal import journals
from mavevo.bags.reading import Bag
from mavevo_ros import topics
from played import ROBOT, Played, robot_sensors, straight_forager

pytestmark = pytest.mark.timed


def recording(graph):
    robot = Played(graph, robot_sensors).start(ROBOT, site="room", recorded=True, updates=True)
    robot.recorder = graph.start("recorder", bag=graph.folder / "bag", **ROBOT)
    robot.engage()
    return robot


@pytest.mark.jazzy
def test_a_bag_holds_the_whole_drive_and_replays_it(graph, tmp_path):
    genomes = topics.publisher(graph.node, topics.GENOME)
    robot = recording(graph)
    robot.messages["scan"].ranges[0] = 0.2
    genomes.publish(String(data=straight_forager()))
    graph.spin_for(0.7)
    robot.call("stop")
    robot.event("confirmed")
    robot.recorder.terminate()
    graph.spin_until(lambda: robot.recorder.poll() == 0)

    summary = mavevo.replay(tmp_path / "bag")
    found = summary["vehicles"][graph.namespace]
    assert summary["damage"] == []
    assert found["steps"] == found["checked"] == len(robot.heard["steps"])
    assert (found["diverged"], found["genomes"], found["events"]) == (0, 2, 3)
    (table,) = tmp_path.glob("bag-replay/*steps.csv")
    last = list(csv.DictReader(table.open()))[-1]
    assert float(last["commanded_speed"]) < float(last["requested_speed"])

    other = mavevo.replay(tmp_path / "bag", controller="bundled:forage")
    assert other["vehicles"][graph.namespace]["diverged"] > 0

    with AnyReader([tmp_path / "bag"]) as reader:  # a reader that shares no code with the writer
        counts = {c.topic: c.msgcount for c in reader.connections}
        for connection, _, data in reader.messages():
            reader.deserialize(data, connection.msgtype)
    assert counts == {name: topic["count"] for name, topic in summary["topics"].items()}
    for name in "odom", "scan", "cubes", "cmd_vel", "watchdog", "setup", "diagnostics":
        assert counts[f"{graph.namespace}/{name}"]


def test_a_killed_recorder_loses_under_a_second(graph, tmp_path):
    robot = recording(graph)
    graph.spin_for(1.6)
    robot.recorder.kill()
    killed_at = time.time()
    robot.recorder.wait()
    (journal,) = journals(Bag(tmp_path / "bag")).values()
    lost = killed_at - journal.steps[-1].stamp * 1e-9
    print(f"lost {lost:.3f} s")
    assert lost < 1
    summary = mavevo.replay(tmp_path / "bag")
    assert "read only in part" in summary["damage"][0]
    assert summary["vehicles"][graph.namespace]["checked"] > 10


def test_a_full_disk_ends_the_recording_and_not_the_drive(graph, tmp_path):
    # To a process, a limit on the size of its files is as a full disk.
    robot = recording(graph)
    (file,) = tmp_path.glob("bag/*.mcap")
    limit = file.stat().st_size + 50_000
    resource.prlimit(robot.recorder.pid, resource.RLIMIT_FSIZE, (limit, limit))
    graph.spin_until(lambda: "recording has stopped" in robot.recorder.log())
    graph.spin_for(0.5)
    stamps = [step.stamp.sec + 1e-9 * step.stamp.nanosec for step in robot.heard["steps"]]
    assert max(b - a for a, b in pairwise(stamps)) < 0.2
    assert time.time() - stamps[-1] < 0.2
    robot.recorder.terminate()
    graph.spin_until(lambda: robot.recorder.poll() == 1)
    assert mavevo.replay(tmp_path / "bag")["vehicles"][graph.namespace]["steps"] > 0


def test_nothing_engages_until_the_recorder_hears_the_sensors(graph, tmp_path):
    robot = Played(graph, robot_sensors).start(ROBOT, site="room", recorded=True)
    recorder = graph.start("recorder", remap={"scan": "other"}, bag=tmp_path / "bag", **ROBOT)
    graph.spin_until(lambda: "recording to" in recorder.log())
    graph.spin_for(1)
    assert robot.refusal("recorder") == "recorder: the recorder is not listening"


def test_an_old_bag_is_never_overwritten(graph, tmp_path):
    (tmp_path / "bag").mkdir()
    recorder = graph.start("recorder", bag=tmp_path / "bag")
    graph.spin_until(lambda: f"recording to {tmp_path}/bag-2" in recorder.log())
    assert list((tmp_path / "bag").iterdir()) == []
