"""What a flight network senses and commands."""

from dataclasses import dataclass

from mavevo.flight.tasks import FlightTask
from mavevo.layered import Layered

ROTATIONS = ("yaw", "pitch", "roll")
GRAY_BITS = 4


@dataclass(frozen=True)
class Architecture:
    axes: int  # how many of ROTATIONS the network commands
    hidden: int  # tanh units; 0 for a perceptron
    discrete: bool  # Gray-coded inputs
    deeper: tuple[int, ...] = ()  # the units of any further hidden layers

    def inputs(self, task: FlightTask) -> list[str]:
        names = ["distance", "bearing", "elevation"][: min(self.axes + 1, 3)]
        if self.discrete:
            names = [f"{name}_{bit}" for name in names for bit in range(GRAY_BITS)]
        if self.axes == len(ROTATIONS):
            names.append("roll")
        return names + (["teammate_near", "goal_claimed"] if task.crew > 1 else [])

    def outputs(self) -> list[str]:
        return [*ROTATIONS[: self.axes], "signal"]

    def network(self, task: FlightTask) -> Layered:
        """A team's inputs come last, so a solo network is a team's with zero weights on them."""
        return Layered(len(self.inputs(task)), self.hidden, self.axes + 1, self.deeper)

    def list_unused_settings(self) -> dict[str, str]:
        """Return the task settings that this architecture ignores, each with the reason."""
        if self.discrete:
            unused = {"distance_scale": "discrete inputs use distance_bin"}
        else:
            unused = {"distance_bin": "continuous inputs use distance_scale"}
        if self.axes != 2:
            reason = "it needs an architecture that pitches and does not roll"
            unused |= dict.fromkeys(["pitch_limit", "climb_limit"], reason)
        if self.axes == 1:
            unused |= dict.fromkeys(
                ["pitch_spread", "max_pitch"], "the architecture does not pitch"
            )
        return unused

    def describe(self) -> str:
        units = " then ".join(map(str, [self.hidden, *self.deeper]))
        hidden = f"{units} hidden units" if self.hidden else "no hidden layer"
        encoding = "discrete" if self.discrete else "continuous"
        return f"{' + '.join(ROTATIONS[: self.axes])}, {hidden}, {encoding} input"


# Table I of the paper.
ARCHITECTURES = dict(
    enumerate(
        (
            Architecture(axes, hidden, discrete)
            for hidden in (0, 10)
            for axes in (1, 2, 3)
            for discrete in (True, False)
        ),
        start=1,
    )
)
