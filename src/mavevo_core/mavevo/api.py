"""What the `mavevo` command does, for Python."""

import sys
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from mavevo.catalogue import task_named
from mavevo.cluster import Cluster
from mavevo.controller import Controller
from mavevo.controller_files import load_controller
from mavevo.documents import Document, Location
from mavevo.errors import InputError
from mavevo.evaluation import override_task, retarget, score
from mavevo.evaluators import Evaluators, Threads
from mavevo.exports.writing import export, histories
from mavevo.machine import thread_count
from mavevo.progress import Listener, Printer
from mavevo.reporting.publishing import conclude, report
from mavevo.scheduler import Scheduler
from mavevo.settings import Place, check
from mavevo.simulation.physics import FAST, SIMULATORS
from mavevo.simulation.venue import Venue
from mavevo.storage.run import MANIFEST, open_run, source_cells
from mavevo.storage.run_folder import claim
from mavevo.studies.loading import load_study
from mavevo.studies.model import Study
from mavevo.studies.overrides import Overrides
from mavevo.vehicles.fit import preset, usual_vehicle
from mavevo.vehicles.profile import load_vehicle

__all__ = [
    "calibrate",
    "conduct",
    "evaluate",
    "evolve",
    "export",
    "histories",
    "load_controller",
    "open_run",
    "replay",
    "report",
    "run",
]

_PHYSICAL_EPISODES = {"flight": 100, "forage": 20}


def run(
    study: Location | Document,
    out: Location,
    *,
    seed: int | None = None,
    jobs: int | None = None,
    overrides: Overrides = (),
    progress: bool = True,
    backend: str = "threads",
) -> Document:
    """Runs, resumes or extends a study in the folder `out`, and returns its summary."""
    resolved = load_study(study, overrides, seed)
    check(backend, {"enum": ["threads", "ray"]}, Place("backend"))
    count = thread_count(jobs)
    for code in resolved.code():
        code.admit()
    with closing(Cluster(resolved, jobs) if backend == "ray" else Threads(count)) as evaluators:
        return conduct(resolved, out, evaluators, Printer(sys.stderr) if progress else Listener())


def evolve(
    task: str,
    out: Location,
    *,
    arch: int | None = None,
    arena: Location | None = None,
    vehicle: Location | None = None,
    env: str | None = None,
    optimizer: str = "auto",
    generations: int | None = None,
    total_steps: int | None = None,
    target_success: float | None = None,
    replicates: int | None = None,
    start_from: Location | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    overrides: Overrides = (),
    progress: bool = True,
    backend: str = "threads",
) -> Document:
    """Runs a study of one stage, which is named after its task."""
    if start_from is not None and (arch is None or replicates is None):
        # A run that has begun has its own copy of the source, which may be gone by now.
        begun = Path(out, MANIFEST).expanduser().exists()
        source, cells = source_cells(Path(out if begun else start_from).expanduser())
        if arch is None and len(cells) > 1:
            raise InputError(f"{start_from}: has several architectures; choose one with --arch")
        if arch is None and task_named(task.lower(), Place("task")).family == "flight":
            arch = cells[0].architecture_number or None
        replicates = source.study.replicates if replicates is None else replicates
    budgets = _given(
        generations=generations, total_steps=total_steps, target_success=target_success
    )
    study = _given(
        architectures=arch,
        optimizer=optimizer,
        replicates=replicates,
        start_from=start_from,
        stages={task: _given(task=task, arena=arena, vehicle=vehicle, env=env) | budgets},
    )
    return run(
        study, out, seed=seed, jobs=jobs, overrides=overrides, progress=progress, backend=backend
    )


def conduct(study: Study, out: Location, evaluators: Evaluators, listener: Listener) -> Document:
    """`run`, on any evaluators."""
    for stage in study.stages.values():
        stage.optimizer.require()
    with claim(Path(out).expanduser(), study) as folder:
        Scheduler(folder, evaluators, listener).run()
        return conclude(folder)


def evaluate(
    controller: Location | Controller,
    *,
    task: str | None = None,
    arena: Location | None = None,
    vehicle: Location | None = None,
    episodes: int | None = None,
    seed: int = 1,
    jobs: int | None = None,
    overrides: Overrides = (),
    sim: str = FAST,
    trusted_modules: Collection[str] = (),
) -> Document:
    """Scores a controller on episodes that no study trains, validates or holds out on.

    A controller whose `env` is MODULE:ID needs MODULE in `trusted_modules`, or already imported.
    """
    source = "controller"
    if not isinstance(controller, Controller):
        source, controller = str(controller), load_controller(controller)
    target = retarget(controller.task, task, _given(arena=arena))
    sim = sim.lower()
    check(sim, {"enum": list(SIMULATORS)}, Place("sim"))
    if target.family == "gym" and (vehicle or sim != FAST):
        raise InputError(f"{target.label()} has no vehicle and no other simulator")
    profile = None if vehicle is None else load_vehicle(vehicle)
    venue = None if sim == FAST else Venue(sim, profile or usual_vehicle(target, sim))
    if venue and venue.vehicle.lag:
        profile = venue.vehicle
    if profile:
        settings = preset(profile, target)
        settings.pop("distance_scale", None)  # the network was evolved with its own
        target = retarget(target, None, settings)
    target = override_task(controller, target, overrides, trusted_modules, source, venue)
    if episodes is None:
        episodes = (
            _PHYSICAL_EPISODES[target.family] if venue else 100 if target.family == "gym" else 1000
        )
    return score(controller.for_task(target), episodes, seed, thread_count(jobs), venue)


def replay(
    bag: Location,
    out: Location | None = None,
    controller: Location | None = None,
    *,
    overwrite: bool = False,
) -> Document:
    """Plots a bag, exports it as CSV and runs its controller, or another, on it again.

    For a bag with no mavevo flight in it, the summary has only `topics` and what is `missing`.
    """
    from mavevo.bags import replay

    substitute = None if controller is None else load_controller(controller)
    return replay.replay(
        Path(bag).expanduser(), Path(out).expanduser() if out else None, substitute, overwrite
    )


def calibrate(
    bag: Location, out: Location | None = None, namespace: str = "", *, overwrite: bool = False
) -> Document:
    """Fits the recorded vehicle's profile to its motion. With `out`, writes that as a new file."""
    from mavevo.bags import calibration

    return calibration.calibrate(
        Path(bag).expanduser(), Path(out).expanduser() if out else None, namespace, overwrite
    )


def _given(**values: object) -> Document:
    return {key: value for key, value in values.items() if value is not None}
