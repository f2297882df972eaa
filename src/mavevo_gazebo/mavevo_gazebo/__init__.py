"""Gazebo worlds and vehicles."""
