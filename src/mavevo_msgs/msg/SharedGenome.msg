# A robot's best stored genome.
string robot       # its namespace
float64 score
string controller  # the text of a controller file
