"""cutline threshold"""

from cutline.certifying.threshold import threshold
from cutline.cli.shared import AS_DETECTED, Data, Json, Reading, print_json, print_text


def run(
    data: Data,
    /,
    *,
    score: str,
    target: str,
    accept: str,
    max_false_accept: str,
    lower: bool = False,
    group: str | None = None,
    confidence: str = "0.95",
    tries: int = 1,
    seed: int = 0,
    keep_copies: bool = False,
    independent: bool = False,
    json: Json = False,
    reading: Reading = AS_DETECTED,
) -> None:
    """Find the lowest cut-off for any model's scores that keeps false accepts under a cap.

    The model must not have been trained on these rows.

    Parameters
    ----------
    score
        The column of scores, on any scale. Higher means the accepted label.
    target
        The column of true labels.
    accept
        The label to accept.
    max_false_accept
        The share of the other label that may be accepted, as in 0.1%.
    lower
        Lower scores mean the accepted label, as with a distance.
    group
        A column that names rows which belong together, such as one person's.
    confidence
        The chance that each claim holds.
    tries
        How many models these rows are used to choose among.
    seed
        Decides which rows of a large table are examined for copies and keys.
    keep_copies
        Treat identical rows as separate cases.
    independent
        Rows (or groups) are independent, whatever values they share.
    """
    cutoff = threshold(
        data,
        score,
        target,
        accept,
        max_false_accept,
        lower=lower,
        group=group,
        confidence=confidence,
        tries=tries,
        seed=seed,
        keep_copies=keep_copies,
        independent=independent,
        **vars(reading),
    )
    if json:
        print_json({"threshold": cutoff.threshold, "guarantee": cutoff.guarantee})
    else:
        print_text(cutoff)
