# Four robots in one arena, each with its own population: isolated, against passing genomes to
# robots in range and recombining them.
version: 1
title: Sharing genomes between robots
seed: 1
replicates: 80
optimizer: online

stages:
  empty-isolated: &robots {task: forage, robots: 4, generations: 200, arena: empty}
  boxes-isolated: {<<: *robots, arena: boxes}
  empty-sharing: {<<: *robots, optimizer: {share_range: 150}}
  boxes-sharing: {<<: *robots, arena: boxes, optimizer: {share_range: 150}}

treatments:
  empty-isolated: [empty-isolated]
  empty-sharing: [empty-sharing]
  boxes-isolated: [boxes-isolated]
  boxes-sharing: [boxes-sharing]

comparisons:
  - [empty-sharing, empty-isolated]
  - [boxes-sharing, boxes-isolated]
