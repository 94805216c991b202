"""The document: a `Scorecard` for two classes, and otherwise a `RegressionModel`.

Evaluators add up a model's parts in an order of their own. So the outputs `score` and `prediction`
are worked out from left to right in derived fields, as Python does.
"""

from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from cutline.exports.pmml.elements import (
    Given,
    apply,
    constant,
    element,
    field,
    first_of,
    is_finite,
    serialised,
)
from cutline.exports.pmml.fields import Fields
from cutline.exports.request import Request
from cutline.figures import visible
from cutline.objectives import TwoClasses
from cutline.progress import notes
from cutline.terms import expressions as tree
from cutline.version import __version__
from cutline.words.reasons import Reason

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
_TERMS_PER_FIELD = 20
_TYPES = {bool: "boolean", int: "integer", float: "double", str: "string"}


def to_pmml(request: Request) -> str:
    fields, is_card = Fields(request), isinstance(request.rule.objective, TwoClasses)
    formula = request.rule.formula
    sums = [
        _sum(fields, f"sum {k}", start, [p.lowered(k) for p in formula.terms])
        for k, start in enumerate(formula.intercepts)
    ]
    output = element("Output", *_outputs(request, fields, sums))
    schema = element(
        "MiningSchema", *(element("MiningField", name=name) for name in fields.columns)
    )
    if is_card:
        model = _scorecard(request, fields, schema, output)
    else:
        model = _regression(request, fields, sums, schema, output)
    inputs = [
        element("DataField", name=n, optype="categorical", dataType="string")
        for n in fields.columns
    ]
    maker = element("Application", name="cutline", version=__version__)
    document = element(
        "PMML",
        element("Header", maker, description=visible(" ".join(request.about))),
        element("DataDictionary", *inputs, numberOfFields=len(inputs)),
        element("TransformationDictionary", *fields.derived),
        model,
        xmlns=_NAMESPACE,
        version="4.4",
    )
    return serialised(document)


def _sum(fields: Fields, name: str, start: float, addends: list[tree.Expression]) -> Element:
    """The field of a sum from left to right, in runs so that no expression nests deeply."""
    total = constant(start)
    for at, addend in enumerate(addends, 1):
        total = apply("+", total, fields.written(addend))
        total = total if at % _TERMS_PER_FIELD else field(fields.derive(f"{name} to {at}", total))
    return field(fields.derive(name, total))


def _output_name(fields: Fields, wanted: str) -> str:
    """The wanted name, or another if an input has it, since both share one set of names."""
    if (name := fields.new_name(wanted)) != wanted:
        notes.warning("An input is named %r, so PMML gives that result as %r.", wanted, name)
    return name


def _outputs(request: Request, fields: Fields, sums: list[Element]) -> Iterator[Element]:
    """The output fields.

    A row with a cell that cannot be read, or with a score that overflows, gets no results.
    """
    rule, formula = request.rule, request.rule.formula
    is_read = apply("and", *fields.readable, *map(is_finite, sums), apply("equal", 1, 1))
    is_read = field(fields.derive("is readable", is_read, "boolean"))

    def output(name: str, value: Given, kind: str = "double") -> Element:
        scale = "continuous" if kind == "double" else "categorical"
        shown = apply("if", is_read, value)
        return element(
            "OutputField",
            shown,
            name=_output_name(fields, name),
            optype=scale,
            dataType=kind,
            feature="transformedValue",
        )

    moves = [part.lowered(0) for part in formula.cut_off_terms]
    cut_off = _sum(fields, "row's cut-off", formula.threshold, moves)
    score = apply("max", *sums) if len(sums) > 1 else sums[0]
    labels = [own.value for own in rule.target.labels]
    kind = _TYPES[type(labels[0])] if len(set(map(type, labels))) == 1 else "double"
    given = [_label(own, kind) for own in labels]
    yield output("prediction", _prediction(given, sums, score, cut_off), kind)
    yield output("score", score)
    if formula.cut_off_terms:
        yield output("cut_off", cut_off)
    yield from map(output, request.probability_names, _probabilities(request, sums))
    is_adverse = apply("greaterThan" if rule.target.flags else "lessOrEqual", sums[0], cut_off)
    for name, text in zip(request.reason_names, _ranked(request, fields), strict=False):
        yield output(name, text if request.all_reasons else apply("if", is_adverse, text), "string")


def _prediction(
    labels: list[Element], sums: list[Element], score: Element, cut_off: Element
) -> Element:
    """The amount, the label that the cut-off gives, or the first label with the largest score."""
    if not labels:
        return score
    if len(labels) == 2:
        return apply("if", apply("greaterThan", score, cut_off), labels[1], labels[0])
    is_largest = (apply("equal", own, score) for own in sums)
    return first_of(list(zip(is_largest, labels[:-1], strict=False)), labels[-1])


def _label(value: object, kind: str) -> Element:
    made = constant(str(value).lower() if kind == "boolean" else str(value))
    if kind != "string":
        made.set("dataType", kind)
    return made


def _probabilities(request: Request, sums: list[Element]) -> Iterator[Element]:
    if not (found := request.calibration):
        return
    for own in sums:
        if len(sums) == 1:
            odds = [
                constant(1),
                apply("exp", apply("-", -found.offset, apply("*", found.slope, own))),
            ]
        else:
            odds = [apply("exp", apply("*", found.slope, apply("-", other, own))) for other in sums]
        yield apply("/", 1, apply("sum", *odds))


def _ranked(request: Request, fields: Fields) -> Iterator[Element]:
    """The text of each rank. Evaluators differ on ties, and give reason codes that lost nothing."""
    left = [
        field(fields.derive(f"{own.column} lost", fields.written(own.lost)))
        for own in request.possible
    ]
    texts = [
        field(fields.derive(f"{own.column} reason", fields.written(own.which, own.texts), "string"))
        for own in request.possible
    ]
    if not left:
        return
    for rank in range(1, request.reasons + 1):
        most = field(fields.derive(f"loss {rank}", apply("max", 0, *left)))
        arms: list[tuple[Element, Given]] = [
            (apply("equal", own, most), at) for at, own in enumerate(left)
        ]
        has_loss = apply("greaterThan", most, 0)
        worst = field(fields.derive(f"worst {rank}", apply("if", has_loss, first_of(arms, -1), -1)))
        is_worst = [apply("equal", worst, at) for at in range(len(left))]
        text = first_of(list(zip(is_worst, texts[:-1], strict=False)), texts[-1])
        yield apply("if", apply("greaterThan", most, 0), text)
        left = [
            field(fields.derive(f"left {rank} {at}", apply("if", test, 0, own)))
            for at, (test, own) in enumerate(zip(is_worst, left, strict=True))
        ]


def _scorecard(request: Request, fields: Fields, schema: Element, output: Element) -> Element:
    """A characteristic for each column, with an attribute for each of its reasons."""
    rule = request.rule
    characteristics = [_characteristic(fields, own) for own in replace(request, reasons=1).possible]
    nothing = element("Attribute", element("True"), partialScore=0, reasonCode="none")
    empty = element("Characteristic", nothing, name="none", baselineScore=0)
    return element(
        "Scorecard",
        schema,
        output,
        element("Characteristics", *characteristics or [empty]),
        functionName="regression",
        initialScore=repr(rule.formula.intercepts[0]),
        useReasonCodes="true",
        reasonCodeAlgorithm="pointsAbove" if rule.target.flags else "pointsBelow",
        baselineMethod="other",
    )


def _characteristic(fields: Fields, reason: Reason) -> Element:
    line = fields.derive(f"{reason.column} line", fields.written(reason.which))
    points = ""
    if not reason.weights:
        points = fields.derive(f"{reason.column} points", fields.written(reason.points))
    attributes = []
    for at, text in enumerate(reason.texts):
        test = element("SimplePredicate", field=line, operator="equal", value=at)
        attributes.append(element("Attribute", test, reasonCode=text))
        if reason.weights:
            attributes[-1].set("partialScore", repr(reason.weights[at]))
        else:
            attributes[-1].append(element("ComplexPartialScore", field(points)))
    return element(
        "Characteristic", *attributes, name=reason.column, baselineScore=repr(reason.reference)
    )


def _regression(
    request: Request, fields: Fields, sums: list[Element], schema: Element, output: Element
) -> Element:
    """Its own result is the amount, or with more classes the largest score."""
    formula = request.rule.formula
    if len(formula.intercepts) > 1:
        start, names = 0.0, [fields.derive("largest score", apply("max", *sums))]
    else:
        start = formula.intercepts[0]
        names = [
            fields.derive(f"term {at}", fields.written(own.lowered(0)))
            for at, own in enumerate(formula.terms, 1)
        ]
    predictors = (element("NumericPredictor", name=name, coefficient=1) for name in names)
    table = element("RegressionTable", *predictors, intercept=repr(start))
    return element("RegressionModel", schema, output, table, functionName="regression")
