"""Options that are written once, as dataclasses, and serve as flags and as Python keywords."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields
from difflib import get_close_matches
from functools import wraps
from typing import Any, TypeVar, cast

from cutline.errors import CutlineError, for_the_caller

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

_SECTION = "Parameters\n----------\n"


class UnknownKeyword(CutlineError, TypeError):
    """A keyword that the function does not take."""


def takes(*groups: type) -> Callable[[F], F]:
    """Show the groups' fields, in place of `**flags`, in a function's signature and docstring."""

    def decorate(function: F) -> F:
        own = inspect.signature(function)
        named = {name: p for name, p in own.parameters.items() if p.kind != p.VAR_KEYWORD}
        for field in (field for group in groups for field in fields(group)):
            keyword = inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY)
            named.setdefault(
                field.name, keyword.replace(default=field.default, annotation=field.type)
            )

        @wraps(function)
        def checked(*arguments: Any, **given: Any) -> Any:
            for name in given:
                if name not in named:
                    hint = suggestion(name, list(named))
                    raise UnknownKeyword(f"{function.__name__} has no keyword {name!r}.{hint}")
            return function(*arguments, **given)

        text, _, described = (inspect.getdoc(function) or "").partition(_SECTION)
        others = ((inspect.getdoc(group) or "").partition(_SECTION)[2] for group in groups)
        checked.__doc__ = f"{text.rstrip()}\n\n{_SECTION}" + "\n".join([described, *others]).strip()
        checked.__doc__ = for_the_caller(checked.__doc__).replace(
            "Repeat it for more.", "A list gives more."
        )
        cast(Any, checked).__signature__ = own.replace(parameters=list(named.values()))
        return cast(F, checked)

    return decorate


def picked(group: type[T], flags: Mapping[str, Any]) -> T:
    """The group, with those of the flags that are its own."""
    names = (field.name for field in fields(cast(Any, group)))
    return group(**{name: flags[name] for name in names if name in flags})


def suggestion(given: str, known: list[str]) -> str:
    close = get_close_matches(given, known, 1)
    return f" Did you mean {close[0]!r}?" if close else ""
