import json

import numpy as np
import polars as pl
import pytest
from scipy import stats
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


def test_the_luckiest_coin():
    numbers = cutline.lecture("coins", points=5, coins=7).numbers
    expected = (1 - stats.binom.cdf(np.arange(5), 5, 0.5) ** 7).sum() / 5
    assert numbers["nu_max"] == pytest.approx(expected, abs=2e-3)


CREDIT_WEIGHTS = np.array([0.15, -0.25, 0.06, 0.2, 0.1, 6])
CREDIT_RANGES = np.array([100, 30, 35, 12, 20])


@pytest.mark.parametrize("sigma", [0.5, 3])
def test_credit_errors_are_those_of_least_squares(sigma):
    """Inputs that a model leaves out are independent of the rest, so they add to its noise."""
    n = 40
    numbers = cutline.lecture("credit", points=n, runs=600, sigma=sigma).numbers
    for suffix, d in (("_line", 1), ("_plane", 2), ("", 5)):
        noise = sigma**2 + ((CREDIT_WEIGHTS[:5] * CREDIT_RANGES)[d:] ** 2).sum() / 12
        assert numbers[f"e_in{suffix}"] == pytest.approx(noise * (1 - (d + 1) / n), rel=0.025)
        # Exact for normal inputs, and near for these uniform ones.
        e_out = noise * (1 + 1 / n) * (n - 2) / (n - d - 2)
        assert numbers[f"e_out{suffix}"] == pytest.approx(e_out, rel=0.025)


def test_credit_weights_are_the_pseudo_inverses():
    lesson = cutline.lecture("credit", runs=1)
    X, y = np.c_[lesson.found.train.X, np.ones(100)], lesson.found.train.y
    assert lesson.numbers["weights"] == pytest.approx(np.linalg.pinv(X) @ y)
    noiseless = cutline.lecture("credit", runs=1, sigma=0).numbers
    assert noiseless["weights"] == pytest.approx(CREDIT_WEIGHTS)


@pytest.mark.parametrize("points", [4, 20, 5000])
def test_the_pseudo_inverse(points):
    lesson = cutline.lecture("pseudoinverse", points=points, seed=points)
    X, y = lesson.found.independent.X, lesson.found.independent.y
    w, [squares], *_ = np.linalg.lstsq(X, y)
    wider, shortest = np.c_[X, 2 * X[:, 1]], [w[0], w[1] / 5, w[2], 2 * w[1] / 5]
    expected = {
        "weights_normal": w,
        "weights_svd": w,
        "singular_values": np.sqrt(np.linalg.eigvalsh(X.T @ X))[::-1],
        "orthogonality": 0,
        "squared_lengths": [y @ y - squares, squares, y @ y],
        "e_in": squares / points,
        "rank_dependent": 3,
        "singular_values_dependent": [*np.sqrt(np.linalg.eigvalsh(wider.T @ wider)[:0:-1]), 0],
        "weights_shortest": shortest,
        "weights_other": [*w, 0],
        "e_in_dependent": [squares / points] * 2,
        "lengths": np.sqrt([w @ w - 0.8 * w[1] ** 2, w @ w]),
    }
    assert lesson.numbers == {key: pytest.approx(own, abs=1e-8) for key, own in expected.items()}


@pytest.mark.parametrize("points", [1, 2, 8])
def test_real_valued_noise(points):
    numbers = cutline.lecture("noise", points=points, runs=2000, sigma=2).numbers
    share = min(2 / points, 1)
    assert numbers["real_floor"] == 4
    assert numbers["real_e_in"] == pytest.approx(4 * (1 - share), rel=0.04, abs=1e-12)
    assert numbers["real_e_out"] == pytest.approx(4 * (1 + share), rel=0.04)


def test_the_transforms_weights_up_to_scale():
    """Least squares on the whole square, from the moments of a disc with radius^2 = 0.6."""
    slope = -2 * np.pi * (0.6**2 / 16 - 0.6 / 12) / (4 / 45)
    constant = 1 - 2 * np.pi * 0.6 / 4 - 2 * slope / 3
    numbers = cutline.lecture("transform", runs=100).numbers
    assert numbers["weights_scaled"] == pytest.approx([constant / slope, 0, 0, 0, 1, 1], abs=0.015)
    assert numbers["e_in_separable"] == 0


@pytest.mark.parametrize(("accept", "reject"), [(5, None), (None, 3), (2, 0.5)])
def test_the_teachers_own_costs_get_bayes_rule(accept, reject):
    numbers = cutline.lecture("costs", cost_false_accept=accept, cost_false_reject=reject).numbers
    accept, reject, gap = accept or 1, reject or 1, np.hypot(2.2, 1.8)
    cut = gap / 2 + np.log(accept / reject) / gap
    rates = np.array([stats.norm.sf(cut), stats.norm.cdf(cut - gap)])
    assert [numbers["own_false_accept"], numbers["own_false_reject"]] == pytest.approx(
        rates, abs=0.012
    )
    assert numbers["own_cost"] == pytest.approx(rates @ [accept, reject] / 2, rel=0.04)
    assert cutline.lecture("costs").numbers.items() < numbers.items()


def test_the_perceptrons_mean_e_out_on_digits(tmp_path):
    rng = np.random.default_rng(0)
    digits = np.tile([1, 5], 30)
    table = np.c_[digits, rng.normal(size=(60, 2)) + digits[:, None] / 4]
    np.savetxt(path := tmp_path / "features.txt", table)
    lesson = cutline.lecture("pocket", data=path, test=path, updates=50)
    fives = lesson.found.trace.weights @ np.c_[table[:, 1:], np.ones(60)].T > 0
    assert lesson.numbers["perceptron_mean_e_out"] == pytest.approx(np.mean(fives != (digits == 5)))


@pytest.mark.parametrize("name", [name for name in LECTURES if name != "diagram"])
def test_each_lecture_repeats(name, run):
    flags = [] if name == "pocket" else ["--points", 12]
    flags += [] if name in ("pocket", "costs", "pseudoinverse") else ["--runs", 2]
    assert f"{name} " in run("lecture").out
    assert "theory" in run("lecture", name, *flags).out
    first, again, other = (
        json.loads(run("lecture", name, *flags, "--json", "--seed", s).out) for s in (1, 1, 2)
    )
    assert first == again
    assert first != other or name == "bin"


def test_the_diagram_has_a_glossary_and_no_numbers(run):
    assert "P(y | x)" in run("lecture", "diagram").out
    assert json.loads(run("lecture", "diagram", "--json").out) == {}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["tea"], "'diagram'"),
        (["bin", "--degree", 3], "It takes --runs, --points"),
        (["bin", "--cost-false-accept", 3], "has no --cost-false-accept"),
        (["diagram", "--runs", 3], "takes no sizes"),
        (["coins", "--runs", 0], "at least 1"),
        (["coins", "--runs", 10**7, "--slide", "x"], "It has 'most', 'fewest', 'union'"),
        (["pocket", "--digits", 1, 11], "both 1 and 11"),
        (["credit", "--points", 5], "at least 6"),
        (["credit", "--points", 10**7], "at most 1,000,000"),
        (["pseudoinverse", "--points", 3], "at least 4"),
        (["noise", "--sigma=-1"], "from 0 to 100"),
        (["noise", "--sigma", "nan"], "must be a number"),
        (["costs", "--cost-false-reject", 0], "from 0.001 to 1,000,000"),
    ],
)
def test_bad_requests_get_a_message(run, flags, message):
    result = run("lecture", *flags)
    assert result.status == 2
    assert message in result.err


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
