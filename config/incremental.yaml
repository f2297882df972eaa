# Does it help to learn `reach` first? Both treatments of a task spend the same number of live
# steps, and every incremental replicate has a first stage of its own. About a minute on 2 cores.
version: 1
title: Incremental against direct evolution
seed: 1
replicates: 20
architectures: [8, 10]
optimizer: paper

# A stage ends when a replicate has spent `total_steps`, its earlier stages included.
stages:
  reach: {task: reach, total_steps: 4e7}
  follow: {task: follow, goal_speed: 1/2, total_steps: 1.25e8}
  rendezvous: {task: rendezvous, total_steps: 2e8}

treatments:
  direct-follow: [follow]
  incremental-follow: [reach, follow]
  direct-team: [rendezvous]
  incremental-team: [reach, rendezvous]
