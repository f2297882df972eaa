"""Writes that leave either the old file or the new one, whatever interrupts them."""

import fcntl
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mavevo.errors import InputError

PARTIAL = ".partial"
LOCK = ".lock"


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Makes the folder, and keeps other mavevo processes out of it."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder}: in use by another mavevo process") from None
        yield


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Adds the file's name to an error, such as a full disk's, that comes without one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, content: bytes) -> None:
    write_pieces(path, [content])


def write_pieces(path: Path, pieces: Iterable[bytes]) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL}")
    with naming(path):
        try:
            with partial.open("wb") as file:
                file.writelines(pieces)
            sync(partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        sync(path.parent)


def write_json(path: Path, document: object) -> None:
    write_atomically(path, encode_json(document))


def encode_json(document: object) -> bytes:
    return (json.dumps(document, indent=1, allow_nan=False) + "\n").encode()
