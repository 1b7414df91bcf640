"""A hash of a function's code, so that an edit is noticed where its revision was not changed."""

import dis
import functools
import hashlib
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType


def fingerprint(policy: object) -> str:
    """It covers the code and plain values that the function reaches, in its module and its closure."""
    if not (isinstance(policy, functools.partial) or inspect.isroutine(policy)):
        policy = type(policy).__call__
    return hashlib.sha256(_describe(policy, set()).encode()).hexdigest()[:16]


def _describe(value: object, seen: set[FunctionType]) -> str:
    """Leaves out line numbers, addresses, and lists, models and all else that may change as it is used."""
    if isinstance(value, functools.partial):
        value = (value.func, value.args, tuple(value.keywords.items()))
    elif inspect.ismethod(value):
        return _describe(value.__func__, seen)
    elif isinstance(value, FunctionType) and value not in seen:
        seen.add(value)
        defaults = (value.__defaults__, tuple((value.__kwdefaults__ or {}).items()))
        value = (value.__code__, defaults, tuple(_outer_values(value)))
    elif isinstance(value, CodeType):
        value = (value.co_code, value.co_names, value.co_freevars, value.co_consts)
    if isinstance(value, frozenset):
        return repr(sorted(_describe(item, set(seen)) for item in value))
    if isinstance(value, tuple):
        return "(" + ",".join(_describe(item, seen) for item in value) + ")"
    return repr(value) if isinstance(value, str | bytes | int | float) else "?"


def _outer_values(function: FunctionType) -> Iterator[object]:
    """What the function reads from outside. A name that it assigns to, such as a counter, is left out."""
    steps = list(_instructions(function.__code__))
    assigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if name not in assigned:
            try:
                yield cell.cell_contents
            except ValueError:
                yield None
    for name in sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"} - assigned):
        value = function.__globals__.get(name)
        if not isinstance(value, FunctionType) or value.__module__ == function.__module__:
            yield value


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
