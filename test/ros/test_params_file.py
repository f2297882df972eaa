"""How a launch reads `params_file` and resolves its namespace. These need no `launch` package."""

import pytest

import mavevo
from mavevo_ros.params_file import ParamsFile
from mavevo_ros.topics import resolve_namespace

ARGUMENT_NAMES = ("params_file", "controller", "record", "rate")
EXECUTABLES = {
    "/sim/simulator": "simulator",
    "/sim/Robot_1/controller": "controller",
    "/sim/Robot_2/controller": "controller",
}


@pytest.fixture
def load_file(tmp_path):
    def load(text):
        (tmp_path / "own.yaml").write_text(text)
        file = ParamsFile(str(tmp_path / "own.yaml"), ARGUMENT_NAMES)
        file.check_selectors(EXECUTABLES)
        return file

    return load


def format_section(selector, values):
    return f"{selector}: {{ros__parameters: {{{values}}}}}\n"


def test_launch_arguments_are_read_as_command_line_text(load_file):
    file = load_file(
        format_section("/**", "record: true, rate: 2.5")
        + format_section("/**/controller", "controller: Runs/Best.json, record: true")
    )
    assert file.arguments == {"record": "true", "rate": "2.5", "controller": "Runs/Best.json"}


def test_node_parameter_reaches_only_selected_nodes_that_declare_it(load_file):
    file = load_file(
        format_section("/**", "patience: 5") + format_section("/sim/Robot_2/*", "autostart: false")
    )
    assert file.arguments == {}
    parameters = [file.get_node_parameters(kind, name) for name, kind in EXECUTABLES.items()]
    assert parameters == [{"patience": 5}, {}, {"autostart": False}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no effect; parameters go in a section"),
        ("rate: 2", "rate: has no effect; parameters go in a section"),
        ("/**: {ros_parameters: {rate: 2}}", "ros_parameters/rate: has no effect"),
        (format_section("/**", "recrod: true"), "did you mean 'record'"),
        (format_section("/**", "owner_pid: 1"), "owner_pid: unknown"),
        (format_section("/**", "params_file: other.yaml"), "params_file: unknown"),
        (format_section("/**", "rate: [1, 2]"), "rate: expected a string"),
        (format_section("/**", "autostart: 3"), "autostart: expected true or false"),
        (format_section("/**", "threads: 2"), "selects no evaluator"),
        (format_section("controller", "rate: 2"), "selects no node of this launch"),
        (format_section("/sim/Robot_1/*", "controller: a.json"), "applies to every controller"),
        (
            format_section("/**", "rate: 2") + format_section("/sim/simulator", "rate: 3"),
            "is '3' here and '2' in another section",
        ),
    ],
)
def test_key_that_would_not_apply_as_written_is_refused(load_file, text, message):
    with pytest.raises(mavevo.InputError, match=r"own\.yaml") as raised:
        load_file(text)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("pushed", "argument", "expected"),
    [
        ("", "", "/"),
        ("", "a/", "/a"),
        ("/", "a", "/a"),
        ("/lab", "", "/lab"),
        ("/lab", "a", "/lab/a"),
        ("/lab", "/a", "/a"),
        ("/lab/a", "a", "/lab/a"),
        ("/lab", "b", "/lab/b"),
    ],
)
def test_namespace_is_resolved_below_the_pushed_one(pushed, argument, expected):
    assert resolve_namespace(pushed, argument) == expected
