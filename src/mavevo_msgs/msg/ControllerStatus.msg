string state         # disengaged, engaged, or stopping until the safe state is confirmed
string genome        # the id of the controller file in use
string[] objections  # why it would refuse to engage now
