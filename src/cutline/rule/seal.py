"""The seal that ties a guarantee to the formula that it was measured on."""

import hashlib
from typing import Any

import msgspec


def seal_of(*parts: object) -> str:
    """A hash of what the parts mean, however their JSON is laid out or its numbers are spelt."""
    plain = _normalised(msgspec.to_builtins(parts))
    return hashlib.sha256(msgspec.msgpack.encode(plain, order="sorted")).hexdigest()[:32]


def _normalised(value: Any) -> Any:
    """Without nulls, so that a key which a later release adds breaks no older seal."""
    if isinstance(value, dict):
        return {key: _normalised(own) for key, own in value.items() if own is not None}
    if isinstance(value, list | tuple):
        return [_normalised(own) for own in value]
    return value + 0.0 if type(value) in (int, float) else value
