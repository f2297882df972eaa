"""Runs controllers, as they would be deployed, through whole episodes of another simulator."""

import queue
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import cast

from mavevo.control.frames import Motion
from mavevo.control.setup import Setup, simulated_site
from mavevo.controller import Controller
from mavevo.flight.controller import FlightController
from mavevo.forage.task import Forage
from mavevo.simulation.ground import Ground, PhysicalGround
from mavevo.simulation.physics import Physics, Scene, crew_size, engine
from mavevo.simulation.remote import Remote, keep_alive
from mavevo.simulation.sky import PhysicalSky, Sky
from mavevo.simulation.venue import Trial, Venue
from mavevo.simulation.world import Opener, Result, World
from mavevo.vehicles.profile import Aircraft, Robot, Vehicle


def make_world(
    vehicle: Vehicle, controller: Controller, opener: Opener | None, endless: bool = False
) -> World:
    """With no `opener`, the fast simulator."""
    if isinstance(controller, FlightController):
        aircraft = cast(Aircraft, vehicle)
        return PhysicalSky(aircraft, controller, opener) if opener else Sky(aircraft, controller)
    robot, task = cast(Robot, vehicle), cast(Forage, controller.task)
    return PhysicalGround(robot, task, opener, endless) if opener else Ground(robot, task, endless)


def play(world: World, vehicle: Vehicle, trial: Trial, on_step: Callable[[], None]) -> Result:
    """The guard acts if the task is guarded, and for any robot but an ideal one."""
    task = trial.controller.task
    guarded = task.document().get("guarded", vehicle.lag > 0)
    setup = Setup(vehicle, simulated_site(vehicle, task), simulated=True, overrides=guarded)
    pilots = [setup.pilot(trial.controller) for _ in range(crew_size(task))]
    world.begin(trial.key, trial.episode)
    while active := [member for member in range(len(pilots)) if world.is_active(member)]:
        decisions = {member: pilots[member].step(world.readings(member)) for member in active}
        motions: list[Motion | None] = [None] * len(pilots)
        for member, decision in decisions.items():
            if decision.signalled_at is None:
                motions[member] = decision.command
            else:
                world.leave(member, signalled=True)
        world.step(motions)
        on_step()
    return world.result()


class _Runner:
    """Each episode has a world of its own, so no result depends on what ran before it."""

    def __init__(self, venue: Venue) -> None:
        self._engine, self._vehicle = engine(venue.simulator), venue.vehicle

    def run(self, trial: Trial) -> Result:
        with ExitStack() as stack:

            def opener(scene: Scene) -> Physics:
                return stack.enter_context(closing(self._engine(scene)))

            world = make_world(self._vehicle, trial.controller, opener)
            return play(world, self._vehicle, trial, keep_alive)


def run_trials(venue: Venue, trials: Sequence[Trial], jobs: int) -> list[Result]:
    idle: queue.SimpleQueue[Remote] = queue.SimpleQueue()
    started: list[Remote] = []
    lock, ended = threading.Lock(), False

    def run(trial: Trial) -> Result:
        try:
            remote = idle.get_nowait()
        except queue.Empty:
            with lock:
                if ended:
                    raise CancelledError from None
                started.append(remote := Remote(venue.simulator, _Runner, venue))
        result: Result = remote.call("run", trial)
        if isinstance(venue.vehicle, Robot):  # a process can start Gazebo's renderer only once
            remote.close()
            started.remove(remote)
        else:
            idle.put(remote)
        return result

    pool = ThreadPoolExecutor(jobs)
    try:
        return list(pool.map(run, trials))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        with lock:
            ended = True
        for remote in list(started):
            remote.close()
