"""What every task has in common."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from mavevo.documents import Document
from mavevo.settings import Place, Settings, redefault, setting

SCREENING_EPISODES = 100


@dataclass(frozen=True)
class Assessment(Settings):
    """How champions are picked and scored."""

    candidates: int = setting(5, "A replicate's best genomes that compete", minimum=1, maximum=100)
    validation_episodes: int = setting(
        100, "Episodes that champions are picked on", minimum=1, maximum=10_000
    )
    heldout_episodes: int = setting(
        1000, "Other episodes, that each champion is scored on", minimum=1000, maximum=100_000
    )
    screen: float = setting(
        0.0, "Validation ends after 100 episodes below this success", minimum=0, maximum=1
    )


@dataclass(frozen=True)
class SearchAssessment(Assessment):
    """For an optimiser that comes near 100%, which a hundred episodes cannot tell from 98%."""

    validation_episodes: int = redefault(Assessment, "validation_episodes", 1000)
    screen: float = redefault(Assessment, "screen", 0.9)


@dataclass(frozen=True)
class SlowAssessment(Assessment):
    """For a stage in another simulator."""

    candidates: int = redefault(Assessment, "candidates", 2)
    validation_episodes: int = redefault(Assessment, "validation_episodes", 20)
    heldout_episodes: int = redefault(Assessment, "heldout_episodes", 100, minimum=1)


@dataclass(frozen=True)
class Task(Settings):
    name: ClassVar[str]
    family: ClassVar[str]  # tasks of one family can be stages of one study
    terms: ClassVar[tuple[str, ...]]  # what is measured in each episode, for a fitness to weigh
    command_terms: ClassVar[tuple[str, ...]] = ()  # those of `terms` that measure smoothness
    fixed: ClassVar[frozenset[str]] = frozenset()  # settings that no lesson may change
    solved: ClassVar[float] = 0.997  # the validation success at which a `Search` is content
    assessment: ClassVar[type[Assessment]] = Assessment
    search_assessment: ClassVar[type[Assessment]] = SearchAssessment

    episodes: int = setting(4, "Episodes per genome and generation", minimum=1, maximum=1000)

    def label(self) -> str:
        return self.name

    def list_modules(self) -> list[str]:
        """Return the modules that its settings name, which running it imports."""
        return []

    def completed(self, place: Place) -> Self:
        """With whatever a study must store that its file need not give."""
        return self

    def problem(self) -> Self:
        """The task as a champion meets it, without the settings that only shape training."""
        return replace(self, episodes=1)

    def paper_generations(self) -> tuple[int, int, int]:
        """The paper's budget, for vehicles with one, two and three axes."""
        raise NotImplementedError

    def search_generations(self) -> tuple[int, int, int]:
        """The most that a `Search` runs by default, if it does not solve the task first."""
        return self.paper_generations()

    def shaping(self) -> tuple[Document, Document]:
        """The `fitness` and `practice` that a `Search` has by default."""
        return {}, {}

    def first_milestone_power(self) -> int:
        """Assessments begin at this power of ten of live steps."""
        return 6
