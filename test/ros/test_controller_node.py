"""The controller's goals, task overrides and shutdown, on real nodes."""

import signal

import pytest
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from mavevo.vehicles.site import load_site
from mavevo_ros import topics
from played import AIRCRAFT, ROBOT, Played, aircraft_sensors, homing_aircraft, robot_sensors
from test_autopilots import flying, take_control

pytestmark = pytest.mark.timed

SITE_GOALS = load_site("ardupilot-sitl").goals


def start_aircraft(graph):
    """Start an aircraft that has no goal."""
    aircraft = Played(graph, aircraft_sensors)
    aircraft.muted.add("goal")
    (file := graph.folder / "homing.json").write_text(homing_aircraft())
    return aircraft.start(AIRCRAFT, site="ardupilot-sitl", controller=file)


def get_step_goal(aircraft):
    goal = aircraft.latest("steps", "goal")
    return goal and (goal.x, goal.y, goal.z)


@pytest.mark.jazzy
def test_goal_is_set_by_name_between_flights_and_by_a_click(graph):
    aircraft = start_aircraft(graph)
    client = graph.node.create_client(SetParameters, "controller/set_parameters")
    clicks = topics.publisher(graph.node, topics.PLANAR_GOAL)

    def set_goal(value):
        request = SetParameters.Request(
            parameters=[Parameter("goal", value=value).to_parameter_msg()]
        )
        return graph.result(client.call_async(request)).results[0]

    graph.spin_until(lambda: client.service_is_ready() and aircraft.heard["status"])
    assert "near" in set_goal("absent").reason
    assert "expected the name" in set_goal(True).reason
    assert set_goal("far").successful
    aircraft.engage()
    assert "cannot be set while engaged" in set_goal("near").reason
    assert get_step_goal(aircraft) == SITE_GOALS["far"]

    click = PoseStamped()
    topics.fill(click.pose.position, (150.0, 20.0, 0.0))
    graph.spin_until(clicks.get_subscription_count)
    clicks.publish(click)
    graph.spin_until(lambda: get_step_goal(aircraft) == (150, 20, 70), 10)

    aircraft.call("stop")
    assert set_goal("near").successful
    aircraft.engage()
    assert get_step_goal(aircraft) == SITE_GOALS["near"]
    aircraft.call("stop")
    assert aircraft.event("confirmed")


def test_task_overrides_that_hide_a_misfit_end_the_node(graph):
    overrides = "cone_width=10 contact=stop"
    node = graph.start("controller", **ROBOT, controller="bundled:forage", task_set=overrides)
    assert node.wait(30) == 2
    assert "task_set: cannot change the fact" in node.log()


def interrupt_robot(graph, brakes):
    """Send SIGINT to the nodes of a driving robot, and return the controller's output."""
    robot = Played(graph, robot_sensors).start(ROBOT, site="room")
    robot.engage()
    graph.spin_until(lambda: robot.messages["odom"].twist.twist.linear.x > 0.1)
    robot.brakes = brakes
    for process in robot.controller, robot.watchdog:
        process.send_signal(signal.SIGINT)
    graph.spin_until(lambda: robot.controller.poll() is not None)
    assert robot.controller.returncode == 0
    return robot.controller.log()


@pytest.mark.parametrize("brakes", [True, False])
def test_ctrl_c_alarms_only_if_a_real_vehicle_keeps_moving(graph, brakes):
    log = interrupt_robot(graph, brakes)
    assert ("take control" in log, ": confirmed" in log) == (not brakes, brakes)


def test_ctrl_c_does_not_wait_for_a_simulated_vehicle(sim_graph):
    assert "take control" not in interrupt_robot(sim_graph, brakes=False)


def test_ctrl_c_waits_for_an_autopilots_confirmation(graph):
    with flying(graph, "arducopter") as aircraft:
        take_control(aircraft)
        for process in aircraft.mavlink, aircraft.watchdog, aircraft.controller:
            process.send_signal(signal.SIGINT)
        graph.spin_until(lambda: aircraft.controller.poll() is not None)
        assert aircraft.autopilot.is_in("safe")
        assert ": confirmed" in aircraft.controller.log()
        assert "take control" not in aircraft.controller.log()
