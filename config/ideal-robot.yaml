# A forager for the vehicle ideal-robot, in best.json.
version: 1
title: A forager for ideal-robot
replicates: 8
optimizer: {name: sep-cma, sigma: 0.5}
assessment: {validation_episodes: 500}

stages:
  forage:
    vehicle: ideal-robot
    arena: boxes
    episodes: 8
    generations: 300
    # With `touch` it would park at the very edge of `nearby`, which a camera can misjudge.
    sensors: [red, proximity]
    practice: {nearby: 22}
