import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import cutline
from cutline import CutlineError
from cutline.output import check_outputs, destination
from tests.support import labelled


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder and the home, with tables in `d` and links to one of them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("d").mkdir()
    for seed, name in enumerate("abc"):
        labelled(200, seed).write_csv(f"d/{name}.csv")
    os.link("d/b.csv", "hard.csv")
    os.symlink("d/b.csv", "soft.csv")
    os.symlink("d", "e")


@pytest.mark.parametrize("data", ["d", "e", "d/*.csv", "**/b.csv", "~/d", "hard.csv", "soft.csv"])
@pytest.mark.parametrize("output", ["d/b.csv", "e/b.csv", "~/d/b.csv", "hard.csv", "soft.csv"])
def test_an_input_is_not_replaced_under_any_name(run, data, output):
    before = Path("d/b.csv").read_bytes()
    for arguments in (
        (data, "-o", output),
        (data, "--report", output),
        ("d/a.csv", "--test", data, "-o", output),
    ):
        result = run("fit", *arguments, "--target", "y")
        assert (result.status, "would replace" in result.err) == (2, True)
    assert Path("d/b.csv").read_bytes() == before


def test_nor_is_the_file_behind_standard_input(run, monkeypatch):
    with open("d/b.csv") as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert "would replace" in run("fit", "-", "--target", "y", "-o", "d/b.csv").err
        assert run("fit", "-", "--target", "y", "-o", "r.json").status == 0


@pytest.mark.parametrize("names", ["d", "d/*.csv", ["d/a.csv", "d/c.csv", "d/b.csv"]])
def test_nor_a_file_that_a_lazy_frame_scans(names):
    scan = pl.scan_csv(names)
    for frame in (scan, pl.concat([labelled().lazy(), scan.filter(pl.col("a") < 9)])):
        with pytest.raises(CutlineError, match="would replace"):
            cutline.fit(frame, "y", output="d/b.csv")


def test_a_rule_from_a_lazy_frame_may_replace_an_earlier_one():
    for _ in range(2):
        cutline.fit(pl.scan_csv("d/a.csv"), "y", features="linear", output="rule.json")


def test_nor_a_name_in_other_case():
    if not Path("d/B.CSV").exists():
        pytest.skip("this file system tells cases apart")
    with pytest.raises(CutlineError, match="would replace"):
        check_outputs(["d/B.CSV"], ["d/b.csv"])


@pytest.mark.parametrize(
    "names", [("d/r", "e/r"), ("r", "R"), ("\xe9", "e\u0301"), ("hard.csv", "soft.csv")]
)
def test_two_outputs_are_two_files(names):
    with pytest.raises(CutlineError, match="would replace"):
        check_outputs(names, [])


def test_other_files_may_be_written():
    Path("d/rule.json").touch()
    inputs = ["d", "d/*.csv", "-", None, "absent.csv", labelled(), labelled().lazy(), os.devnull]
    check_outputs(["d/rule.json", "d/new.csv", os.devnull, os.devnull, None], inputs)
    cutline.fit("d", "y", output="~/r.json")
    assert cutline.load("r.json").target.name == "y"


@pytest.mark.parametrize(
    "name", ["/dev/stdout", "/dev/stderr", "/dev/fd/1", "/proc/self/fd/1", "link"]
)
def test_a_stream_is_added_to_in_order(name):
    os.symlink("/dev/stdout", "link")
    if not Path(name).parent.exists():
        pytest.skip("this system has no such name")
    code = f"""if True:
        from cutline.output import check_outputs, destination
        print("two")
        check_outputs([{name!r}], ["d"])
        with destination({name!r}) as file:
            file.write(b"three ")
        print("four")"""
    Path("log").write_text("one\n")
    with open("log", "a") as log:
        subprocess.run([sys.executable, "-c", code], stdout=log, stderr=log, check=True)
    assert Path("log").read_text().split() == ["one", "two", "three", "four"]


def write(path, content, fail):
    with destination(path) as file:
        file.write(content)
        file.flush()
        if fail:
            raise CutlineError("Refused.")


@pytest.mark.parametrize("size", [10, 20_000_000])
def test_nothing_is_printed_unless_the_block_ends_well(capsysbinary, size):
    with pytest.raises(CutlineError, match="Refused"):
        write(None, b"a" * size, fail=True)
    write(None, b"b" * size, fail=False)
    assert capsysbinary.readouterr().out == b"b" * size


def test_nor_does_anything_reach_a_pipe():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with pytest.raises(CutlineError, match="Refused"):
            write("pipe", b"a", fail=True)
        write("pipe", b"b", fail=False)
        assert reader.read() == b"b"
