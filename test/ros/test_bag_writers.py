"""What each bag writer leaves after a power cut, and on a disk that fills."""

import ctypes
import os
import resource
from importlib.util import find_spec

import pytest
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from mavevo.bags.reading import Bag
from mavevo_ros.bag_file import BagFile
from mavevo_ros.bag_writers import McapWriter, Rosbag2Writer

TEXTS = [f"{number:0100}" for number in range(300)]


@pytest.fixture(params=[McapWriter, Rosbag2Writer])
def open_writer(request, tmp_path):
    if request.param is Rosbag2Writer and not find_spec("rosbag2_py"):
        pytest.skip("`rosbag2_py` is in no package registry; source a ROS install")
    return lambda: request.param(tmp_path / "bag", {"/words": String})


def write_texts(writer):
    for number, text in enumerate(TEXTS):
        writer.write("/words", serialize_message(String(data=text)), number + 1)
        if number % 50 == 49:
            writer.flush()


def read_texts(path):
    bag = Bag(path)
    return [message.data for _, message in bag.messages(lambda *_: True)], bag.damage


def test_a_power_cut_loses_at_most_a_kibibyte_before_the_flush(open_writer, tmp_path, monkeypatch):
    synced_sizes = {}

    def record_sync(descriptor):
        status = os.fstat(descriptor)
        synced_sizes[status.st_ino] = status.st_size

    monkeypatch.setattr(os, "fsync", record_sync)
    monkeypatch.setattr(os, "fdatasync", record_sync)
    write_texts(writer := open_writer())
    (file,) = tmp_path.glob("bag/*.mcap")
    assert {tmp_path.stat().st_ino, file.parent.stat().st_ino} <= synced_sizes.keys()
    (tmp_path / "cut.mcap").write_bytes(file.read_bytes()[: synced_sizes[file.stat().st_ino]])
    texts, _ = read_texts(tmp_path / "cut.mcap")
    assert texts == TEXTS[: len(texts)]
    assert sum(map(len, TEXTS[len(texts) :])) < 1024

    writer.close()
    assert read_texts(file.parent) == (TEXTS, [])
    for path in file, file.with_name("metadata.yaml"):
        assert synced_sizes[path.stat().st_ino] == path.stat().st_size


def test_a_failed_write_is_reported(open_writer, tmp_path):
    writer, limits = open_writer(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large"):
            write_texts(writer)
        with pytest.raises(OSError, match=r"File too large|could not be written to its end"):
            writer.close()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    texts, damage = read_texts(tmp_path / "bag")
    assert len(texts) >= 50
    assert texts == TEXTS[: len(texts)]
    assert "read only in part" in damage[0]


def test_a_nearly_full_disk_is_reported_while_the_bag_can_be_closed(
    open_writer, tmp_path, monkeypatch
):
    monkeypatch.setattr("mavevo_ros.bag_file._MIN_FREE_BYTES", 2**70)
    writer = open_writer()
    with pytest.raises(OSError, match=r"the disk has only [\d,]+ bytes free"):
        write_texts(writer)
    writer.close()
    assert read_texts(tmp_path / "bag") == (TEXTS[:50], [])


def test_stdio_is_flushed_and_only_its_own_files_error_is_raised(tmp_path):
    libc = ctypes.CDLL(None)
    libc.fopen.restype = ctypes.c_void_p
    healthy, full = tmp_path / "healthy.mcap", tmp_path / "full.mcap"
    full.symlink_to("/dev/full")
    streams = [ctypes.c_void_p(libc.fopen(bytes(path), b"w")) for path in (healthy, full)]

    def write_messages(bag_file, count):
        for _ in range(count):
            for stream in streams:
                libc.fputs(b"x" * 100, stream)
            bag_file.flush_stdio(100, max_held_bytes=1024)

    try:
        write_messages(BagFile(healthy), 20)
        assert healthy.stat().st_size == 2000
        with pytest.raises(OSError, match=r"full\.mcap has stopped growing: No space left"):
            write_messages(BagFile(full), 11)
    finally:
        for stream in streams:
            libc.fclose(stream)
