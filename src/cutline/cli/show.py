"""cutline show"""

from cutline.cli.shared import Json, RuleFile, print_json, print_text
from cutline.cli.summary import summary
from cutline.front import load
from cutline.words.screen import screen


def run(rule: RuleFile, /, *, json: Json = False) -> None:
    """Print every line of a rule, its fallbacks for missing values, and its guarantee."""
    if json:
        print_json(summary(load(rule)))
    else:
        print_text(screen(load(rule), whole=True))
