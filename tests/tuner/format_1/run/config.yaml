name: rents
seed: 1
data:
  path: ../rents.csv
  example: null
  target: rent
  task: auto
  event: auto
  transform: log
  predictors: ['*']
  exclude: []
  categorical: []
  indicators: [floor]
  missing: []
  where: {}
  rows: null
  id: flat
  weight: share
  group: null
  time: null
  sheet: null
  names: []
  separator: null
  decimal: null
  encoding: null
  dayfirst: null
split:
  validation: 0.25
  test: auto
  stratify: true
  folds: null
  column: null
forest:
  iterations: [5, 10]
  numvars: [2, 4]
  lsize: [3, 6]
  depth: 0
  variance: 0.0
  min_leaf: 1
  max_leaves: 0
  criterion: auto
  sample_fraction: auto
  replace: true
  class_weight: null
  combine: average
tuning:
  metric: auto
  choose_on: auto
  rule: lowest
  start_numvars: auto
  keep_iterations: plateau
  select_predictors: false
  select_iterations: auto
  min_lsize: auto
  max_numvars: auto
  time_budget: null
  memory_budget: auto
final:
  iterations: 10
  rows: train
baseline:
  penalty: auto
  iterations: 10
report:
  title: null
  importance: [impurity, permutation, corrected]
  importance_iterations: auto
  importance_floor: 0.0
  predictors: [area, district]
