version: 1
title: ''
seed: 1
replicates: 2
assessment: {candidates: 2, validation_episodes: 4, heldout_episodes: 25}
stages:
  first:
    task: forage
    generations: 4
    inherit: own
    arena:
      name: empty
      size: [500.0, 500.0]
      boxes: []
      cubes: 10
      first_cubes: []
      start: [250.0, 250.0]
      heading: 0.0
    box_scale: 1.0
    robots: 1
    ticks: 5000
    cube_sequence: 0
    robot_radius: 8.0
    cube_radius: 8.0
    nearby: 30.0
    ticks_per_point: 50
    points_per_cube: 10
    red_range: 200.0
    cone_width: 30.0
    proximity_range: 100.0
    ray_angle: 30.0
    speed: 0.5
    turn_rate: 0.1
    contact: slide
    activation_gain: 2.45
    optimizer: {name: online, population: 2, mutation_rate: 0.2, mutation_size: 0.2,
      weight_limit: 1.0, structure_rate: 1.0, max_hidden: 32, reevaluation: 0.0, early_stop: 0.0,
      early_stop_checks: 5, share_range: 300.0, crossover_rate: 0.5, carry_on: false}
  last:
    task: forage
    generations: 3
    inherit: own
    arena:
      name: boxes
      size: [500.0, 500.0]
      boxes:
      - centre: [140.0, 140.0]
        size: [130.0, 130.0]
      - centre: [360.0, 140.0]
        size: [130.0, 130.0]
      - centre: [140.0, 360.0]
        size: [130.0, 130.0]
      - centre: [360.0, 360.0]
        size: [130.0, 130.0]
      cubes: 10
      first_cubes: []
      start: [250.0, 250.0]
      heading: 0.0
    box_scale: 1.0
    robots: 2
    ticks: 5000
    cube_sequence: 0
    robot_radius: 8.0
    cube_radius: 8.0
    nearby: 30.0
    ticks_per_point: 50
    points_per_cube: 10
    red_range: 200.0
    cone_width: 30.0
    proximity_range: 100.0
    ray_angle: 30.0
    speed: 0.5
    turn_rate: 0.1
    contact: slide
    activation_gain: 2.45
    optimizer: {name: online, population: 2, mutation_rate: 0.2, mutation_size: 0.2,
      weight_limit: 1.0, structure_rate: 1.0, max_hidden: 32, reevaluation: 0.0, early_stop: 0.0,
      early_stop_checks: 5, share_range: 300.0, crossover_rate: 0.5, carry_on: false}
treatments:
  only: [first, last]
comparisons: []
