"""The peer of the controller node: a bare rclpy node that answers each message with a twist."""

import sys

import rclpy
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import LaserScan

KINDS = {"odom": Odometry, "scan": LaserScan, "command": TwistStamped}


def main(namespace: str, source: str, target: str) -> None:
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # or it can outlive SIGTERM
    node = rclpy.create_node(f"echo_{source}", namespace=namespace)
    output = node.create_publisher(TwistStamped, target, 10)

    def answer(message: Odometry) -> None:
        twist = TwistStamped()
        twist.header.stamp, twist.twist.linear.x = message.header.stamp, 1.0
        output.publish(twist)

    node.create_subscription(KINDS[source], source, answer, qos_profile_sensor_data)
    rclpy.spin(node)


if __name__ == "__main__":
    main(*sys.argv[1:])
