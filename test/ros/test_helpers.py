"""The nodes around the controller: detector, reward, evolver and team; and odd sensor rates."""

import json
import math
import time

import numpy as np
import pytest
from geometry_msgs.msg import Pose
from mavevo_msgs.msg import Arrival, ControllerStatus, SharedGenome
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Image
from std_msgs.msg import Float32, Header

from mavevo.replicate import unpack
from mavevo_ros import qos, topics
from played import AIRCRAFT, ROBOT, Played, listen, robot_sensors, straight_forager


@pytest.mark.timed
@pytest.mark.parametrize("period", [0.01, 0.2])
def test_it_steps_at_its_own_rate_whatever_the_sensors(graph, period):
    robot = Played(graph, robot_sensors, period).start(ROBOT, site="room")
    robot.engage()
    robot.heard["steps"].clear()
    graph.spin_for(1.5)
    assert len(robot.heard["steps"]) == pytest.approx(1.5 / (0.105 / 8 / 0.22), abs=3)
    assert robot.latest("status", "state") == "engaged"


def test_detector_subscribes_with_the_cameras_reliability(graph):
    def get_reliabilities():
        readers = graph.node.get_subscriptions_info_by_topic(camera.topic_name)
        return [reader.qos_profile.reliability for reader in readers]

    graph.start("detector", **ROBOT)
    for profile in qos.STREAM, qos.SENSOR:
        camera = graph.node.create_publisher(Image, "camera/image_raw", profile)
        graph.spin_until(lambda expected=profile.reliability: get_reliabilities() == [expected])
        graph.node.destroy_publisher(camera)


def test_the_detector_forgets_a_cube_beside_the_robot_once_the_lidar_passes_through_it(graph):
    pixels = np.full((240, 320, 3), 120, np.uint8)
    pixels[20:220, 60:260] = 200, 20, 20
    image = Image(height=240, width=320, encoding="rgb8", step=960, data=pixels.tobytes())
    odometry, scan = (robot_sensors()[name] for name in ("odom", "scan"))
    scan.ranges = [0.3] * 360
    heard = listen(graph, topics.CUBES)["cubes"]
    robot = Played(graph, lambda: {"odom": odometry, "scan": scan, "camera/image_raw": image}, 0.1)
    graph.start("detector", **ROBOT)
    graph.spin_until(lambda: len(heard) > 5)

    image.data = bytes(len(image.data))
    odometry.pose.pose.orientation.w = odometry.pose.pose.orientation.z = math.sqrt(0.5)
    robot.muted.add("camera/image_raw")  # until the turn is sure to have been heard
    graph.spin_for(0.3)
    robot.muted.clear()
    graph.spin_until(lambda: [cube.position.y < -0.3 for cube in heard[-1].poses] == [True])
    scan.ranges = [3.0] * 360
    graph.spin_until(lambda: not heard[-1].poses, 5)


@pytest.mark.jazzy
def test_a_red_cube_in_an_image_is_detected_and_rewarded(graph):
    pixels = np.full((240, 320, 3), 120, np.uint8)
    pixels[20:220, 40:240] = 20, 20, 200
    image = Image(height=240, width=320, encoding="bgr8", step=960, data=pixels.tobytes())
    heard = listen(graph, topics.CUBES, topics.REWARD)
    camera = Played(graph, lambda: {"camera/image_raw": image}, period=0.1)
    graph.start("detector", **ROBOT)
    graph.start("reward", **ROBOT, task_set="nearby=40")
    graph.spin_until(lambda: len(heard["reward"]) > 3)
    (cube,) = heard["cubes"][-1].poses
    ahead = 160 / math.tan(math.radians(31)) * 0.2 / 200 + 0.1
    assert cube.position.x == pytest.approx(ahead + 0.04)
    assert cube.position.y > 0
    tick = 0.105 / 8 / 0.22
    assert np.median([r.data for r in heard["reward"]]) == pytest.approx(0.1 / tick / 50, rel=0.3)

    pixels[:] = 120
    camera.messages["camera/image_raw"].data = pixels.tobytes()
    graph.spin_until(lambda: not heard["cubes"][-1].poses)
    graph.spin_for(0.2)
    heard["reward"].clear()
    graph.spin_for(0.3)
    assert heard["reward"] == []


@pytest.mark.timed
@pytest.mark.jazzy
def test_evolution_on_board_pauses_shares_and_survives_a_restart(graph, tmp_path):
    def evaluations():
        return json.loads((tmp_path / "pop/best.json").read_text())["provenance"]["evaluation"]

    def stored():
        (replicate,) = unpack((tmp_path / "pop/population.npz").read_bytes())[1]
        return {name: array.tobytes() for name, array in replicate.state.items()}

    def sensors():
        messages = robot_sensors()
        messages["cubes"].poses = [Pose()]
        return messages

    short = ROBOT | {"task_set": "ticks=5"}
    robot = Played(graph, sensors).start(ROBOT, site="room", updates=True)
    shared = listen(graph, topics.SHARED_GENOMES)["shared_genomes"]
    rewards = topics.publisher(graph.node, topics.REWARD)
    graph.node.create_timer(0.05, lambda: rewards.publish(Float32(data=1.0)))
    settings = short | {"folder": tmp_path / "pop", "share": True, "evolve_set": "population=3"}
    evolver = graph.start("evolver", **settings)
    graph.spin_until(lambda: robot.heard["genome_results"])
    graph.spin_for(0.5)
    assert evaluations() == 0

    robot.engage()
    graph.spin_until(lambda: len(shared) >= 4, 20)
    assert len({step.genome for step in robot.heard["steps"]}) >= 4
    assert 3 <= shared[-1].score <= 9  # six rewards or so in five ticks
    others = topics.publisher(graph.node, topics.SHARED_GENOMES)
    gift = SharedGenome(robot="/other", score=50.0, controller=straight_forager())
    graph.node.create_timer(0.2, lambda: others.publish(gift))
    graph.spin_until(lambda: "heard a genome from /other" in evolver.log())

    robot.call("stop")
    graph.spin_for(0.3)
    paused_at = evaluations()
    graph.spin_for(0.7)
    assert evaluations() == paused_at >= 4

    rival = graph.start("evolver", **settings)
    graph.spin_until(lambda: rival.poll() == 2)
    evolver.terminate()
    graph.spin_until(lambda: evolver.poll() == 0)
    before = stored()
    evolver = graph.start("evolver", **settings)
    graph.spin_until(lambda: f"at evaluation {paused_at} " in evolver.log())
    assert stored() == before
    graph.spin_until(lambda: robot.call("engage") and evaluations() > paused_at, 20)


@pytest.mark.timed
@pytest.mark.jazzy
def test_the_team_node_gathers_teammates_and_falls_silent_with_one(graph):
    odometry, other = (Odometry(header=Header(frame_id="map")) for _ in range(2))
    odometry.pose.pose.position.x, odometry.twist.twist.linear.x = 30.0, 5.0
    odometry.pose.pose.orientation.w = odometry.pose.pose.orientation.z = math.sqrt(0.5)
    others = Played(graph, lambda: {"b/odom": odometry, "c/odom": other})
    status = topics.publisher(graph.node, topics.STATUS.of("b"))
    arrivals = topics.publisher(graph.node, topics.ARRIVAL.of("c"))
    status.publish(ControllerStatus(state="engaged"))
    heard = listen(graph, topics.TEAM)["team"]
    team = graph.start("team", **AIRCRAFT, task="rendezvous", teammates="b c")
    graph.spin_until(lambda: heard and any(other.flying for other in heard[-1].teammates))
    (flying,) = (other for other in heard[-1].teammates if other.flying)
    assert (flying.position.x, flying.velocity.y) == (30, pytest.approx(5))
    assert not heard[-1].goal_claimed

    graph.spin_until(arrivals.get_subscription_count)
    arrivals.publish(Arrival(inside=True))
    graph.spin_until(lambda: heard[-1].goal_claimed)

    faults = [
        lambda: others.muted.add("c/odom"),
        lambda: others.frozen.add("b/odom"),
        lambda: setattr(others, "clock", lambda: time.time_ns() - 2 * 10**9),
        lambda: setattr(others, "clock", lambda: 0),
        lambda: setattr(odometry.header, "frame_id", "odom"),
        lambda: setattr(other.header, "frame_id", "odom"),
        lambda: setattr(odometry.header, "frame_id", ""),
    ]
    for index, inject_fault in enumerate(faults):
        inject_fault()
        graph.spin_for(0.4)
        heard.clear()
        graph.spin_for(0.2)
        assert heard == [], f"fault {index}"
        others.restore()
        odometry.header.frame_id = other.header.frame_id = "map"
        assert graph.spin_until(lambda: heard)[0].header.frame_id == "map"
    assert "team is not published" in team.log()
