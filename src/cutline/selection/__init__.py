"""The one choice among models: `sample` holds the rows and folds, and `select` the margins."""
