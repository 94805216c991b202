"""The seal that ties a guarantee to the formula that it was measured on."""

import hashlib
from typing import Any

import msgspec


def seal_of(*parts: object) -> str:
    """A hash of what the parts mean, however their JSON is laid out or its numbers are spelt."""
    return hashlib.sha256(msgspec.msgpack.encode(_plain(parts), order="sorted")).hexdigest()[:32]


def _plain(value: Any) -> Any:
    """The value as plain data, without keys that are null, 0 or empty.

    A key that is added later then breaks no older seal.
    """
    if isinstance(value, msgspec.Struct):
        fields = msgspec.structs.asdict(value) | {"tag": value.__struct_config__.tag}
        return {key: _plain(own) for key, own in fields.items() if own}
    if isinstance(value, tuple | list):
        return list(map(_plain, value))
    return value + 0.0 if type(value) in (int, float) else value
