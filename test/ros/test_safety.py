"""Each safety rule, on real nodes and topics, with the test as the vehicle."""

import math
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from geometry_msgs.msg import Twist, TwistStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from mavevo_msgs.msg import Command, Teammate
from nav_msgs.msg import Odometry
from std_msgs.msg import String

from mavevo.control.pilot import Override
from mavevo.vehicles.preflight import examine
from mavevo.vehicles.site import load_site
from mavevo_ros import topics
from played import (
    AIRCRAFT,
    ROBOT,
    Played,
    aircraft_sensors,
    homing_aircraft,
    robot_sensors,
    straight_forager,
)
from support import save

pytestmark = pytest.mark.timed


def start_robot(graph, profile=ROBOT, stamped=True, **parameters):
    (graph.folder / "straight.json").write_text(straight_forager())
    parameters = {"site": "room", "controller": graph.folder / "straight.json"} | parameters
    given = {name: value for name, value in parameters.items() if value != ""}
    return Played(graph, robot_sensors, stamped=stamped).start(profile, **given)


def at_rest_again(played):
    played.restore()
    played.call("stop")
    played.graph.spin_for(0.1)
    return played


def position(played):
    return played.messages["odom"].pose.pose.position


def change_state(played, transition):
    client = played.graph.node.create_client(ChangeState, "controller/change_state")
    played.graph.spin_until(client.service_is_ready)
    request = ChangeState.Request(transition=Transition(id=transition))
    return played.graph.result(client.call_async(request)).success


ROBOT_FAULTS = {
    "odom stops": ("stale", lambda p: p.muted.add("odom")),
    "scan stops": ("stale", lambda p: p.muted.add("scan")),
    "cubes stop": ("stale", lambda p: p.muted.add("cubes")),
    "all stop": ("stale", lambda p: p.muted.update(p.messages)),
    "scan freezes": ("stale", lambda p: p.frozen.add("scan")),
    "data is old": ("stale", lambda p: setattr(p, "clock", lambda: time.time_ns() - 2 * 10**9)),
    "odom is NaN": ("invalid", lambda p: setattr(position(p), "x", math.nan)),
    "odom is infinite": ("invalid", lambda p: setattr(position(p), "y", math.inf)),
    "scan is NaN": ("invalid", lambda p: setattr(p.messages["scan"], "ranges", [math.nan] * 360)),
    "position jumps": ("jump", lambda p: setattr(position(p), "x", 1.0)),
    "stop is requested": ("stop", lambda p: p.call("stop")),
}


class TestRobot:
    @pytest.fixture(scope="class")
    @classmethod
    def nodes(cls, shared_graph):
        return start_robot(shared_graph)

    @pytest.fixture
    def robot(self, nodes):
        return at_rest_again(nodes)

    def test_it_starts_disengaged(self, graph):
        robot = start_robot(graph)
        robot.wait_until_ready()
        graph.spin_for(0.5)
        assert robot.heard["cmd_vel"]
        assert not robot.was_driven()

    @pytest.mark.parametrize("fault", ROBOT_FAULTS)
    @pytest.mark.deadline
    def test_a_fault_stops_it_for_good(self, robot, fault):
        rule, cause = ROBOT_FAULTS[fault]
        robot.engage()
        robot.reacts(lambda: cause(robot))
        assert robot.event("handed_over").rule == rule
        robot.restore()
        assert robot.stays_at_rest()
        assert robot.event("confirmed")

    def test_a_stop_is_confirmed_only_by_the_odometry(self, robot):
        robot.engage()
        robot.brakes = False
        robot.call("stop")
        assert robot.event("unconfirmed").detail == "take control of the vehicle"
        assert robot.latest("diagnostics", "status")[0].level == b"\x02"
        assert "not confirmed yet" in robot.call("engage").message
        robot.brakes = True
        assert robot.event("confirmed")

    def test_it_does_not_engage_without_fresh_data(self, robot):
        robot.muted.add("scan")
        assert "stale: scan has been silent" in robot.refusal("scan")

    def test_it_does_not_engage_outside_the_fence(self, robot):
        position(robot).x = 2.5
        assert robot.refusal("outside") == "fence: the robot is outside the fence"

    @pytest.mark.parametrize(("topic", "kind"), [("cmd_vel", TwistStamped), ("command", Command)])
    @pytest.mark.deadline
    def test_a_second_publisher_stops_it_and_keeps_it_off(self, robot, topic, kind):
        node, rivals = robot.graph.node, []
        robot.engage()
        robot.reacts(lambda: rivals.append(node.create_publisher(kind, topic, 1)))
        assert f"{topic} has a second publisher" in robot.refusal("second publisher")
        node.destroy_publisher(*rivals)

    def test_it_does_not_engage_with_two_sources_of_odometry(self, robot):
        rival = robot.graph.node.create_publisher(Odometry, "odom", 1)
        assert "odom has a second publisher" in robot.refusal("second publisher")
        robot.graph.node.destroy_publisher(rival)

    @pytest.mark.deadline
    def test_it_stops_short_of_an_obstacle(self, robot):
        robot.engage()
        robot.reacts(lambda: robot.messages["scan"].ranges.__setitem__(10, 0.16))
        robot.graph.spin_until(lambda: robot.latest("steps", "overrides") == Override.OBSTACLE)
        assert robot.latest("steps", "requested").linear.x > 0.2

    @pytest.mark.deadline
    def test_it_turns_away_before_the_fence(self, robot):
        position(robot).x = 1.65
        robot.engage()
        robot.reacts(
            lambda: setattr(position(robot), "x", 1.87),
            lambda: robot.twist.linear.x == 0 and abs(robot.twist.angular.z) > 1,
        )

    @pytest.mark.deadline
    def test_a_frozen_controller_moves_nothing_when_it_thaws(self, robot):
        robot.engage()
        robot.reacts(lambda: robot.controller.send_signal(signal.SIGSTOP))
        robot.controller.send_signal(signal.SIGCONT)
        assert robot.stays_at_rest()
        assert robot.event("confirmed")

    def test_it_takes_no_genome_unless_updates_are_on(self, robot):
        output, before = (
            topics.publisher(robot.graph.node, topics.GENOME),
            robot.heard["status"][-1],
        )
        robot.graph.spin_until(output.get_subscription_count)
        output.publish(String(data=straight_forager(0.5)))
        robot.graph.spin_until(lambda: robot.heard["genome_results"])
        assert "updates are off" in robot.latest("genome_results", "reason")
        robot.engage()
        assert robot.latest("steps", "genome") == before.genome

    @pytest.mark.jazzy
    @pytest.mark.deadline
    def test_it_runs_only_while_its_lifecycle_is_active(self, robot):
        robot.engage()
        robot.reacts(lambda: change_state(robot, Transition.TRANSITION_DEACTIVATE))
        assert robot.refusal("not active") == "lifecycle: the node is not active"
        for step in "CLEANUP", "CONFIGURE", "ACTIVATE":
            assert change_state(robot, getattr(Transition, f"TRANSITION_{step}"))
        assert robot.stays_at_rest()
        robot.engage()
        assert robot.is_driven()


AIRCRAFT_FAULTS = {
    "odom stops": ("stale", lambda p: p.muted.add("odom")),
    "team stops": ("stale", lambda p: p.muted.add("team")),
    "goal is NaN": ("invalid", lambda p: setattr(p.messages["goal"].pose.position, "x", math.nan)),
    "no orientation": (
        "invalid",
        lambda p: setattr(p.messages["odom"].pose.pose.orientation, "w", 0.0),
    ),
    "position jumps": ("jump", lambda p: setattr(position(p), "y", 20.0)),
    "goal leaves": ("goal", lambda p: setattr(p.messages["goal"].pose.position, "z", 10.0)),
    "frames differ": ("frame", lambda p: setattr(p.messages["goal"].header, "frame_id", "odom")),
    "odom leaves the site's frame": (
        "frame",
        lambda p: setattr(p.messages["odom"].header, "frame_id", "odom"),
    ),
}


class TestAircraft:
    @pytest.fixture(scope="class")
    @classmethod
    def nodes(cls, shared_graph):
        played = Played(shared_graph, aircraft_sensors)
        (file := shared_graph.folder / "homing.json").write_text(homing_aircraft())
        return played.start(AIRCRAFT, site="ardupilot-sitl", team=True, controller=file)

    @pytest.fixture
    def aircraft(self, nodes):
        return at_rest_again(nodes)

    @pytest.mark.parametrize("fault", AIRCRAFT_FAULTS)
    @pytest.mark.deadline
    def test_a_fault_hands_it_over(self, aircraft, fault):
        rule, cause = AIRCRAFT_FAULTS[fault]
        aircraft.engage()
        aircraft.reacts(lambda: cause(aircraft))
        assert aircraft.event("handed_over").rule == rule
        aircraft.restore()
        assert aircraft.event("confirmed")

    @pytest.mark.jazzy
    @pytest.mark.deadline
    def test_arrival_is_a_message_and_a_hand_over(self, aircraft):
        aircraft.engage()
        aircraft.heard["arrival"].clear()
        aircraft.reacts(lambda: setattr(aircraft.messages["goal"].pose.position, "x", 2.0))
        assert aircraft.event("handed_over").rule == "arrival"
        assert aircraft.event("confirmed")
        (arrival,) = aircraft.heard["arrival"]
        assert (arrival.inside, arrival.distance) == (True, pytest.approx(2))

    @pytest.mark.parametrize(
        ("topic", "x", "z", "cause"),
        [
            ("goal", 1000, 70, "the goal is outside the fence"),
            ("goal", 890, 70, "from the walls"),
            ("odom", 0, 0, "the aircraft is outside the fence"),
        ],
    )
    def test_it_engages_only_with_room_inside_the_fence(self, aircraft, topic, x, z, cause):
        place = position(aircraft) if topic == "odom" else aircraft.messages["goal"].pose.position
        place.x, place.z = float(x), float(z)
        assert cause in aircraft.refusal(cause)

    @pytest.mark.deadline
    def test_it_turns_away_before_the_fence(self, aircraft):
        position(aircraft).x = 865.0
        aircraft.messages["goal"].pose.position.x = 865.0
        aircraft.messages["goal"].pose.position.y = 100.0
        aircraft.messages["odom"].pose.pose.orientation.z = -0.1  # the way in is to its right
        aircraft.engage()
        aircraft.reacts(
            lambda: setattr(position(aircraft), "x", 869.0),
            lambda: aircraft.twist.angular.z == pytest.approx(-math.radians(30)),
        )
        aircraft.graph.spin_until(lambda: aircraft.latest("steps", "overrides") & Override.FENCE)

    @pytest.mark.deadline
    def test_it_steers_clear_of_a_teammate(self, aircraft):
        oncoming = Teammate(flying=True)
        topics.fill(oncoming.position, (25.0, 1.0, 69.5))
        oncoming.velocity.x = -5.0
        aircraft.engage()
        aircraft.reacts(
            lambda: aircraft.messages["team"].teammates.append(oncoming),
            lambda: aircraft.latest("steps", "overrides") & Override.TEAMMATE,
        )
        aircraft.graph.spin_for(0.1)
        assert aircraft.twist.angular.z == pytest.approx(-math.radians(30))
        assert aircraft.twist.angular.y < 0  # the nose goes up


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.deadline
def test_the_watchdog_stops_the_vehicle_when_the_controller_dies(graph, how):
    robot = start_robot(graph)
    robot.engage()
    robot.reacts(lambda: robot.controller.send_signal(how))


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.jazzy
@pytest.mark.deadline
def test_controller_stops_vehicle_when_watchdog_is_killed_or_frozen(graph, signal_number):
    robot = start_robot(graph)
    robot.engage()
    robot.reacts(lambda: robot.watchdog.send_signal(signal_number))
    assert robot.event("handed_over").detail == "the watchdog is silent"
    assert robot.event("confirmed")
    graph.spin_until(lambda: robot.watchdog.poll() == -signal.SIGKILL, 2)
    assert robot.stays_at_rest()

    def has_backup_publisher():
        publishers = graph.node.get_publishers_info_by_topic(f"{graph.namespace}/cmd_vel")
        return any(publisher.node_name == "controller" for publisher in publishers)

    graph.spin_until(lambda: not has_backup_publisher(), 3)


def test_restarted_watchdog_stops_vehicle_when_controller_died_too(graph):
    robot = start_robot(graph)
    robot.engage()
    robot.watchdog.kill()
    robot.controller.kill()
    graph.spin_for(0.5)
    assert robot.is_driven()
    graph.start("watchdog", **ROBOT)
    graph.spin_until(lambda: not robot.is_driven())
    assert robot.stays_at_rest()


@pytest.mark.deadline
def test_watchdog_keeps_running_on_sigtstp(graph):
    robot = start_robot(graph)
    robot.engage()
    robot.reacts(
        lambda: [p.send_signal(signal.SIGTSTP) for p in (robot.watchdog, robot.controller)]
    )
    assert robot.watchdog.poll() is None


def test_frozen_and_killed_subscribers_do_not_interrupt_an_engagement(graph):
    robot = start_robot(graph)
    robot.engage()
    bystanders = graph.start_bystanders()
    graph.spin_until(lambda: bystanders.log().count("killed") == 3)
    assert [event.kind for event in robot.heard["events"]] == ["engaged"]


class TestWatchdog:
    """The test plays the controller too."""

    @pytest.fixture(scope="class")
    @classmethod
    def nodes(cls, shared_graph):
        robot = Played(shared_graph)
        shared_graph.start("watchdog", **ROBOT)
        robot.command, output = Command(), topics.publisher(shared_graph.node, topics.COMMAND)
        robot.link = shared_graph.node.create_timer(0.02, lambda: output.publish(robot.command))
        shared_graph.spin_until(lambda: robot.latest("watchdog", "objections") == [])
        return robot

    @pytest.fixture
    def robot(self, nodes):
        nodes.graph.spin_for(0.15)
        nodes.command = Command(ticket=nodes.latest("watchdog", "ticket"))
        nodes.command.twist.linear.x = 0.1
        nodes.graph.spin_until(nodes.is_driven)
        return nodes

    @pytest.mark.deadline
    def test_a_lost_link_stops_it_and_its_return_moves_nothing(self, robot):
        robot.reacts(robot.link.cancel)
        robot.link.reset()
        assert robot.stays_at_rest()

    @pytest.mark.parametrize("value", [math.nan, math.inf])
    @pytest.mark.deadline
    def test_a_command_that_is_not_finite_stops_it(self, robot, value):
        robot.reacts(lambda: setattr(robot.command.twist.angular, "z", value))

    def test_commands_are_clamped(self, robot):
        topics.fill(robot.command.twist.linear, (50.0, 1.0, 1.0))
        robot.command.twist.angular.z = -50.0
        robot.graph.spin_until(lambda: robot.twist.linear.x > 0.1)
        expected = Twist()
        expected.linear.x, expected.angular.z = 0.22, -math.radians(160)
        assert robot.twist == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"site": ""}, "a robot needs a site with a fence"),
        ({"controller": "bundled:forage"}, "the controller is not for turtlebot3"),
        ({"stamped": False}, "is read as Twist, and the profile's `stamped` sends TwistStamped"),
        ({"watchdog": False}, "the watchdog is silent"),
        ({"recorded": True}, "the recorder is not listening"),
    ],
    ids=str,
)
def test_a_wrong_set_up_is_refused(graph, options, cause):
    assert cause in start_robot(graph, **options).refusal(cause)


def test_an_aircraft_needs_a_floor(graph):
    aircraft = Played(graph, aircraft_sensors).start(AIRCRAFT, site="room")
    assert "a site whose fence has a floor" in aircraft.refusal("floor")


@pytest.mark.parametrize(("site_frame", "other_frame"), [(None, "odom"), ("world", "map")])
def test_site_goal_needs_odometry_in_the_sites_frame(graph, site_frame, other_frame):
    site = load_site("ardupilot-sitl").document() | ({"frame": site_frame} if site_frame else {})
    aircraft = Played(graph, aircraft_sensors)
    aircraft.muted.add("goal")
    aircraft.start(AIRCRAFT, site=save(site, graph.folder / "site.yaml"), goal="near")
    header = aircraft.messages["odom"].header
    for header.frame_id in other_frame, "":
        expected = f"frame: odom is in {header.frame_id!r}, and the site's `frame` is"
        assert expected in aircraft.refusal(expected)
    header.frame_id = site_frame or "map"
    aircraft.engage()
    assert aircraft.is_driven()


def test_a_robot_from_before_jazzy_takes_a_plain_twist(graph):
    robot = start_robot(graph, ROBOT | {"vehicle_set": "stamped=false"}, stamped=False)
    robot.engage()
    assert robot.twist.linear.x > 0.2


def test_the_doctor_finds_a_wrong_type_and_a_second_publisher(graph):
    def topics_check():
        with ThreadPoolExecutor(1) as pool:
            checks = pool.submit(examine, "turtlebot3", "room", namespace=graph.namespace)
            return graph.result(checks)[-1]

    Played(graph, robot_sensors, commanded=False)
    listener = graph.node.create_subscription(TwistStamped, "cmd_vel", print, 1)
    assert topics_check().verdict == "ok"
    graph.node.destroy_subscription(listener)
    graph.node.create_subscription(Twist, "cmd_vel", print, 1)
    graph.node.create_publisher(Twist, "cmd_vel", 1)
    detail = topics_check().detail
    assert "a second publisher" in detail
    assert "is read as Twist" in detail


def test_a_shadow_computes_and_commands_nothing(graph):
    robot = start_robot(graph, shadow=True, controller="bundled:forage")
    robot.engage()
    assert robot.latest("steps", "command").linear.x > 0
    assert not robot.was_driven()
    assert graph.node.count_publishers("command") == 0


@pytest.mark.parametrize(
    ("executable", "inside", "options", "message"),
    [
        ("simulator", False, {}, "a simulation runs under /sim"),
        ("simulator", True, {"remap": "odom"}, "out of reach"),
        ("watchdog", True, {"remap": "cmd_vel"}, "out of reach"),
        ("watchdog", False, {"remap": "command"}, "out of reach"),
        ("controller", False, {"remap": "odom"}, "out of reach"),
        ("mavlink", True, {}, "never under /sim"),
        ("watchdog", False, {"lockstep": True}, "can be changed only under /sim"),
        ("controller", False, {"overrides": False}, "can be changed only under /sim"),
    ],
    ids=str,
)
def test_a_simulation_cannot_reach_a_real_vehicle(graph, executable, inside, options, message):
    sides, options = [graph.namespace, f"/sim{graph.namespace}"], dict(options)
    remap = {"__ns": sides[inside]}
    if topic := options.pop("remap", None):
        remap[topic] = f"{sides[not inside]}/{topic}"
    process = graph.start(executable, remap=remap, **ROBOT, **options)
    assert process.wait(30) == 2
    assert message in process.log()
