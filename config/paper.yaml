# The whole study of Ruini and Cangelosi, "An Incremental Approach to the Evolutionary Design of
# Autonomous Controllers for Micro-unmanned Aerial Vehicles": Tables II to XI, and the three goal
# speeds that it ran but did not tabulate. Expect a few hours on 2 cores.
#
# As in the paper, all incremental replicates descend from the best `reach` replicate. They are not
# independent, so this study has no fair comparison; incremental.yaml does.
version: 1
title: The incremental flight study of Ruini and Cangelosi
seed: 1
replicates: 10
architectures: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
optimizer: paper

stages:
  reach: {task: reach, generations: &solo {yaw: 5000, pitch: 10000, roll: 20000}}
  follow-1: {task: follow, goal_speed: 1, generations: *solo}
  follow-half: {task: follow, goal_speed: 1/2, generations: *solo}
  follow-third: {task: follow, goal_speed: 1/3, generations: *solo}
  follow-quarter: {task: follow, goal_speed: 1/4, generations: *solo}
  follow-fifth: {task: follow, goal_speed: 1/5, generations: *solo}
  rendezvous: {task: rendezvous, generations: {yaw: 10000, pitch: 20000, roll: 40000}}
  then-follow-half: {task: follow, goal_speed: 1/2, generations: 5000, inherit: best}
  then-follow-third: {task: follow, goal_speed: 1/3, generations: 5000, inherit: best}
  then-rendezvous: {task: rendezvous, generations: 10000, inherit: best}

treatments:
  reach: [reach]
  direct-1: [follow-1]
  direct-half: [follow-half]
  direct-third: [follow-third]
  direct-quarter: [follow-quarter]
  direct-fifth: [follow-fifth]
  incremental-half: [reach, then-follow-half]
  incremental-third: [reach, then-follow-third]
  direct-team: [rendezvous]
  incremental-team: [reach, then-rendezvous]
