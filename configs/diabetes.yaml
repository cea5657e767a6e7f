# A regression on the diabetes table that scikit-learn bundles, asking also how few predictors would do.
data:
  example: diabetes
  target: target
tuning:
  select_predictors: true
report:
  title: Progression of diabetes after one year
