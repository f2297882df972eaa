"""An object in a process of its own, so that a simulator that crashes or hangs gives an error."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from mavevo.errors import EXPECTED, RunError

_PATIENCE_SECONDS = 60
_MOST_READ = 1 << 16


def keep_alive() -> None:
    """Work that takes long calls this as it goes. Without it, the alarm ends the process."""
    signal.alarm(_PATIENCE_SECONDS)


class Remote:
    def __init__(self, name: str, make: Callable[..., object], *arguments: object) -> None:
        self._name, self._log = name, tempfile.TemporaryFile()  # noqa: SIM115
        self._read = 0
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as m; m.serve({theirs.fileno()})"],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
            )
        self._connection = Connection(ours.detach())
        self._making: object = make, arguments

    def call(self, method: str, *arguments: object) -> Any:
        """The first call makes the object."""
        if self._making:
            self._exchange(self._making)
            self._making = None
        return self._exchange((method, arguments))

    def close(self) -> None:
        """Also from another thread, whose call then fails."""
        self._process.kill()
        self._process.wait()

    def __del__(self) -> None:
        self._log.close()

    def _exchange(self, request: object) -> Any:
        try:
            self._connection.send(request)
            result, error = self._connection.recv()
        except (EOFError, OSError):
            raise RunError(f"{self._name} {self._ending()}{self._complaint()}") from None
        if isinstance(error, RunError):
            raise RunError(f"{self._name}: {error}{self._complaint()}")
        if error:
            raise error
        # Gazebo carries on without a plugin, and its results would then mean nothing.
        if failure := self._complaint(r"\[Err\].*(Failed|Unable) to (load|find)"):
            raise RunError(f"{self._name} is incomplete{failure}")
        return result

    def _ending(self) -> str:
        status = self._process.wait()
        if status == -signal.SIGALRM:
            return f"hung for {_PATIENCE_SECONDS} s"
        return f"crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})"

    def _complaint(self, pattern: str = r"\[Err\]|Error|what\(\)") -> str:
        """The last such line that it has printed since the last look."""
        printed = os.pread(self._log.fileno(), _MOST_READ, self._read)
        self._read += len(printed)
        lines = re.sub(r"\x1b\[[\d;]*m", "", printed.decode(errors="replace")).splitlines()
        errors = [line for line in lines if re.search(pattern, line)]
        return f": {errors[-1].strip()}" if errors else ""


def serve(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_follow, args=(os.getppid(),), daemon=True).start()
    connection, served = Connection(descriptor), None
    try:
        while True:
            action, arguments = connection.recv()
            keep_alive()
            try:
                if served is None:
                    served, result = action(*arguments), None
                else:
                    result = getattr(served, action)(*arguments)
                connection.send((result, None))
            except EXPECTED as error:
                connection.send((None, error))
            signal.alarm(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)  # a simulator's own threads could hold up an orderly exit


def _follow(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
