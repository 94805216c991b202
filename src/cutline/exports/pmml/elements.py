"""Builders of PMML's XML elements, and the text of a finished document."""

import re
from xml.etree.ElementTree import Element, indent, tostring
from xml.sax.saxutils import unescape

from cutline.errors import CutlineError
from cutline.exports import readable

Given = Element | str | float
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CDATA_BREAKS = re.compile(r"(\r)|(?<=\]\])(?=>)")


def element(tag: str, *children: Element, **attributes: object) -> Element:
    made = Element(tag, {key: _in_xml(str(value)) for key, value in attributes.items()})
    made.extend(children)
    return made


def _in_xml(text: str) -> str:
    if _NOT_IN_XML.search(text):
        raise CutlineError(f"PMML cannot hold {text!r}, which has a control character.")
    return text


def constant(value: Given) -> Element:
    if isinstance(value, Element):
        return value
    if isinstance(value, str) and len(pieces := [p for p in _CDATA_BREAKS.split(value) if p]) > 1:
        return apply("concat", *pieces)
    made = element("Constant", dataType="string" if isinstance(value, str) else "double")
    made.text = _in_xml(value) if isinstance(value, str) else repr(float(value))
    return made


def serialised(document: Element) -> str:
    """With text constants as CDATA, since pypmml drops all that comes before an escape or a `]`."""

    def as_cdata(found: re.Match[str]) -> str:
        return found[1] + ("&#13;" if found[2] == "\r" else f"<![CDATA[{unescape(found[2])}]]>")

    indent(document)
    text = tostring(document, "unicode")
    text = re.sub(r'(<Constant dataType="string">)([^<]+)', as_cdata, text)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}'


def apply(function: str, *arguments: Given) -> Element:
    return element("Apply", *map(constant, arguments), function=function)


def field(name: str) -> Element:
    return element("FieldRef", field=name)


def is_finite(number: Element) -> Element:
    return apply("lessThan", apply("abs", number), readable.LARGEST)


def first_of(arms: list[tuple[Element, Given]], otherwise: Given) -> Element:
    """The value of the first arm whose condition holds. Halves nest, so that it stays shallow."""
    if len(arms) < 2:
        return apply("if", *arms[0], otherwise) if arms else constant(otherwise)
    early, late = arms[: len(arms) // 2], arms[len(arms) // 2 :]
    if len(arms) < 16:
        return apply("if", *arms[0], first_of(arms[1:], otherwise))
    in_early = apply("or", *(test for test, _ in early))
    return apply("if", in_early, first_of(early[:-1], early[-1][1]), first_of(late, otherwise))
