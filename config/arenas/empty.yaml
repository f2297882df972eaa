# The walled arena of Schlachter et al.
version: 1
size: [500, 500]
cubes: 10
