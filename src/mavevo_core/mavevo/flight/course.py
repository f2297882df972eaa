"""Flight, as the generational loop sees it."""

from typing import cast, override

import numpy as np

from mavevo.arrays import Floats, Genomes, Keys
from mavevo.documents import Document
from mavevo.flight.controller import FlightController
from mavevo.flight.elsewhere import Elsewhere
from mavevo.flight.simulator import Measures, Simulator, TakeOffOrder
from mavevo.flight.tasks import FlightTask
from mavevo.generational.course import Course, Measured, Scaling
from mavevo.studies.curriculum import Callback, Ladder
from mavevo.studies.model import Cell, Stage, Workload
from mavevo.task import Task

_STEPS_PER_FLIGHT = 700  # typical of an evolving population
_FLIGHT_COST_IN_WEIGHTS = 80  # sensing and motion take about as long as a network of this size
_ELSEWHERE_COST = 100_000
_FLIGHTS_PER_BATCH = 10_000  # plenty to fill the lanes, and quick to finish


def _uses_command_terms(stage: Stage) -> bool:
    """Return whether the fitness of any generation of `stage` can read a command term."""
    fitness, curriculum = stage.lesson.fitness, stage.curriculum
    if fitness.function or isinstance(curriculum, Callback):
        return True
    start_weights = curriculum.start.get("fitness", {}) if isinstance(curriculum, Ladder) else {}
    return not {*dict(fitness.terms), *start_weights}.isdisjoint(FlightTask.command_terms)


class FlightCourse(Course):
    def __init__(self, cell: Cell, threads: int = 1) -> None:
        super().__init__(cell, threads)
        self._task = cast(FlightTask, cell.stage.task)
        self._architecture = cell.architecture
        self.network = self._architecture.network(self._task)
        self._simulators: dict[int, tuple[Task, Simulator]] = {}
        self._orders: dict[tuple[int, ...], TakeOffOrder] = {}

    @override
    def measure(
        self, task: Task, genomes: Genomes, keys: Keys, episodes: int, shared: bool
    ) -> Measured:
        flights = self._simulator(task).flights(
            genomes, keys, episodes, shared, self._order(genomes)
        )
        return Measures(*np.concatenate(list(flights), axis=1))._asdict()

    @override
    def totals(
        self, task: Task, genomes: Genomes, keys: Keys, episodes: int, shared: bool
    ) -> Measured:
        simulator = self._simulator(task)
        return simulator.fly(genomes, keys, episodes, shared, self._order(genomes))._asdict()

    @override
    def own_fitness(self, task: Task, totals: Measured, episodes: int) -> Floats:
        return self._simulator(task).fitness(Measures(**totals), episodes)

    @override
    def controller(self, genome: Genomes, provenance: Document) -> FlightController:
        provenance = {**provenance, "architecture": self.cell.architecture_number}
        return FlightController(self._task, self._architecture, genome, provenance)

    @override
    def workload(self) -> Workload:
        stage = self.cell.stage
        flights = stage.optimizer.population * stage.lesson.task.episodes * self._task.crew
        step_cost = self.network.size + _FLIGHT_COST_IN_WEIGHTS
        step_cost *= _ELSEWHERE_COST if stage.venue else 1
        batch = 1 if stage.venue else max(1, _FLIGHTS_PER_BATCH // flights)
        return Workload(flights * _STEPS_PER_FLIGHT, step_cost, batch)

    @override
    def scaling(self) -> Scaling:
        """Steering needs fine angles, and the signal needs distances as small as the goal. So the
        signal's unit, or each third hidden one, is scaled for distance and the rest for angles."""
        task, network, scales = self._task, self.network, np.ones(self.network.size)
        names, layers = self._architecture.inputs(task), network.layers(scales)
        units = np.arange(len(layers[0]))
        ranging = units % 3 == 2 if network.hidden else units == units[-1]
        by_name = {
            "distance": np.where(ranging, task.distance_scale / (2 * task.goal_radius), 2.0),
            "bearing": np.where(ranging, 1.0 if network.hidden else 0.3, 6.0),
        }
        by_name["elevation"] = by_name["bearing"]
        for index, name in enumerate(names):
            layers[0][:, index] = by_name.get(name, 2.0)
        if "roll" in names:
            layers[-1][2] *= 0.25  # a random roll hides what yaw and pitch achieve
        return Scaling(network, scales, np.array([0.5 * name[-1].isdigit() for name in names]))

    def _simulator(self, task: Task) -> Simulator:
        # By identity, as a task takes long to hash. It is kept so that its id stays its own.
        if id(task) not in self._simulators:
            parts, venue = (cast(FlightTask, task), self._architecture), self.cell.stage.venue
            made = (
                Elsewhere(*parts, self.threads, venue)
                if venue
                else Simulator(*parts, self.threads, None, _uses_command_terms(self.cell.stage))
            )
            self._simulators[id(task)] = task, made
        return self._simulators[id(task)][1]

    def _order(self, genomes: Genomes) -> TakeOffOrder:
        if (shape := genomes.shape[:2]) not in self._orders:
            self._orders[shape] = TakeOffOrder(*shape)
        return self._orders[shape]
