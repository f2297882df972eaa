"""A kernel timer that kills this process if it stops running, so that a launch can restart it."""

import ctypes
import os
import signal
import time

_SIGEV_SIGNAL = 0


class _SignalEvent(ctypes.Structure):
    """Linux's 64-byte `struct sigevent`."""

    _fields_ = (
        ("value", ctypes.c_void_p),
        ("signal_number", ctypes.c_int),
        ("notification", ctypes.c_int),
        ("padding", ctypes.c_char * 48),
    )


class KillTimer:
    """Sends SIGKILL `timeout` seconds after the last `restart`.

    `signal.setitimer` cannot do this, because a stopped process receives no signal but SIGKILL.
    """

    def __init__(self, timeout: int) -> None:
        self._libc, self._timer = ctypes.PyDLL(None, use_errno=True), ctypes.c_void_p()
        self._schedule = (ctypes.c_long * 4)(0, 0, timeout, 0)  # `struct itimerspec`, one-shot
        event = _SignalEvent(signal_number=signal.SIGKILL, notification=_SIGEV_SIGNAL)
        if self._libc.timer_create(
            time.CLOCK_MONOTONIC, ctypes.byref(event), ctypes.byref(self._timer)
        ):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), "timer_create")

    def restart(self) -> None:
        self._libc.timer_settime(self._timer, 0, self._schedule, None)

    def close(self) -> None:
        self._libc.timer_delete(self._timer)
