# Deployable controllers for the vehicle arducopter: each task's is its cell's champion.json.
version: 1
title: Controllers for arducopter
replicates: 6
architectures: [10]
optimizer: {name: sep-cma, patience: 200}

stages:
  reach:
    vehicle: arducopter
    episodes: 16
    generations: 300
    # Without the command terms, the turn command saturates and an aircraft with a delay weaves.
    fitness: &smooth
      success: 3
      steps: -0.0002
      approach: 1
      nearness: 1
      precision: 1
      command_effort: -0.3
      command_change: -2
  follow:
    vehicle: arducopter
    episodes: 16
    generations: 600
    fitness: *smooth
    # Its path lags behind its nose, so it practises with more lag than the profile has.
    practice: {energy: 1200, lag: 16}
  rendezvous:
    vehicle: arducopter
    episodes: 8
    generations: 1000
    fitness: {success: 3, approach: 1, nearness: 3, command_effort: -0.3, command_change: -2}

treatments:
  follow: [reach, follow]
  rendezvous: [reach, rendezvous]
  reach: [reach]
