"""Libraries that only some features need."""

from importlib import import_module
from typing import Any

from mavevo.errors import RunError

_PACKAGES = {
    "cma": "threadpoolctl",
    "evosax": "evosax",
    "gymnasium": "gymnasium",
    "onnx": "onnx",
    "pandas": "pandas",
    "ray": "ray",
    "mavlink": "pymavlink pyserial",
    "bags": "mcap mcap-ros2-support",
    "jsbsim": "jsbsim",
}


def require_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise RunError(f"{error}; this needs `pip install {_PACKAGES[extra]}`") from None
