# The MAVLink node sends this ten times a second, and at every change.
string mode
bool armed
string phase         # idle, entering, commanding or leaving
string[] objections  # why it would not command the aircraft now
