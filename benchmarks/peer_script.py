"""The fastest plain script for the main job: DATA ACCEPTED_LABEL [real].

It fits one model on 70% of the rows, and prints its cost on the others. It chooses no terms, tunes
nothing and proves no bound.
"""

import sys

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

table = pl.read_csv(sys.argv[1], infer_schema_length=None if sys.argv[3:] else 100)
y = (table.drop_in_place("label").cast(pl.String) == sys.argv[2]).to_numpy()
if text := [column.name for column in table if column.dtype == pl.String]:
    table = table.to_dummies(text)
X = table.to_numpy(order="c").astype(float, copy=False)
if sys.argv[3:]:  # Real columns must be scaled for the solver to converge; simulated ones are.
    X = (X - X.mean(axis=0)) / X.std(axis=0)
cut = int(0.7 * len(y))
model = LogisticRegression(class_weight={False: 5, True: 1}).fit(X[:cut], y[:cut])
print(np.mean(np.where(y[cut:], 1, 5) * (y[cut:] != model.predict(X[cut:]))))
