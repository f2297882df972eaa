"""Bags in each of rosbag2's storage and compression formats, whole and damaged."""

import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
import zstandard
from mcap.reader import make_reader
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

import mavevo
from mavevo.bags.journal import Journal, journals
from mavevo.bags.reading import Bag
from support import ROOT, snapshot

FLIGHT = ROOT / "test/stored/0.1.0/bags/flight"


def read_steps(path):
    bag = Bag(path)
    return journals(bag).get("/sim", Journal()).steps, bag.damage


@pytest.fixture(scope="module")
def expected_steps():
    return read_steps(FLIGHT)[0]


@pytest.fixture(scope="module")
def write_bag():
    """Write a slice of the stored flight with `rosbags`, which shares no code with the reader."""
    with AnyReader([FLIGHT]) as reader:
        connections = [connection for connection in reader.connections if connection.msgcount]
        messages = list(reader.messages())

    def write(path, plugin="SQLITE3", mode="NONE", part=0, part_count=1):
        writer = Writer(path, version=9, storage_plugin=StoragePlugin[plugin])
        writer.set_compression(CompressionMode[mode], CompressionFormat.ZSTD)
        start, stop = (len(messages) * index // part_count for index in (part, part + 1))
        with writer:
            copies = {
                c.topic: writer.add_connection(c.topic, c.msgtype, msgdef=c.msgdef.data, rihs01="0")
                for c in connections
            }
            for connection, stamp, data in messages[start:stop]:
                writer.write(copies[connection.topic], stamp, data)
        (file,) = (file for file in path.iterdir() if file.name != "metadata.yaml")
        return file

    return write


@pytest.mark.parametrize(
    ("plugin", "mode"),
    [
        ("SQLITE3", "NONE"),
        ("SQLITE3", "FILE"),
        ("SQLITE3", "MESSAGE"),
        ("MCAP", "FILE"),
        ("MCAP", "MESSAGE"),
        ("MCAP", "STORAGE"),
    ],
)
def test_each_format_gives_the_same_steps(plugin, mode, write_bag, expected_steps, tmp_path):
    file = write_bag(tmp_path / "bag", plugin, mode)
    directory = file.parent.rename(tmp_path / "a #1?%20")  # special in an SQLite URI
    before = snapshot(directory)
    assert read_steps(directory) == (expected_steps, [])
    assert read_steps(directory / file.name) == (expected_steps, [])
    assert snapshot(directory) == before


def test_a_compressed_file_is_replayed_and_calibrated(write_bag, tmp_path):
    file = write_bag(tmp_path / "bag", mode="FILE")
    summary = mavevo.replay(file)
    assert summary["page"] == str(tmp_path / "bag/bag-replay/replay.html")
    found = summary["vehicles"]["/sim"]
    assert (found["checked"], found["diverged"]) == (found["steps"], 0)
    assert mavevo.calibrate(file)["fitted"]["speed"] == pytest.approx(20, rel=0.01)


def test_a_split_bag_is_read_in_order_and_once(write_bag, expected_steps, tmp_path):
    (bag := tmp_path / "bag").mkdir()
    names = ["bag_2.db3.zstd", "bag_9.db3.zstd", "bag_10.db3.zstd"]
    for part, name in enumerate(names):
        write_bag(tmp_path / name, mode="FILE", part=part, part_count=3).rename(bag / name)
    write_bag(tmp_path / "copy", part=1, part_count=3).rename(bag / "bag_9.db3")
    (bag / "._bag_2.db3").write_text("a resource fork")
    assert read_steps(bag) == (expected_steps, [])

    (bag / "bag_12.db3").write_bytes(bytes(4096))
    listed = [*names, "bag_11.db3", "bag_12.db3"]
    metadata = f"rosbag2_bagfile_information: {{relative_file_paths: {listed}}}"
    (bag / "metadata.yaml").write_text(metadata)
    damage = ["bag_11.db3 is missing", "bag_12.db3 is not an SQLite file"]
    assert read_steps(bag) == (expected_steps, damage)


def test_a_killed_sqlite_writers_log_is_recovered(write_bag, expected_steps, tmp_path):
    file = write_bag(tmp_path / "bag")
    with closing(sqlite3.connect(file)) as database:
        rows = database.execute("SELECT * FROM messages").fetchall()
        database.executescript("DELETE FROM messages; PRAGMA journal_mode = WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        database.commit()
        ignored = shutil.ignore_patterns("metadata.yaml")
        killed = shutil.copytree(file.parent, tmp_path / "killed", ignore=ignored)
    before = snapshot(killed)
    assert read_steps(killed) == (expected_steps, [])
    assert snapshot(killed) == before


def write_unchunked_mcap(directory):
    with (FLIGHT / "flight_0.mcap").open("rb") as source, (directory / "b.mcap").open("wb") as file:
        writer, channel_ids = McapWriter(file, use_chunking=False), {}
        writer.start()
        for schema, channel, message in make_reader(source).iter_messages():
            if channel.id not in channel_ids:
                schema_id = writer.register_schema(schema.name, schema.encoding, schema.data)
                channel_ids[channel.id] = writer.register_channel(channel.topic, "cdr", schema_id)
            writer.add_message(channel_ids[channel.id], message.log_time, message.data, 0)
    return directory / "b.mcap"


@pytest.mark.parametrize("plugin", ["SQLITE3", "MCAP"])
@pytest.mark.parametrize("is_compressed", [False, True])
def test_a_truncated_file_gives_its_first_steps(
    plugin, is_compressed, write_bag, expected_steps, tmp_path
):
    file = write_bag(tmp_path / "bag") if plugin == "SQLITE3" else write_unchunked_mcap(tmp_path)
    data, name = file.read_bytes(), file.name
    if is_compressed:
        compressor = zstandard.ZstdCompressor().compressobj()
        data = b"".join(
            compressor.compress(data[start : start + 8192])
            + compressor.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
            for start in range(0, len(data), 8192)
        )
        name += ".zstd"
    (tmp_path / name).write_bytes(data[: len(data) * 3 // 4])
    steps, (damage,) = read_steps(tmp_path / name)
    assert 0 < len(steps) < len(expected_steps)
    assert steps == expected_steps[: len(steps)]
    assert damage.startswith(f"{name} is read only in part")


def test_a_bag_without_definitions_is_listed(write_bag, tmp_path):
    with closing(sqlite3.connect(write_bag(tmp_path / "bag"))) as database:
        database.execute("DROP TABLE message_definitions")
    summary = mavevo.replay(tmp_path / "bag")
    assert summary["topics"]["/sim/odom"]["count"] > 0
    assert any("definition of nav_msgs/msg/Odometry" in note for note in summary["damage"])


def test_a_view_is_not_queried(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db3")) as database:
        database.executescript("CREATE TABLE topics (id); CREATE VIEW messages AS SELECT 1")
    assert "lacks rosbag2's tables" in read_steps(tmp_path)[1][0]


def write_mcap_of_zeros(path, compression, byte_count):
    with path.open("wb") as file:
        writer = McapWriter(file, compression=compression)
        writer.start()
        writer.add_message(writer.register_channel("/zeros", "cdr", 0), 0, bytes(byte_count), 0)
        writer.finish()


@pytest.mark.parametrize("layer", ["file", "message", "chunk"])
def test_decompression_stops_at_its_limit(layer, write_bag, tmp_path, monkeypatch):
    monkeypatch.setattr("mavevo.bags.decompression._BASE_ALLOWANCE_BYTES", 0)
    monkeypatch.setattr("mavevo.bags.decompression._MAX_RATIO", 10)
    path, zeros = tmp_path / "a.db3.zstd", zstandard.compress(bytes(10**7))
    if layer == "file":
        path.write_bytes(zeros)
    elif layer == "message":
        with closing(sqlite3.connect(path := write_bag(tmp_path / "bag"))) as database, database:
            database.execute("UPDATE messages SET data = ?", [zeros])
    else:
        write_mcap_of_zeros(path := tmp_path / "a.mcap", CompressionType.ZSTD, 10**7)
    assert "expands to more than its limit" in read_steps(path)[1][0]


def test_an_lz4_chunk_is_read_up_to_the_record_limit(tmp_path, monkeypatch):
    write_mcap_of_zeros(tmp_path / "a.mcap", CompressionType.LZ4, 10**6)
    assert mavevo.replay(tmp_path)["topics"]["/zeros"]["count"] == 1
    monkeypatch.setattr("mavevo.bags.decompression.MAX_RECORD_BYTES", 10**5)
    assert "a record expands to more than 100,000 bytes" in read_steps(tmp_path)[1][0]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.db3", "a.db3: is not an SQLite file"),
        ("a.mcap", "a.mcap: is not an MCAP file"),
        ("a.mcap.zstd", "a.mcap.zstd: is not a zstd file"),
        ("a.bag", "has no .mcap, .db3"),
    ],
)
def test_another_kind_of_file_is_refused(name, message, tmp_path):
    (tmp_path / name).write_text("#ROSBAG V2.0")
    with pytest.raises(mavevo.InputError, match=message):
        mavevo.replay(tmp_path)


@pytest.mark.parametrize("function", [mavevo.replay, mavevo.calibrate])
@pytest.mark.parametrize("module", ["mcap.records", "mcap_ros2.decoder", "zstandard"])
def test_a_missing_library_is_not_blamed_on_the_bag(function, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(mavevo.RunError, match="pip install mcap mcap-ros2-support"):
        function(FLIGHT)
