"""Other makers of scorecards. Each takes pandas rows and labels, and returns a fitted model."""

import warnings

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def as_pandas(frame):
    """The inputs, with text as categories, and the target."""
    X = frame.drop("y").to_pandas()
    text = X.select_dtypes(exclude="number").columns
    return X.fillna(dict.fromkeys(text, "?")).astype(dict.fromkeys(text, object)), frame[
        "y"
    ].to_numpy()


def optbinning(X, y):
    from optbinning import BinningProcess, Scorecard

    text = list(X.select_dtypes(exclude="number").columns)
    # HELOC's codes are declared to it, though not to cutline.
    codes = [-9, -8, -7] if "ExternalRiskEstimate" in X else None
    process = BinningProcess(list(X.columns), categorical_variables=text, special_codes=codes)
    card = Scorecard(process, LogisticRegression(max_iter=1000))
    return card.fit(X, y, metric_special="empirical", metric_missing="empirical")


def optbinning_lines(card):
    return int((card.table("detailed")["Count"] > 0).sum())


def ebm(X, y, **options):
    from interpret.glassbox import ExplainableBoostingClassifier

    return ExplainableBoostingClassifier(**options).fit(X, y)


def ebm_on_single_columns(X, y):
    return ebm(X, y, interactions=0, outer_bags=2, n_jobs=1)


def ebm_lines(model):
    return sum(np.count_nonzero(weights) for weights in model.bin_weights_)


def risk_score(X, y, terms):
    from imodels import FastRiskScoreClassifier

    warnings.simplefilter("ignore")  # Importing it turns warnings back on.
    return FastRiskScoreClassifier(k=terms).fit(X, y)


def boosted_regression(X, y, X_test):
    """LightGBM's predictions, with its rounds chosen by cross-validation."""
    import lightgbm

    both = pd.concat([X, X_test])
    both = both.astype(dict.fromkeys(both.select_dtypes(exclude="number"), "category"))
    both.columns = [f"c{at}" for at in range(both.shape[1])]
    options = {"objective": "l2", "learning_rate": 0.05, "verbose": -1, "min_data_in_leaf": 10}
    rows, stop = lightgbm.Dataset(both[: len(X)], y), lightgbm.early_stopping(30, verbose=False)
    history = lightgbm.cv(options, rows, 1000, stratified=False, callbacks=[stop])
    return lightgbm.train(options, rows, len(history["valid l2-mean"])).predict(both[len(X) :])


def ridge_regression(X, y, X_test):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    text = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=text
    )
    return make_pipeline(columns, RidgeCV(np.logspace(-3, 4, 15))).fit(X, y).predict(X_test)
