# Two cures for lucky scores, each against the paper's loop over the same number of ticks: in an
# arena that stays the same, and when boxes appear in mid-run. With `carry_on` the robot is not told
# of the change: it keeps its place, and its stored scores go stale.
version: 1
title: Cures for lucky scores
seed: 1
replicates: 160
optimizer: {name: online, carry_on: true}

stages:
  empty: {task: forage, arena: empty}
  boxes: {task: forage, arena: boxes}
  empty-again: {task: forage, arena: empty, optimizer: &again {reevaluation: 0.2}}
  boxes-again: {task: forage, arena: boxes, optimizer: *again}
  empty-early: {task: forage, arena: empty, optimizer: &early {early_stop: 0.5}}
  boxes-early: {task: forage, arena: boxes, optimizer: *early}
  empty-both: {task: forage, arena: empty, optimizer: &both {<<: [*again, *early]}}
  boxes-both: {task: forage, arena: boxes, optimizer: *both}

treatments:
  steady: [boxes, boxes]
  steady-reevaluate: [boxes-again, boxes-again]
  steady-stop-early: [boxes-early, boxes-early]
  steady-both: [boxes-both, boxes-both]
  change: [empty, boxes]
  change-reevaluate: [empty-again, boxes-again]
  change-stop-early: [empty-early, boxes-early]
  change-both: [empty-both, boxes-both]

comparisons:
  - [steady-reevaluate, steady]
  - [steady-stop-early, steady]
  - [steady-both, steady]
  - [change-reevaluate, change]
  - [change-stop-early, change]
  - [change-both, change]
