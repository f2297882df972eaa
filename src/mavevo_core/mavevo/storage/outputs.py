"""Writes a command's output files without replacing files that the command did not write.

Each output directory has a hidden index of the SHA-256 of every file written there. A file may be
replaced only if it still has that hash, so a file that the user has edited is kept too.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from mavevo.errors import InputError
from mavevo.storage.atomic import naming, write_json, write_pieces

OUTPUT_INDEX = ".mavevo-outputs.json"


def write_outputs(
    command: str, directory: Path, files: Mapping[str, bytes | Iterator[bytes]], overwrite: bool
) -> None:
    """Write `files`, by their paths relative to `directory`, or nothing if one is refused."""
    changed = {name: data for name, data in files.items() if not _holds(directory / name, data)}
    for name in changed:
        if overwrite or not is_own_output(command, directory, name):
            _check_path(command, directory / name, overwrite)
    for name, content in changed.items():
        path, chunks = directory / name, [content] if isinstance(content, bytes) else content
        if path.exists() and not path.is_file():  # a FIFO or a device
            with naming(path), path.open("wb") as file:
                file.writelines(chunks)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        write_pieces(path.resolve(), chunks)
        if not path.is_symlink():
            index = _read_index(directory) | {name: _describe_file(command, path)}
            write_json(directory / OUTPUT_INDEX, index)


def is_own_output(command: str, directory: Path, name: str) -> bool:
    """Return whether `name` in `directory` is a regular file as `command` last wrote it."""
    path, entry = directory / name, _read_index(directory).get(name)
    return entry is not None and _is_regular(path) and entry == _describe_file(command, path)


def _is_regular(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _holds(path: Path, content: bytes | Iterator[bytes]) -> bool:
    """Return whether `path` already has `content`. A stream is never compared."""
    if not (isinstance(content, bytes) and _is_regular(path)):
        return False
    return path.stat().st_size == len(content) and path.read_bytes() == content


def _check_path(command: str, path: Path, overwrite: bool) -> None:
    """Raise `InputError` unless `path` is new, or is a file and `overwrite` is set."""
    if path.is_dir():
        raise InputError(f"{path}: is a directory, not a file")
    if parent_file := next((p for p in path.parents if p.exists() and not p.is_dir()), None):
        raise InputError(f"{parent_file}: is a file, not a directory")
    if overwrite:
        return
    if path.is_symlink() or (path.exists() and not path.is_file()):
        file_type = "a symbolic link" if path.is_symlink() else "a FIFO, socket or device"
        raise InputError(f"{path}: is {file_type}; pass --overwrite to write through it")
    if path.exists():
        raise InputError(
            f"{path}: exists, and is not an unchanged output of {command}; "
            "choose another path, or pass --overwrite to replace it"
        )


def _describe_file(command: str, path: Path) -> dict[str, str]:
    with path.open("rb") as file:
        return {"command": command, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}


def _read_index(directory: Path) -> dict[str, object]:
    """Return the entries by file name. A missing or damaged index has none."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((directory / OUTPUT_INDEX).read_bytes()))
    return {}
