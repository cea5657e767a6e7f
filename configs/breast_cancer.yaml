# The Wisconsin diagnostic breast cancer table, which scikit-learn bundles. Everything else is the default search.
data:
  example: breast_cancer
  target: target
report:
  title: Is a breast mass malignant?
