"""What `--json` says of a rule."""

from typing import TYPE_CHECKING

from cutline.rule.record import Record

if TYPE_CHECKING:
    from cutline.certifying.certify import Tested


def with_figures(said: dict[str, object], tested: "Tested") -> dict[str, object]:
    """With the figures of the report."""
    from cutline.report.validation import validate  # Matplotlib takes long to import.

    return said | {"guarantee": tested.guarantee, "validation": validate(tested)}


def summary(rule: Record) -> dict[str, object]:
    training = rule.training
    return {
        "task": rule.task,
        "target": rule.target.name,
        "labels": [label.value for label in rule.target.labels],
        "rows": training.rows,
        "columns": {column.name: column.kind for column in rule.columns},
        "features": training.features,
        "learner": training.learner,
        "search": training.search,
        "decisive": training.decisive,
        "edited": rule.edited,
        "threshold": rule.threshold,
        "formula": rule.formula,
        "guarantee": rule.guarantee,
    }
