# The harder arena of Schlachter et al. The paper only draws its boxes, so their sizes and places
# are our assumption. Copy this file to make an arena of your own.
version: 1
size: [500, 500]
cubes: 10
boxes:
  - {centre: [140, 140], size: [130, 130]}
  - {centre: [360, 140], size: [130, 130]}
  - {centre: [140, 360], size: [130, 130]}
  - {centre: [360, 360], size: [130, 130]}
