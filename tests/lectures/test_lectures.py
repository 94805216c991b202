import json

import numpy as np
import polars as pl
import pytest
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import cutline
from cutline.lectures import LECTURES


@pytest.mark.parametrize(
    ("name", "sizes", "expected"),
    [
        ("bin", {"points": 10}, {"no_red": (3.40506e-4, 1e-9), "no_red_in_1000": (0.288631, 1e-6)}),
        (
            "coins",
            {},
            {
                "nu_min": (0.0376444, 6e-4),
                "nu_first": (0.5, 2e-3),
                "nu_random": (0.5, 2e-3),
                "all_heads_some": (0.6236, 6e-3),
            },
        ),
        ("coins", {"points": 64, "coins": 1}, {"nu_min": (0.5, 1e-3)}),
        (
            "perceptron",
            {"points": 10, "runs": 3000},
            {"updates": (9.6, 2), "disagreement": (0.109, 0.007)},
        ),
        ("perceptron", {}, {"updates": (111, 30), "disagreement": (0.0133, 0.0015)}),
        (
            "regression",
            {},
            {
                "e_in": (0.0392, 0.004),
                "e_out": (0.0483, 0.004),
                "updates_from_regression": (4.1, 2),
            },
        ),
        (
            "transform",
            {"runs": 300},
            {
                "e_in_linear": (0.506, 0.01),
                "e_out": (0.1262, 0.003),
                "weights": ([-0.99, 0, 0, 0, 1.56, 1.56], 0.02),
            },
        ),
    ],
)
def test_the_courses_values(name, sizes, expected):
    numbers = cutline.lecture(name, **sizes).numbers
    for key, (value, tolerance) in expected.items():
        assert numbers[key] == pytest.approx(value, abs=tolerance), key


def test_what_each_lecture_teaches_is_true():
    marbles = cutline.lecture("bin").numbers
    assert marbles["simulated"] == pytest.approx(marbles["exact"], abs=0.003)
    assert marbles["exact"] < marbles["hoeffding"]
    digits = cutline.lecture("pocket").numbers
    assert digits["optimal_e_in"] <= digits["pocket_e_in"] <= digits["perceptron_e_in"]
    costs = cutline.lecture("costs").numbers
    assert costs["secure_site_false_accept"] < 0.001 < 0.1 < costs["supermarket_false_accept"]
    noise = cutline.lecture("noise", runs=20).numbers
    assert noise["floor"] <= min(noise["e_out"], noise["e_out_table"]) < noise["floor"] + 0.01
    curves = cutline.lecture("complexity", runs=10).numbers
    assert np.argmin(curves["e_in"]) == 9 > np.argmin(curves["e_out"])
    assert np.all(
        np.diff(
            [curves[k] for k in ("e_out", "held_out_bound", "hyperplane_bound", "vc_bound")], axis=0
        )
        > 0
    )


@pytest.mark.parametrize("name", LECTURES)
def test_each_lecture_repeats_and_draws(name, run, tmp_path):
    flags = (
        [] if name == "pocket" else ["--points", 12, *([] if name == "costs" else ["--runs", 2])]
    )
    assert name in run("lecture").out
    assert "theory" in run("lecture", name, *flags, "-o", tmp_path / "f.png").out
    assert Image.open(tmp_path / "f.png").width == 1280
    first, again, other = (
        json.loads(run("lecture", name, *flags, "--json", "--seed", s).out) for s in (1, 1, 2)
    )
    assert first == again
    assert first != other or name == "bin"


def test_the_perceptron_moves_in_a_gif(tmp_path):
    cutline.lecture("perceptron", runs=1, points=30).save(tmp_path / "line.gif")
    assert Image.open(tmp_path / "line.gif").n_frames > 2


@pytest.mark.parametrize(
    "flags",
    [["tea"], ["bin", "--degree", 3], ["coins", "--runs", 0], ["pocket", "--digits", 1, 11]],
)
def test_bad_requests_get_a_message(run, flags):
    assert run("lecture", *flags).status == 2


def test_digit_features_by_hand():
    image = np.array([[[4, 0, 0], [0, 2, 0]]])
    [[intensity, symmetry]] = cutline.DigitFeatures().fit_transform(image)
    assert (intensity, symmetry) == (1.5 / 6, -(2 + 3) / 5)
    with pytest.raises(cutline.CutlineError, match="shape="):
        cutline.DigitFeatures().fit(image.reshape(1, 6))


@pytest.fixture(scope="module")
def usps(data):
    return [np.loadtxt(data / f"usps/zip.{part}.gz") for part in ("train", "test")]


def test_digit_features_are_the_courses(data, usps):
    features = cutline.DigitFeatures().fit_transform(usps[0][:, 1:])
    assert np.abs(features - np.loadtxt(data / "usps/features.train")[:, 1:]).max() < 1e-8


def test_ones_and_fives(data, usps, run):
    files = ["--data", data / "usps/zip.train.gz", "--test", data / "usps/zip.test.gz"]
    assert json.loads(run("lecture", "pocket", *files, "--json").out)["optimal_e_in"] == 5 / 1561
    table = pl.DataFrame(usps[0][np.isin(usps[0][:, 0], (1, 5))])
    rule = cutline.fit(table, "column_0", features="digits", learner="optimal", holdout=0)
    assert rule.guarantee.estimate == 5 / 1561
    assert rule.guarantee.bound <= 0.025


def test_all_ten_digits(data, usps):
    rule = cutline.fit(
        data / "usps/zip.train.gz", "1", task="classify", test=data / "usps/zip.test.gz"
    )
    assert (rule.training.rows.train, rule.guarantee.rows) == (7291, 2007)
    assert rule.guarantee.estimate <= 0.09
    pipeline = make_pipeline(PCA(50, random_state=0), cutline.LeastSquaresClassifier(degree=2))
    assert pipeline.fit(usps[0][:, 1:], usps[0][:, 0]).score(usps[1][:, 1:], usps[1][:, 0]) >= 0.95
