geometry_msgs/Point position
geometry_msgs/Vector3 velocity  # over the ground, in the header's frame
bool flying                     # still on its task; one that is not is avoided, but not sensed
