version: 1
title: ''
seed: 1
replicates: 2
architectures: [2]
assessment: {candidates: 5, validation_episodes: 100, heldout_episodes: 1000}
stages:
  first:
    task: reach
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
    optimizer: {name: paper, population: 4, parents: 2, elites: 2, immigrants: 1,
      initial_range: 10.0, mutation_rate: 0.1, mutation_size: 0.05, weight_limit: 100.0}
  last:
    task: rendezvous
    generations: 3
    inherit: own
    episodes: 8
    energy: 900
    volume: [1000.0, 1500.0, 600.0]
    speed: 2.0
    max_turn: 3.0
    goal_radius: 15.0
    goal_spread: [300.0, 450.0, 150.0]
    start_inset: 75.0
    heading_spread: 45.0
    distance_scale: 1900.0
    distance_bin: 15.0
    teammate_range: 25.0
    claim_window: 75
    optimizer: {name: paper, population: 4, parents: 2, elites: 2, immigrants: 1,
      initial_range: 10.0, mutation_rate: 0.1, mutation_size: 0.05, weight_limit: 100.0}
treatments:
  only: [first, last]
comparisons: []
