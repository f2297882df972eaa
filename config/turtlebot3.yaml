# A forager for the vehicle turtlebot3, in best.json.
version: 1
title: A forager for turtlebot3
replicates: 8
optimizer: {name: sep-cma, sigma: 0.5}
assessment: {validation_episodes: 500}

stages:
  forage:
    vehicle: turtlebot3
    arena: boxes
    episodes: 8
    generations: 300
    hidden: 4
    # With `touch` it would park at the very edge of `nearby`, which a camera can misjudge.
    sensors: [red, proximity]
    # The larger radii stand in for the guard's clearance and the corners of real cubes.
    practice: {nearby: 26, robot_radius: 12, cube_radius: 10}
