replicates: 2
architectures: [4]
start_from: guarded
optimizer: {name: paper, population: 10}
stages:
  last: {task: reach, generations: 6, energy: 200, guarded: true, lag: 1, fitness: {function: mine.py:reward_nearness}}
