"""cutline threshold"""

from cutline.cli.flags import Caps, Guarantee, Labels, Reading, merged
from cutline.cli.shared import Data, Json, Output, Report, print_json, print_text
from cutline.cli.summary import with_figures
from cutline.jobs.threshold import Cutoff, run_threshold


def run(
    data: Data,
    /,
    *,
    score: str,
    target: str,
    lower: bool = False,
    output: Output = None,
    report: Report = None,
    seed: int = 0,
    json: Json = False,
    labels: Labels = None,
    caps: Caps = None,
    testing: Guarantee = None,
    reading: Reading = None,
) -> None:
    """Find the best cut-off for any model's scores that is proven to keep to a cap.

    The model must not have been trained on these rows.

    Parameters
    ----------
    score
        The column of scores, on any scale. Higher means the label to accept or flag.
    target
        The column of true labels.
    lower
        Lower scores mean that label, as with a distance.
    output
        Save the cut-off in this file, as a rule on the one column.
    seed
        Decides which rows are examined for copies and keys, or plan a test of the bad rate.
    """
    typed = merged(labels, caps, testing, reading)
    tested = run_threshold(data, score, target, lower, seed, output, report, typed)
    if json:
        print_json(with_figures({"threshold": tested.rule.stated_threshold}, tested))
    else:
        print_text(Cutoff.of(tested))
