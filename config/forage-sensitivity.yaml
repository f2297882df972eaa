# Does the headline of Schlachter et al., that empty-then-boxes beats boxes-then-boxes, depend on
# what the paper leaves unsaid? Each assumption is lowered and raised in turn, under both kinds of
# contact. Every stage lasts the paper's 100 evaluations.
version: 1
title: Where starting in the empty arena helps
seed: 1
replicates: 160
optimizer: paper

stages:
  empty-slide: {task: forage, arena: empty}
  boxes-slide: {task: forage, arena: boxes}
  empty-slide-slow: {task: forage, arena: empty, speed: 0.25}
  boxes-slide-slow: {task: forage, arena: boxes, speed: 0.25}
  empty-slide-fast: {task: forage, arena: empty, speed: 1}
  boxes-slide-fast: {task: forage, arena: boxes, speed: 1}
  empty-slide-lazy: {task: forage, arena: empty, turn_rate: 0.05}
  boxes-slide-lazy: {task: forage, arena: boxes, turn_rate: 0.05}
  empty-slide-agile: {task: forage, arena: empty, turn_rate: 0.2}
  boxes-slide-agile: {task: forage, arena: boxes, turn_rate: 0.2}
  empty-slide-narrow: {task: forage, arena: empty, cone_width: 15}
  boxes-slide-narrow: {task: forage, arena: boxes, cone_width: 15}
  empty-slide-wide: {task: forage, arena: empty, cone_width: 60}
  boxes-slide-wide: {task: forage, arena: boxes, cone_width: 60}
  boxes-slide-small: {task: forage, arena: boxes, box_scale: 0.6}
  boxes-slide-large: {task: forage, arena: boxes, box_scale: 1.25}
  empty-slide-soft: {task: forage, arena: empty, activation_gain: 1}
  boxes-slide-soft: {task: forage, arena: boxes, activation_gain: 1}
  empty-slide-sharp: {task: forage, arena: empty, activation_gain: 4.9}
  boxes-slide-sharp: {task: forage, arena: boxes, activation_gain: 4.9}
  empty-stop: {task: forage, arena: empty, contact: stop}
  boxes-stop: {task: forage, arena: boxes, contact: stop}
  empty-stop-slow: {task: forage, arena: empty, contact: stop, speed: 0.25}
  boxes-stop-slow: {task: forage, arena: boxes, contact: stop, speed: 0.25}
  empty-stop-fast: {task: forage, arena: empty, contact: stop, speed: 1}
  boxes-stop-fast: {task: forage, arena: boxes, contact: stop, speed: 1}
  empty-stop-lazy: {task: forage, arena: empty, contact: stop, turn_rate: 0.05}
  boxes-stop-lazy: {task: forage, arena: boxes, contact: stop, turn_rate: 0.05}
  empty-stop-agile: {task: forage, arena: empty, contact: stop, turn_rate: 0.2}
  boxes-stop-agile: {task: forage, arena: boxes, contact: stop, turn_rate: 0.2}
  empty-stop-narrow: {task: forage, arena: empty, contact: stop, cone_width: 15}
  boxes-stop-narrow: {task: forage, arena: boxes, contact: stop, cone_width: 15}
  empty-stop-wide: {task: forage, arena: empty, contact: stop, cone_width: 60}
  boxes-stop-wide: {task: forage, arena: boxes, contact: stop, cone_width: 60}
  boxes-stop-small: {task: forage, arena: boxes, contact: stop, box_scale: 0.6}
  boxes-stop-large: {task: forage, arena: boxes, contact: stop, box_scale: 1.25}
  empty-stop-soft: {task: forage, arena: empty, contact: stop, activation_gain: 1}
  boxes-stop-soft: {task: forage, arena: boxes, contact: stop, activation_gain: 1}
  empty-stop-sharp: {task: forage, arena: empty, contact: stop, activation_gain: 4.9}
  boxes-stop-sharp: {task: forage, arena: boxes, contact: stop, activation_gain: 4.9}

treatments:
  direct-slide: [boxes-slide, boxes-slide]
  staged-slide: [empty-slide, boxes-slide]
  direct-slide-slow: [boxes-slide-slow, boxes-slide-slow]
  staged-slide-slow: [empty-slide-slow, boxes-slide-slow]
  direct-slide-fast: [boxes-slide-fast, boxes-slide-fast]
  staged-slide-fast: [empty-slide-fast, boxes-slide-fast]
  direct-slide-lazy: [boxes-slide-lazy, boxes-slide-lazy]
  staged-slide-lazy: [empty-slide-lazy, boxes-slide-lazy]
  direct-slide-agile: [boxes-slide-agile, boxes-slide-agile]
  staged-slide-agile: [empty-slide-agile, boxes-slide-agile]
  direct-slide-narrow: [boxes-slide-narrow, boxes-slide-narrow]
  staged-slide-narrow: [empty-slide-narrow, boxes-slide-narrow]
  direct-slide-wide: [boxes-slide-wide, boxes-slide-wide]
  staged-slide-wide: [empty-slide-wide, boxes-slide-wide]
  direct-slide-small: [boxes-slide-small, boxes-slide-small]
  staged-slide-small: [empty-slide, boxes-slide-small]
  direct-slide-large: [boxes-slide-large, boxes-slide-large]
  staged-slide-large: [empty-slide, boxes-slide-large]
  direct-slide-soft: [boxes-slide-soft, boxes-slide-soft]
  staged-slide-soft: [empty-slide-soft, boxes-slide-soft]
  direct-slide-sharp: [boxes-slide-sharp, boxes-slide-sharp]
  staged-slide-sharp: [empty-slide-sharp, boxes-slide-sharp]
  direct-stop: [boxes-stop, boxes-stop]
  staged-stop: [empty-stop, boxes-stop]
  direct-stop-slow: [boxes-stop-slow, boxes-stop-slow]
  staged-stop-slow: [empty-stop-slow, boxes-stop-slow]
  direct-stop-fast: [boxes-stop-fast, boxes-stop-fast]
  staged-stop-fast: [empty-stop-fast, boxes-stop-fast]
  direct-stop-lazy: [boxes-stop-lazy, boxes-stop-lazy]
  staged-stop-lazy: [empty-stop-lazy, boxes-stop-lazy]
  direct-stop-agile: [boxes-stop-agile, boxes-stop-agile]
  staged-stop-agile: [empty-stop-agile, boxes-stop-agile]
  direct-stop-narrow: [boxes-stop-narrow, boxes-stop-narrow]
  staged-stop-narrow: [empty-stop-narrow, boxes-stop-narrow]
  direct-stop-wide: [boxes-stop-wide, boxes-stop-wide]
  staged-stop-wide: [empty-stop-wide, boxes-stop-wide]
  direct-stop-small: [boxes-stop-small, boxes-stop-small]
  staged-stop-small: [empty-stop, boxes-stop-small]
  direct-stop-large: [boxes-stop-large, boxes-stop-large]
  staged-stop-large: [empty-stop, boxes-stop-large]
  direct-stop-soft: [boxes-stop-soft, boxes-stop-soft]
  staged-stop-soft: [empty-stop-soft, boxes-stop-soft]
  direct-stop-sharp: [boxes-stop-sharp, boxes-stop-sharp]
  staged-stop-sharp: [empty-stop-sharp, boxes-stop-sharp]
