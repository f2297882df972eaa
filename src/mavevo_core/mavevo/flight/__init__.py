"""The flight model of Ruini and Cangelosi."""
