"""`mavevo replay`, on bags that are whole, damaged, tampered with or someone else's."""

import csv
import shutil
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

import mavevo
from mavevo.bags.journal import Event, Journal, journals
from mavevo.bags.reading import Bag
from mavevo.bags.tables import events_csv
from support import ROOT, command

FLIGHT = ROOT / "test/stored/0.1.0/bags/flight"
DATA = (FLIGHT / "flight_0.mcap").read_bytes()


def test_the_command_plots_and_exports_beside_the_bag(tmp_path):
    done = command("replay", shutil.copytree(FLIGHT, tmp_path / "<b>"))
    assert done.returncode == 0
    assert "give the same outputs and commands" in done.stdout
    page = (tmp_path / "<b>-replay/replay.html").read_text()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    rows = list(csv.DictReader((tmp_path / "<b>-replay/sim-steps.csv").open()))
    # The ideal aircraft achieves at each step what was commanded at the one before.
    achieved, commanded = (
        [float(r[f"{m}_turn_rate"]) for r in rows] for m in ("achieved", "commanded")
    )
    assert achieved[1:] == pytest.approx(commanded[:-1], abs=1e-5)
    assert max(map(abs, commanded)) > 0.1


def test_another_controller_shows_as_divergence(tmp_path):
    found = mavevo.replay(FLIGHT, tmp_path, controller="bundled:fixed-wing-reach")["vehicles"][
        "/sim"
    ]
    assert found["diverged"] == found["steps"]
    assert "diverge, first at" in found["verdict"]


@pytest.mark.slow
@settings(max_examples=25)
@given(st.integers(0, len(DATA) - 1), st.booleans())
def test_a_cut_or_damaged_bag_gives_only_true_steps(tmp_path_factory, place, cut):
    path = tmp_path_factory.mktemp("bag") / "cut.mcap"
    place = max(place, 8)
    path.write_bytes(
        DATA[:place] + (b"" if cut else struct.pack("B", DATA[place] ^ 1) + DATA[place + 1 :])
    )
    bag, whole = Bag(path), journals(Bag(FLIGHT))["/sim"].steps
    steps = journals(bag).get("/sim", Journal()).steps
    assert steps == whole[: len(steps)]
    assert bag.damage or steps == whole


def test_someone_elses_bag_is_listed_with_what_it_lacks(tmp_path):
    store, kind = get_typestore(Stores.ROS2_JAZZY), "std_msgs/msg/String"
    with Writer(tmp_path / "bag", version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        connection = writer.add_connection("/chatter", kind, typestore=store)
        for number in range(7):
            writer.write(connection, number, store.serialize_cdr(store.types[kind]("hello"), kind))
    done = command("replay", tmp_path / "bag")
    assert done.returncode == 2
    assert done.stdout.split() == ["/chatter", "7", kind]
    assert "odom (nav_msgs/msg/Odometry)" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["bag"]


def test_text_stays_text_in_a_spreadsheet():
    table = events_csv(Journal(events=[Event(0, "refused", "=1+1", " @x")], start=0))
    assert table.decode().splitlines()[1] == "0.0,refused,'=1+1,' @x"
