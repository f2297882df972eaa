# The network has signalled. It is a report, and the vehicle goes to its safe state.
std_msgs/Header header
float64 distance  # from the goal, in metres
bool inside       # whether that is within the goal's radius
