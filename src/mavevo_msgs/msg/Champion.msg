# A cell's new best controller.
string cell
uint32 replicate
uint32 generation
float64 validation_success  # what it was picked on, from 0 to 1
float64 heldout_success     # on other episodes
string controller           # the text of a controller file
