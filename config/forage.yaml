# The whole study of Schlachter et al., "Incremental Online Evolution and Adaptation of Neural
# Networks for Robot Control in Dynamic Environments": six treatments, and its three tests.
version: 1
title: Online evolution in the power-cube arenas
seed: 1
replicates: 40
optimizer: paper

stages:
  empty: {task: forage, arena: empty, generations: 100}
  boxes: {task: forage, arena: boxes, generations: 100}

treatments:
  empty: [empty]
  boxes: [boxes]
  empty-empty: [empty, empty]
  boxes-empty: [boxes, empty]
  boxes-boxes: [boxes, boxes]
  empty-boxes: [empty, boxes]

comparisons:
  - [empty, boxes]
  - [empty-empty, boxes-empty]
  - [empty-boxes, boxes-boxes]
