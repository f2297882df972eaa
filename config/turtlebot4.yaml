# A deployable forager for the vehicle turtlebot4, in best.json.
version: 1
title: A forager for turtlebot4
replicates: 48
optimizer: {name: online, early_stop: 0.5}
assessment: {validation_episodes: 50}

stages:
  empty: {task: forage, vehicle: turtlebot4, arena: empty, generations: 100}
  boxes: {task: forage, vehicle: turtlebot4, arena: boxes, generations: 500}

treatments:
  forage: [empty, boxes]
