"""What the nodes decide, without ROS: sensing, piloting, safety and learning on board."""
