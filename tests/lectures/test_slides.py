"""What the slides show, and that they can be read."""

import re
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.text import Text
from PIL import Image

import cutline
from cutline.lectures import LECTURES
from cutline.report.colours import RED

QUICK = {name: {"runs": 3} for name in LECTURES} | {
    name: {} for name in ("bin", "pocket", "pseudoinverse", "costs", "diagram")
}
ODD = [
    ("bin", {"points": 4}),
    ("bin", {"points": 50_000, "mu": 0.01, "epsilon": 0.001, "runs": 100}),
    ("coins", {"points": 1, "coins": 1, "runs": 1}),
    ("perceptron", {"points": 1, "runs": 1}),
    ("credit", {"points": 6, "runs": 1, "sigma": 0}),
    ("pseudoinverse", {"points": 4, "sigma": 100}),
    ("costs", {"points": 10, "cost_false_accept": 1e6, "cost_false_reject": 0.001}),
    ("noise", {"points": 1, "runs": 1, "sigma": 0}),
    ("complexity", {"points": 5, "runs": 1, "degree": 20}),
]


def drawn_texts(figure, monkeypatch):
    """Each text that reaches the page, with its box."""
    canvas, drawn, draw = FigureCanvasAgg(figure), {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            drawn[text] = Text.get_window_extent(text, renderer)

    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", record)
        canvas.draw()
    return drawn


def labelled(artists, label):
    [artist] = [own for own in artists if own.get_label().startswith(label)]
    return artist


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "sizes"), [*QUICK.items(), *ODD])
def test_every_slide_can_be_read(name, sizes, monkeypatch):
    for slide, figure in cutline.lecture(name, **sizes).figures.items():
        boxes = drawn_texts(figure, monkeypatch)
        assert figure.bbox.size.tolist() == [1280, 720]
        for text, box in boxes.items():
            assert figure.bbox.count_contains(box.corners()) == 4, (slide, text)
            assert not re.search("[_^$]", re.sub(r"\$.*?\$", "", text.get_text())), (slide, text)
            assert text.get_parse_math() or "$" not in text.get_text(), (slide, text)
        for first, second in combinations(boxes, 2):
            assert not boxes[first].padded(-1).overlaps(boxes[second]), (slide, first, second)
        for axes in figure.axes:
            assert not axes.axison or (axes.get_xlabel() and axes.get_ylabel()), slide


def test_the_pictured_bin_holds_its_share_and_its_sample():
    [axes] = cutline.lecture("bin", points=20, mu=0.3, slide="marbles").figure.axes
    bin, sample = ((own.get_facecolor() == to_rgba(RED)).all(axis=1) for own in axes.collections)
    assert (bin.mean(), len(sample)) == (0.3, 20)
    assert axes.texts[-1].get_text().endswith(f"= {sample.mean():g}")


def test_four_marbles_stay_between_0_and_1():
    axes = cutline.lecture("bin", points=4).figure.axes[1]
    assert [stem[0, 0] for stem in axes.collections[0].get_segments()] == [0, 0.25, 0.5, 0.75, 1]
    assert axes.get_xlim() == (0, 1)


def test_coins_show_ten_heads_and_no_chance_above_1():
    lesson = cutline.lecture("coins", runs=5000)
    left, right = lesson.figure.axes
    ten_heads = labelled(left.containers, "coin with the most")[10].get_height()
    assert ten_heads == pytest.approx(1 - (1 - 2**-10) ** 1000, abs=0.02)
    heights = np.concatenate([line.get_ydata() for line in right.lines])
    assert np.nanmax(heights) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(3))
def test_the_marked_point_is_wrong_and_the_arrows_add_it(seed):
    lesson = cutline.lecture("perceptron", runs=1, seed=seed)
    (left, right), train, path = lesson.figure.axes, lesson.found.train, lesson.found.path
    [point] = labelled(left.collections, "point being corrected").get_offsets()
    [y] = train.y[np.isclose(train.X, point).all(axis=1)]
    before = path[int(re.search(r"\d+", left.get_title("left"))[0]) - 1]
    w, _, total = (np.array(arrow.xy) for arrow in right.texts)
    assert y * (before @ [*point, 1]) <= 0
    assert w == pytest.approx(before[:2])
    assert total == pytest.approx(w + y * np.array(point))


def test_the_diagram_grows_by_stages():
    figures = cutline.lecture("diagram").figures
    for at, stage in enumerate(["plain", "distribution", "error", "noisy"]):
        words = " ".join(text.get_text() for text in figures[stage].axes[0].texts)
        parts = ["Hypothesis set", "Input distribution", "Error measure", "target distribution"]
        assert [part for part in parts if part in words] == parts[: at + 1]


def test_a_pdf_has_every_slide_unless_one_is_picked(run, tmp_path):
    def pages(*flags):
        assert run("lecture", "diagram", "-o", tmp_path / "d.pdf", *flags).status == 0
        return len(re.findall(rb"/Type /Page\b", (tmp_path / "d.pdf").read_bytes()))

    assert (pages(), pages("--slide", "error")) == (5, 1)


def test_a_picture_is_the_first_slide_or_the_one_picked(run, tmp_path):
    def picture(*flags):
        run("lecture", "bin", "-o", tmp_path / "bin.png", *flags)
        return (tmp_path / "bin.png").read_bytes()

    assert picture() == picture("--slide", "bound") != picture("--slide", "marbles")
    assert "bound, marbles, hypotheses" in run("lecture", "bin").err


def test_changes_to_a_figure_are_saved(tmp_path):
    lesson = cutline.lecture("diagram")
    lesson.figure.suptitle("Week 2")
    lesson.save(tmp_path / "d.svg")
    assert "Week 2" in (tmp_path / "d.svg").read_text()


def test_a_gif_has_a_frame_for_each_update(tmp_path):
    lesson = cutline.lecture("perceptron", runs=1, points=10)
    lesson.save(tmp_path / "line.gif")
    with Image.open(tmp_path / "line.gif") as gif:
        assert gif.n_frames == lesson.numbers["updates"] > 2
