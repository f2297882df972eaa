"""Reads and replays rosbag2 recordings, without ROS."""
