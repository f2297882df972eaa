import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mavevo import InputError, bundled
from mavevo.documents import as_yaml
from mavevo.reporting.flight_paper import follows_paper, paper_row
from mavevo.studies.loading import load_study
from support import small_study

CLEAN = """\
title: Été
replicates: 3
architectures: [2, 4]
optimizer: {name: paper, mutation_size: 0.001}
stages:
  first: {task: reach, generations: 1000, goal_radius: 20.0}
  second: {task: follow, goal_speed: 0.25}
treatments:
  both: [first, second]
"""


@pytest.fixture
def load(tmp_path):
    def load(content, overrides=()):
        path = tmp_path / "mine.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_study(path, overrides)

    return load


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("0.001", "1e-3").replace("1000", "1e3"),
        CLEAN.replace("replicates: 3", "replicates: 3.0")
        .replace("20.0", "20")
        .replace("[2,", "[2.0,"),
        CLEAN.replace("0.25", "1/4"),
        CLEAN.replace("1000", "01000"),
        CLEAN.upper().replace("ÉTÉ", "Été"),
        "---\n# a comment\n" + CLEAN.rstrip(),
    ],
)
def test_a_file_as_people_save_it_is_the_same_study(load, saved):
    assert load(saved).document() == load(CLEAN).document()


BOMB = "a0: &a0 {x: 1, y: 2}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40)
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            CLEAN.replace("replicates", "replicats"),
            "replicats: unknown key; did you mean 'replicates'",
        ),
        (CLEAN.replace("goal_speed", "goalspeed"), "stages.second.goalspeed: .* 'goal_speed'"),
        (
            CLEAN.replace("mutation_size", "mutationsize"),
            "optimizer.mutationsize: .* 'mutation_size'",
        ),
        (CLEAN.replace("stages", "stage"), "stage: unknown key; did you mean 'stages'"),
        (CLEAN.replace("task: follow", "taks: follow"), "stages.second.taks: .* 'task'"),
        (CLEAN.replace("task: follow", "task: folow"), "stages.second.task: .* 'follow'"),
        (CLEAN.replace("task: follow", "task: reach"), "stages.second.goal_speed: unknown key"),
        (CLEAN.replace("first, second", "first, secnd"), "treatments.both: .* 'second'"),
        (CLEAN.replace("first, second", "first"), "stages.second: no treatment runs"),
        (CLEAN.replace("replicates: 3", "replicates: 2.5"), "replicates: expected a whole number"),
        (CLEAN.replace("replicates: 3", "replicates: true"), "replicates: expected a whole number"),
        (CLEAN.replace("replicates: 3", "replicates: 0"), "replicates: 0 is less than"),
        (CLEAN.replace("[2, 4]", "[2, 13]"), "architectures: 13 is not from 1 to 12"),
        (CLEAN.replace("0.25", ".nan"), "goal_speed: nan is not a finite number"),
        (CLEAN.replace("0.25", "1/0"), "goal_speed: expected a number"),
        (CLEAN.replace("0.25", "-1"), "goal_speed: -1 is less than"),
        (CLEAN.replace("0.25", "200"), "goal_speed: makes one step"),
        (CLEAN.replace("goal_radius: 20.0", "volume: [100, 100, 100]"), "goal_spread: .* outside"),
        (CLEAN.replace("goal_radius: 20.0", "inherit: best"), "inherit: no stage comes before"),
        (
            CLEAN.replace("mutation_size: 0.001", "elites: 6"),
            "elites: 6 is more than the 5 parents",
        ),
        (CLEAN.replace("first", "../up"), "stages: '../up' is not a name"),
        (CLEAN + "replicates: 4\n", 'line 10: found duplicate key "replicates"'),
        (CLEAN + "Replicates: 4\n", "replicates: given twice"),
        (CLEAN + "version: 2\nnovelty: 1\n", "version: 2 needs a newer mavevo"),
        (CLEAN + "comparisons: [[both, neither]]\n", "comparisons.0: 'neither' is not known"),
        (CLEAN.replace("task: reach", "task: forage"), "follow and forage cannot be in one study"),
        (CLEAN.replace("Été", '"\\ud800"'), "surrogates"),
        (CLEAN[:100], "line 5"),
        (CLEAN.encode("cp1252"), "invalid"),
        ("", "expected a mapping of keys to values, found nothing"),
        ("seed: !!python/object/apply:os.getpid []", "could not determine a constructor"),
        ("a: " + "[" * 30_000, "nested more than 16"),
        ("a: &a [*a]", "more than 10,000 values"),
        (BOMB, "more than 10,000 values"),
        ("#" * 70_000, "larger than the limit of 64 KiB"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_fault_is_named_with_its_file_and_key(load, content, message):
    with pytest.raises(InputError, match=f"mine.yaml: .*{message}"):
        load(content)


def test_overrides_reach_any_setting(load):
    overrides = [
        "Replicates=5",
        "stages.*.generations=7",
        "stages.second.optimizer.elites=1",
        "title=A: b",
    ]
    study = load(CLEAN, overrides)
    assert (study.replicates, study.title) == (5, "A: b")
    assert [cell.generations for cell in study.cells.values()] == [7] * 4
    assert [(s.optimizer.elites, s.optimizer.mutation_size) for s in study.stages.values()] == [
        (5, 0.001),
        (1, 0.001),
    ]
    assert (
        load_study("bundled:paper", {"optimizer.parents": 6}).stages["reach"].optimizer.parents == 6
    )


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("replicates", "expected key=value"),
        ("replicats=3", "did you mean 'replicates'"),
        ("generations=3", r"stages\.\*\.generations"),
        ("stages.frist.generations=3", "did you mean 'first'"),
        ("replicates.x=3", "holds a value"),
    ],
)
def test_a_bad_override_is_refused(load, override, message):
    with pytest.raises(InputError, match=message):
        load(CLEAN, [override])


def test_a_later_budget_must_exceed_an_earlier_one(load):
    with pytest.raises(InputError, match=r"second\.total_steps: counts earlier stages too"):
        load(CLEAN, ["stages.*.total_steps=1e6"])


@pytest.mark.parametrize("name", bundled.studies().values(), ids=lambda path: path.stem)
def test_a_resolved_study_resolves_to_itself(load, name):
    document = load_study(name).document()
    assert load(as_yaml(document)).document() == document


def test_the_bundled_paper_study_covers_every_table_at_the_papers_budget():
    cells = load_study("bundled:paper").cells.values()
    assert all(follows_paper(cell) for cell in cells)
    assert (
        len({(row.table, c.architecture_number) for c in cells if (row := paper_row(c))}) == 7 * 12
    )
    budgets = {cell.name: cell.generations for cell in cells}
    names = "reach.arch7", "follow-half.arch4", "rendezvous.arch12", "reach+then-rendezvous.arch12"
    assert [budgets[name] for name in names] == [5000, 10_000, 40_000, 10_000]


def paths(node, prefix=""):
    for key, value in node.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from paths(value, f"{prefix}{key}.")


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=5,
)
WHOLE = load_study(small_study()).document()


@given(st.sampled_from(list(paths(WHOLE))), ANYTHING)
def test_any_value_anywhere_is_refused_or_survives_saving(path, value):
    with suppress(InputError):
        document = load_study(WHOLE, {path: value}).document()
        assert json.loads(json.dumps(document, allow_nan=False)) == document


@given(st.integers(0, len(CLEAN)), st.binary(max_size=4))
def test_a_corrupted_file_is_refused_or_is_a_study(tmp_path_factory, position, noise):
    path = tmp_path_factory.getbasetemp() / "corrupted.yaml"
    path.write_bytes(CLEAN.encode()[:position] + noise + CLEAN.encode()[position + 1 :])
    with suppress(InputError):
        assert load_study(path).cells
