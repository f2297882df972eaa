# How far a study has come.
float64 fraction      # of its work, from 0 to 1
uint32 cells_done
uint32 cells
uint64 steps          # live steps of training since it was started or resumed
float64 seconds       # since it was started or resumed
float64 seconds_left  # an estimate; NaN until there is one
