"""A parameter that is given to a node takes effect, or the node refuses to start."""

import pytest
import rclpy

import mavevo
from mavevo_ros.parameter_checks import check_parameter_sources
from played import ROBOT

pytestmark = pytest.mark.jazzy

SHADOW = "{ros__parameters: {shadow: true}}"
OTHER = "{ros__parameters: {use_sim_time: false}}"


@pytest.fixture
def apply_arguments(shared_graph):
    """Check the arguments for a real node /robot/controller, and return its `shadow`."""

    def apply(*arguments):
        node = rclpy.create_node(
            "controller", namespace="robot", cli_args=list(arguments), context=shared_graph.context
        )
        try:
            check_parameter_sources(node, ["controller", *arguments])
            return node.declare_parameter("shadow", False).value
        finally:
            node.destroy_node()

    return apply


@pytest.fixture
def apply_file(apply_arguments, tmp_path):
    def apply(text):
        (tmp_path / "own.yaml").write_text(text)
        return apply_arguments("--ros-args", "--params-file", str(tmp_path / "own.yaml"))

    return apply


@pytest.mark.parametrize(
    "text",
    [
        f"/robot/controller: {SHADOW}",
        f"robot/controller: {SHADOW}",
        f"robot:\n  controller: {SHADOW}",
        f"/**: {SHADOW}",
        f"/**/controller: {SHADOW}",
        f"/*/controller: {SHADOW}",
        f"/**:\n  controller: {SHADOW}",
        f"/robot/controller: {SHADOW}\n/other/controller: {OTHER}\n/controller: {OTHER}",
        f"/**: {SHADOW}\ncontroller_server: {OTHER}",
    ],
)
def test_section_that_selects_the_node_applies(apply_file, text):
    assert apply_file(text) is True


def test_file_for_another_mavevo_node_is_accepted(apply_file):
    assert apply_file(f"/robot/watchdog: {SHADOW}") is False


@pytest.mark.parametrize(
    ("text", "selector"),
    [
        (f"controller: {SHADOW}", "controller"),
        (f"/controller: {SHADOW}", "/controller"),
        (f"/robot_1/controller: {SHADOW}", "/robot_1/controller"),
        (f"/robot/pilot: {SHADOW}", "/robot/pilot"),
        (f"/*: {SHADOW}", "/*"),
        (f"/**: {OTHER}\n/robot/controler: {SHADOW}", "/robot/controler"),
        (f"watchdog: {OTHER}\ncontroller: {SHADOW}", "controller"),
        (f"/robot/controller: {OTHER}\ncontroller: {SHADOW}", "controller"),
    ],
)
def test_section_that_would_be_ignored_is_refused(apply_file, text, selector):
    with pytest.raises(mavevo.InputError) as raised:
        apply_file(text)
    assert f"own.yaml: {selector!r} does not select the node /robot/controller" in str(raised.value)


@pytest.mark.parametrize(
    "line",
    [
        "-p shadow:=true",
        "shadow:=true",
        "--ros-args -- --shadow",
        "--ros-args -p controller:shadow:=true",
    ],
)
def test_argument_that_would_be_ignored_is_refused(apply_arguments, line):
    with pytest.raises(mavevo.InputError, match=r"has no effect|does not select"):
        apply_arguments(*line.split())


def test_value_with_colons_is_not_taken_for_a_node_name(apply_arguments):
    assert apply_arguments("--ros-args", "-p", "shadow:=true", "-p", "controller:=bundled:forage")


def test_namespaced_controller_exits_on_a_file_keyed_by_its_bare_name(graph, tmp_path):
    (tmp_path / "own.yaml").write_text(f"controller: {SHADOW}")
    append_file = ["sh", "-c", f'exec "$@" --params-file {tmp_path}/own.yaml', "--"]
    node = graph.start("controller", append_file, **ROBOT, site="room")
    assert node.wait(30) == 2
    assert f"use the key {graph.namespace}/controller or /**/controller" in node.log()
