"""Groups of options as flags under headings."""

from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from cutline.certifying.aims import CapOptions, CostOptions, LabelOptions
from cutline.certifying.certify import GuaranteeOptions
from cutline.tables.options import ReadOptions

Typed = dict[str, Any] | None


def flags(options: type, heading: str, place: int, **parsing: Any) -> Any:
    """The options as flags under a heading. They arrive as a dict of just those that were typed.

    A spec can then fill in the others, and be overridden even by a flag at its default.
    """
    typed = type(options.__name__, (options,), {"__new__": lambda _, **given: given})
    typed.__doc__ = options.__doc__
    group = Group(heading, sort_key=place)
    return Annotated[typed | None, Parameter(name="*", group=group, **parsing)]


def merged(*groups: Typed) -> dict[str, Any]:
    return {key: value for typed in groups for key, value in (typed or {}).items()}


if TYPE_CHECKING:
    Labels = Typed
    Costs = Typed
    Caps = Typed
    Guarantee = Typed
    Reading = Typed
else:
    Labels = flags(LabelOptions, "Labels", 1)
    Costs = flags(CostOptions, "What mistakes cost", 2)
    Caps = flags(CapOptions, "Caps", 3)
    Guarantee = flags(GuaranteeOptions, "The guarantee", 7)
    Reading = flags(ReadOptions, "Reading files", 8, negative_bool="no-", negative=None)
