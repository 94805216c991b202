"""cutline threshold"""

from cutline.cli.flags import Caps, Guarantee, Labels, Reading, merged
from cutline.cli.shared import Data, Json, Output, Report, print_json, print_text
from cutline.jobs.threshold import threshold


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
    terms: Guarantee = None,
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
    typed = merged(labels, caps, terms, reading)
    found = threshold(
        data, score, target, lower=lower, seed=seed, output=output, report=report, **typed
    )
    if json:
        print_json({"threshold": found.threshold, "guarantee": found.guarantee})
    else:
        print_text(found)
