# The regression study of Schonlau and Zou (2020), "The random forest algorithm for statistical learning".
# Get "Online News Popularity" (Fernandes, Vinagre and Cortez 2015; data set 332 of the UCI Machine Learning
# Repository), then:
#   tuner tune configs/online_news.yaml --data OnlineNewsPopularity.csv
data:
  path: OnlineNewsPopularity.csv
  target: shares
  transform: log
  exclude: ["url*", "timedelta*"]
split:
  validation: 0.5
  test: 0
  outer: 0
forest:
  iterations: {from: 10, to: 100, by: 5}
  numvars: sweep
  lsize: 1
  variance: 0.049787  # exp(-3), which is what Stata's rforest uses unless told otherwise
  criterion: squared_error
tuning:
  models: [forest]
  metric: rmse
  choose_on: validation
  start_numvars: 1
  keep_iterations: 100
final:
  rows: train
  iterations: 100
baseline:
  penalty: none
report:
  title: Shares of online news articles
  importance: [impurity, permutation, corrected, mean_gain]
  importance_floor: 0.4
  predictors: [is_weekend]
