"""Runs a study on an evolution manager and its evaluators, and exits when the study ends."""

import shlex
import uuid
from contextlib import suppress

from launch import LaunchDescription

from mavevo import bundled
from mavevo.errors import RunError
from mavevo.machine import MAX_JOBS, thread_count
from mavevo.studies.loading import load_study
from mavevo_ros.launching import Argument, Launch, common_arguments, describe, ends_launch

_ARGUMENTS = {
    "study": Argument("bundled:incremental", "A study file, or bundled:NAME"),
    "out": Argument("", "The run folder; by default runs/STUDY, or runs/STUDY-SEED"),
    "evaluators": Argument(str(thread_count(None)), "Evaluator nodes on this machine"),
    "seed": Argument("", "Replaces the study's seed"),
    "set": Argument("", "Changes to the study: 'key=value key=value'"),
    "namespace": Argument("", "Of the nodes; by default one that no other launch has"),
    "evaluator_timeout": Argument("60", "Seconds without a result before the study fails"),
    **common_arguments(record=False),
}


def generate_launch_description() -> LaunchDescription:
    return describe(_ARGUMENTS, _build)


def _build(launch: Launch) -> None:
    study = bundled.locate(launch["study"], bundled.studies()).absolute()
    name, seed, trusted = study.stem, launch["seed"], {"code_folder": str(study.parent)}
    if launch.namespace == "/" and not launch["namespace"]:
        launch.namespace = f"/mavevo_{uuid.uuid4().hex[:12]}"
    goal = {
        "study": launch["study"],
        "out": launch["out"] or f"runs/{name}{seed and '-'}{seed}",
        "set": launch.assignments("set", "seed"),
        "evaluator_timeout": launch.number("evaluator_timeout", minimum=1),
    }
    with suppress(ValueError, RunError):  # the manager reports a bad study
        modules = load_study(study, shlex.split(launch["set"])).list_env_modules()
        trusted["trusted_modules"] = " ".join(modules)
    launch.start("manager", goal, on_exit=ends_launch("the study did not finish"))
    for index in range(launch.whole("evaluators", minimum=0, maximum=MAX_JOBS)):
        launch.start(
            "evaluator", trusted, name=f"evaluator_{index}", respawn=True, respawn_delay=1.0
        )
    launch.record(name, {})
