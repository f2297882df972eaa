# From a controller to its watchdog.
builtin_interfaces/Time stamp
uint64 ticket              # the watchdog's, when the controller engaged; any other is ignored
bool release               # ends the engagement: the vehicle goes to its safe state
geometry_msgs/Twist twist  # in the body's frame
