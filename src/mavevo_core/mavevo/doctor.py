"""Checks that this installation works, and says what to do where it does not."""

import os
import shutil
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

import mavevo

# What every correct build computes. A change to the model changes this, and old runs stop resuming.
RELEASED_MODEL = "677eeaa7f0ab.383e4493afaf"
_LIBRARIES = (
    "numpy",
    "scipy.stats",
    "matplotlib",
    "jinja2",
    "jsonschema",
    "ruamel.yaml",
    "pymap3d",
    "transforms3d",
)


class Check(NamedTuple):
    verdict: str  # "ok", "absent" for what is optional, or "FAILED"
    subject: str
    detail: str


def examine() -> list[Check]:
    checks = [
        _attempt("libraries", _libraries),
        _attempt("core", _core),
        _attempt("model", _model),
        _attempt("bundled files", _bundled),
        _attempt("speed", _speed),
        Check("ok", "optimiser cma", "threadpoolctl is installed")
        if find_spec("threadpoolctl")
        else Check("absent", "optimiser cma", "install python3-threadpoolctl to use it"),
    ]
    if find_spec("rclpy") is None:
        return [*checks, Check("absent", "ROS 2", "only the nodes and launch files need it")]
    if find_spec("mavevo_msgs") is None:
        return [
            *checks,
            Check("absent", "ROS 2 nodes", "run colcon build and source install/setup.sh"),
        ]
    checks.append(_attempt("ROS 2 nodes", _nodes))
    checks.append(
        _attempt("Gazebo", _gazebo)
        if find_spec("mavevo_gazebo")
        else Check("absent", "Gazebo", "build mavevo_gazebo for --sim gazebo")
    )
    if find_spec("launch_ros") is None or shutil.which("ros2") is None:
        return [*checks, Check("absent", "ros2 launch", "the nodes can still be started by hand")]
    return [*checks, Check("ok", "ros2 launch", os.environ.get("ROS_DISTRO", "found"))]


def _attempt(subject: str, test: Callable[[], str]) -> Check:
    try:
        return Check("ok", subject, test())
    except Exception as error:  # whatever is broken, the other checks still have something to say
        return Check("FAILED", subject, str(error))


def _libraries() -> str:
    return ", ".join(import_module(name).__name__ for name in _LIBRARIES)


def _core() -> str:
    from mavevo import _core, machine

    machine.apply_instruction_set()
    cores = machine.thread_count(None)
    return f"mavevo {mavevo.__version__}, {_core.instruction_set()}, {cores} cores"


def _model() -> str:
    from mavevo.families import hash_rules, model_fingerprints
    from mavevo.storage.compatibility import LEGACY_RULES

    if model_fingerprints() != RELEASED_MODEL:
        raise mavevo.RunError(
            f"this build computes {model_fingerprints()}, not the released {RELEASED_MODEL}; "
            "unless you changed the model, rebuild without extra compiler flags"
        )
    released_rules = LEGACY_RULES | {"command_terms": "f7027f8f4edb"}
    if (rules := hash_rules("flight") | hash_rules("forage")) != released_rules:
        raise mavevo.RunError(
            f"this build's rules hash to {rules}, not the released {released_rules}"
        )
    return f"{RELEASED_MODEL}, the same bits as released"


def _bundled() -> str:
    from mavevo import bundled
    from mavevo.studies.loading import load_study

    studies = [load_study(path) for path in bundled.studies().values()]
    controllers = [mavevo.load_controller(path) for path in bundled.controllers().values()]
    if not (studies and controllers):
        raise mavevo.RunError(f"{bundled.CONFIG} is incomplete; install mavevo again")
    return f"{len(studies)} studies, {len(controllers)} controllers"


def _speed() -> str:
    result = mavevo.evaluate("bundled:reach", episodes=10_000, jobs=1)
    return f"{result['steps'] / result['seconds'] / 1e6:.0f} M steps/s on one core"


def _gazebo() -> str:
    from mavevo.simulation.physics import engine

    return f"{engine('gazebo').__module__} loads"


def _nodes() -> str:
    return ", ".join(
        import_module(f"mavevo_ros.{name}").__name__ for name in ("manager", "evaluator")
    )
