version: 1
title: ''
seed: 1
replicates: 2
architectures: [2]
start_from: /earlier
assessment: {candidates: 5, validation_episodes: 100, heldout_episodes: 1000}
stages:
  last:
    task: follow
    generations: 3
    inherit: own
    episodes: 4
    energy: 5000
    volume: [1000.0, 1500.0, 600.0]
    speed: 2.0
    max_turn: 3.0
    goal_radius: 15.0
    goal_spread: [300.0, 450.0, 150.0]
    start_inset: 75.0
    heading_spread: 45.0
    distance_scale: 1900.0
    distance_bin: 15.0
    goal_speed: 0.5
    flee_distance: 35.0
    goal_margin: 15.0
    optimizer: {name: paper, population: 4, parents: 2, elites: 2, immigrants: 1,
      initial_range: 10.0, mutation_rate: 0.1, mutation_size: 0.05, weight_limit: 100.0}
treatments:
  only: [last]
comparisons: []
