# A watchdog sends this ten times a second, and at every change.
uint64 ticket        # good for one engagement
bool driving         # whether commands with this ticket are reaching the vehicle
string cause         # why the last engagement ended
string profile       # a hash of the vehicle profile, which the controller must share
string[] objections  # why it would pass no command now
