# A simulated episode has ended.
uint32 number
bool success      # flight
float64 progress  # flight, in the task's units
float64 points    # foraging, per robot
uint64 steps      # of all vehicles
