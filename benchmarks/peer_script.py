"""What a scikit-learn user would write for the main job: DATA ACCEPTED_LABEL."""

import sys

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV, train_test_split
from sklearn.preprocessing import StandardScaler


def cost(truth, given):
    return np.mean(np.where(truth, 1, 5) * (truth != given))


table = pd.read_csv(sys.argv[1])
y = (table.pop("label").astype(str) == sys.argv[2]).to_numpy()
X = StandardScaler().fit_transform(pd.get_dummies(table))
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, random_state=0)
scoring = make_scorer(cost, greater_is_better=False)
model = TunedThresholdClassifierCV(LogisticRegressionCV(), scoring=scoring).fit(X_train, y_train)
print(cost(y_test, model.predict(X_test)))
