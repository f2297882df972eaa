"""A user's Python function, named in a study as `FILE.py:NAME`.

A resolved study adds the file's hash, so a run cannot go on under changed code. Reading a study
runs nothing: a process must first admit the code.
"""

import re
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, override

from mavevo.errors import InputError
from mavevo.settings import Place, check
from mavevo.user_modules import hash_source

_REFERENCE = re.compile(r"(.+\.py):(\w+)(?:@([0-9a-f]{16}))?")
_SCHEMA = {"type": "string", "pattern": f"^{_REFERENCE.pattern}$", "description": "FILE.py:NAME"}
_admitted: dict[str, ModuleType] = {}


@dataclass(frozen=True)
class Code:
    path: Path
    name: str
    digest: str

    @staticmethod
    def parse(value: Any, place: Place) -> "Code":
        check(value, _SCHEMA, place)
        file, name, digest = _REFERENCE.findall(value)[0]
        path = Path(file).expanduser()
        path = path.parent.resolve() / path.name
        return Code(path, name, digest or hash_source(_read(path, place)))

    def document(self) -> str:
        return f"{self}@{self.digest}"

    @override
    def __str__(self) -> str:
        return f"{self.path}:{self.name}"

    def source(self) -> bytes:
        source = _read(self.path, Place(""))
        if hash_source(source) != self.digest:
            raise InputError(f"{self.path}: has changed since the study was resolved")
        return source

    def admit(self, source: bytes | None = None) -> None:
        """Runs the file, or `source` in its place."""
        if self.digest not in _admitted:
            module = sys.modules[f"_mavevo_{self.digest}"] = ModuleType(f"_mavevo_{self.digest}")
            module.__file__ = str(self.path)
            text = self.source() if source is None else source
            try:
                exec(compile(text, self.path, "exec"), vars(module))
            except Exception as error:
                raise self._failure(error) from error
            _admitted[self.digest] = module
        if not callable(getattr(_admitted[self.digest], self.name, None)):
            raise InputError(f"{self.path}: has no function {self.name}")

    def __call__(self, *arguments: Any) -> Any:
        if self.digest not in _admitted:
            raise InputError(f"{self.path}: this process has not been allowed to run it")
        try:
            return getattr(_admitted[self.digest], self.name)(*arguments)
        except Exception as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> InputError:
        frames = traceback.extract_tb(error.__traceback__)
        file = sys.modules[f"_mavevo_{self.digest}"].__file__  # the first with this content
        lines = [f"line {frame.lineno}: " for frame in frames if frame.filename == file]
        return InputError(f"{self}: {''.join(lines[-1:])}{type(error).__name__}: {error}")


def _read(path: Path, place: Place) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise place.error(f"{path}: {error.strerror}") from None
