# The other aircraft, as one of them needs to know them.
std_msgs/Header header
Teammate[] teammates
bool goal_claimed
