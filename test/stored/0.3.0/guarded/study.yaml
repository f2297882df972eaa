version: 1
title: ''
seed: 1
replicates: 2
architectures: [4]
assessment: {candidates: 5, validation_episodes: 100, heldout_episodes: 1000, 
    screen: 0.0}
stages:
  first:
    task: reach
    generations: 2
    target_success: 0.0
    inherit: own
    episodes: 4
    energy: 200
    volume: [1000.0, 1500.0, 600.0]
    speed: 2.0
    max_turn: 3.0
    goal_radius: 15.0
    goal_offset: [0.0, 0.0, 0.0]
    goal_spread: [300.0, 450.0, 150.0]
    starts: []
    start_inset: 75.0
    start_spread: [0.0, 0.0, 0.0]
    heading_spread: 45.0
    pitch_spread: 0.0
    distance_scale: 1900.0
    distance_bin: 15.0
    lag: 1.0
    delay: 0.0
    noise: 1.0
    heading_noise: 0.0
    bank_limit: 1.0
    pitch_limit: 90.0
    climb_limit: 1.0
    wind: 0.1
    guarded: true
    max_pitch: 60.0
    separation: 4.0
    reaction: 6.0
    practice: {}
    fitness: task
    optimizer: {name: paper, population: 10, parents: 5, elites: 5, immigrants: 
        5, initial_range: 10.0, mutation_rate: 0.1, mutation_size: 0.05, 
        weight_limit: 100.0}
  last:
    task: follow
    generations: 3
    target_success: 0.0
    inherit: own
    episodes: 4
    energy: 200
    volume: [1000.0, 1500.0, 600.0]
    speed: 2.0
    max_turn: 3.0
    goal_radius: 15.0
    goal_offset: [0.0, 0.0, 0.0]
    goal_spread: [300.0, 450.0, 150.0]
    starts: []
    start_inset: 75.0
    start_spread: [0.0, 0.0, 0.0]
    heading_spread: 45.0
    pitch_spread: 0.0
    distance_scale: 1900.0
    distance_bin: 15.0
    lag: 0.0
    delay: 0.0
    noise: 0.0
    heading_noise: 0.0
    bank_limit: 1.0
    pitch_limit: 90.0
    climb_limit: 1.0
    wind: 0.0
    guarded: false
    max_pitch: 30.0
    separation: 4.0
    reaction: 6.0
    goal_speed: 0.5
    flee_distance: 35.0
    goal_margin: 15.0
    practice: {}
    fitness: task
    optimizer: {name: paper, population: 10, parents: 5, elites: 5, immigrants: 
        5, initial_range: 10.0, mutation_rate: 0.1, mutation_size: 0.05, 
        weight_limit: 100.0}
treatments:
  all: [first, last]
comparisons: []
