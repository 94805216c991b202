"""Run the docs' examples, and keep the reference complete."""

import re
import shlex
import shutil
from dataclasses import fields

import pytest

import cutline
from cutline.fitting.options import FitOptions
from cutline.tables.options import ReadOptions
from tests.support import ROOT

PAGES = {path.name: path for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"))}
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture
def in_a_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("in_a_clone")
@pytest.mark.parametrize(
    "page", sorted(name for name, path in PAGES.items() if BLOCK.search(path.read_text()))
)
def test_examples_run(page, run):
    for kind, code in BLOCK.findall(PAGES[page].read_text()):
        if kind == "python":
            exec(code, {})
        for command, shown in re.findall(r"^\$ cutline (.*)\n((?:[^$\n].*\n|\n)*)", code, re.M):
            result = run(*shlex.split(command))
            assert result.status == (3 if "ALARM" in shown else 0), result.err
            lines = (line.split("...")[0] for line in shown.splitlines())
            assert [line for line in lines if line not in result.out] == []


@pytest.mark.usefixtures("in_a_clone")
def test_the_readmes_commands_are_the_real_ones(run):
    job, tests = re.findall(r"^```sh\n(.*)\n```", PAGES["README.md"].read_text(), re.MULTILINE)[:2]
    assert "is proven" in run(*shlex.split(job.split("bin/cutline ")[1])).out
    assert tests in (ROOT / ".ci/run").read_text()


def test_the_reference_names_every_flag_and_public_name():
    flags = (
        PAGES["commands.md"].read_text()
        + PAGES["tables.md"].read_text()
        + PAGES["scale.md"].read_text()
    )
    for field in (*fields(FitOptions), *fields(ReadOptions)):
        assert f"--{field.name.replace('_', '-')}" in flags
    assert [n for n in cutline.__all__ if n not in PAGES["python.md"].read_text()] == [
        "__version__"
    ]


def test_links_lead_somewhere():
    for path in PAGES.values():
        for link, anchor in re.findall(r"\]\(([^)#:]+)#?([^):]*)\)", path.read_text()):
            assert (path.parent / link).exists(), (path.name, link)
            assert (
                not anchor
                or f"# {anchor.replace('-', ' ')}\n" in (path.parent / link).read_text().lower()
            )
