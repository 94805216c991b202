"""A rule as a notebook shows it."""

from cutline import notebook
from cutline.figures import percent
from cutline.rule.record import Record
from cutline.words import card
from cutline.words.claims import cautions, mistakes_table, sentences
from cutline.words.segments import segment_sentences, segments_table

_DIGITS = 6


def rule_as_html(rule: Record) -> str:
    """The whole card as a table, and then its guarantee."""
    guarantee, target = rule.guarantee, rule.target
    return notebook.shown(
        card.heading(rule),
        notebook.paragraphs([card.row_counts(rule).capitalize()]),
        notebook.table(_lines(rule), 2),
        notebook.paragraphs(card.keys(rule) + card.columns_left_out(rule)),
        notebook.table(mistakes_table(guarantee, target, rule.goal)),
        notebook.paragraphs(sentences(guarantee, target, rule.goal, whole=False) + cautions(rule)),
        notebook.table(segments_table(guarantee, target)),
        notebook.paragraphs(segment_sentences(guarantee)),
    )


def _lines(rule: Record) -> list[list[str]]:
    formula, labels = rule.formula, [label.text for label in rule.target.labels]
    weights = labels if len(labels) > 2 else ["points" if formula.whole_points else "weight"]
    rate = f"share of {labels[0]}" if len(labels) == 2 else ""
    table = [["column", "when", *weights, "rows", rate]]
    if any(formula.intercepts):
        table.append(["(start)", "", *card.weights_text(formula.intercepts, _DIGITS), "", ""])
    for entry in card.all_entries(rule):
        for at, line in enumerate(entry.lines):
            rows = "" if line.rows is None else f"{line.rows:,}"
            bad_rate = "" if line.bad_rate is None else percent(line.bad_rate)
            points = card.weights_text(line.weights, _DIGITS)
            table.append(["" if at else entry.name, line.condition, *points, rows, bad_rate])
    return table if rate else [row[:-1] for row in table]
