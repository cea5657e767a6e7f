# The classification study of Schonlau and Zou (2020), "The random forest algorithm for statistical learning".
# Get "Default of Credit Card Clients" (Yeh and Lien 2009; data set 350 of the UCI Machine Learning Repository), then:
#   tuner tune configs/credit_default.yaml --data "default of credit card clients.xls"
data:
  path: credit_default.csv
  target: default payment next month
  exclude: [ID]
  indicators: [MARRIAGE]
split:
  validation: 0.5
  test: 0
  outer: 0
forest:
  iterations: {from: 10, to: 500, by: 5}
  numvars: {from: 1, to: 26}
  lsize: 1
  criterion: entropy
tuning:
  models: [forest]
  metric: error_rate
  choose_on: validation
  start_numvars: 1
  keep_iterations: 500
final:
  rows: train
  iterations: 1000
baseline:
  penalty: none
report:
  title: Credit card default
  importance: [impurity, permutation, corrected, mean_gain]
  predictors: [LIMIT_BAL]
