# One step of a controller, with all that is needed to run it again.
uint8 FENCE=1
uint8 HEIGHT=2
uint8 TEAMMATE=4
uint8 OBSTACLE=8

builtin_interfaces/Time stamp
string genome                  # the id of the controller file
int64[] sensor_stamps          # nanoseconds: of odom, goal and team; or of scan, cubes and odom
float64 scan_age               # seconds since the scan arrived; 0 for an aircraft, and in lock-step
geometry_msgs/Point goal
float32[] inputs
float32[] memory               # before the step: a recurrent network's activity, or the guard's state
float32[] outputs
geometry_msgs/Twist requested  # by the network
geometry_msgs/Twist command    # after the safety layer
uint8 overrides                # the sum of the rules that acted
string[] transformed_topics    # those of odom and scan to which a transform from TF was applied
geometry_msgs/Transform[] transforms  # for each of those: into the site's frame, or into the robot's
