"""What `--json` says of a rule."""

from cutline.rule.record import Record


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
