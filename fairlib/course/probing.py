"""Step two of a check: get plain values from the learner's code.

This is the only part of a check that runs in a student's kernel during grading.
It knows no reference answer and reaches no judgement.
"""

import __future__

import copy
import inspect
import math
import pkgutil
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from types import FrameType
from typing import Any

import numpy as np

from fairlib.course.blanks import has_blank

Plain = Any  # None, bool, int, float, str, or lists and string-keyed dicts of these
Observation = dict[str, Plain]

MAX_VALUES = 200_000


@dataclass(frozen=True)
class Request:
    """Everything that the learner's kernel is told about an exercise.

    Without `cases`, the values of the names in `needs` are the answer. With them, `needs` names
    one function, which is called on each case, through the source in `probe` if there is any.
    """

    needs: tuple[str, ...]
    cases: tuple[dict[str, Any], ...] | None = None
    probe: str | None = None
    bans: tuple[str, ...] = ()


def observe(request: Request, namespace: Mapping[str, Any]) -> list[Observation]:
    """Return one JSON-safe observation for each needed name, or for each case.

    An observation has exactly one of the keys "blank", "value", "error" and "banned".
    The value under "blank" is "in part" for an answer that was begun and still holds a `...`.
    """
    if request.cases is None:
        return [_observe_value(namespace.get(name)) for name in request.needs]
    answer = namespace.get(request.needs[0])
    if is_blank(answer):
        return [{"blank": True} for _ in request.cases]
    return [_observe_call(request, answer, case) for case in request.cases]


def plain(value: Any) -> Plain:
    """Reduce a value to JSON types, so that no learner-defined `__eq__` takes part in judging."""
    if isinstance(value, float) and math.isfinite(number := float(value)):
        return number  # vetting a problem set's draws asks this millions of times
    remaining = MAX_VALUES

    def convert(item: Any) -> Plain:
        nonlocal remaining
        remaining -= 1
        if remaining < 0:
            raise ValueError(f"the answer holds more than {MAX_VALUES:,} values")
        if item is Ellipsis:
            raise NotImplementedError
        if item is None:
            return None
        if isinstance(item, bool | np.bool_):
            return bool(item)
        if isinstance(item, Integral):
            return int(item)
        if isinstance(item, Real | Decimal):
            return float(item) if np.isfinite(float(item)) else str(float(item))
        if isinstance(item, str):
            return str(item)
        if isinstance(item, Mapping):
            return {str(key): convert(entry) for key, entry in item.items()}
        if isinstance(item, set | frozenset):
            return sorted(map(convert, item))
        if hasattr(item, "__array__"):
            array = np.asarray(item)
            return convert(array.item() if array.ndim == 0 else list(array))
        if isinstance(item, Sequence | Iterator):
            return [convert(entry) for entry in item]
        raise TypeError(f"expected numbers or text, but got a {type(item).__name__}")

    return convert(value)


def is_blank(value: Any) -> bool:
    return value is None or value is Ellipsis


def _observe_value(value: Any) -> Observation:
    if is_blank(value):
        return {"blank": True}
    try:
        return {"value": plain(value)}
    except NotImplementedError:
        return {"blank": "in part"}
    except (TypeError, ValueError, RecursionError) as error:
        return {"error": str(error)}


def _observe_call(request: Request, answer: Any, case: dict[str, Any]) -> Observation:
    banned_calls: list[str] = []
    watch = _watcher(request.bans, banned_calls)

    def watched_answer(*args: Any, **kwargs: Any) -> Any:
        # Watching every call makes code several times slower, so it is done only for a ban.
        with _profiling(watch) if request.bans else nullcontext():
            result = answer(*args, **kwargs)
            # A generator does its work when read, so read it while it is watched.
            if inspect.isgenerator(result):
                result = [item for _, item in zip(range(MAX_VALUES), result, strict=False)]
        if result is Ellipsis:
            raise NotImplementedError
        if result is None:
            raise TypeError("the function returned nothing; is a `return` missing?")
        return result

    inputs = copy.deepcopy(case)  # the learner's code may change its arguments
    try:
        if request.probe is None:
            result = watched_answer(*inputs.values())
        else:
            result = _compile_probe(request.probe)(watched_answer, **inputs)
        observation = {"value": plain(result)}
    except NotImplementedError:
        observation = {"blank": True}
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"[:500]
        observation = {"blank": "in part"} if has_blank(answer) else {"error": cause}
    return {"banned": banned_calls[0]} if banned_calls else observation


def _compile_probe(source: str) -> Callable[..., Any]:
    defined: dict[str, Any] = {}
    # Postponed annotations may name types that the probe does not import.
    exec(
        compile(source, "<probe>", "exec", __future__.annotations.compiler_flag),
        {"np": np},
        defined,
    )
    (probe,) = defined.values()
    return probe


@contextmanager
def _profiling(watch: Callable[[FrameType, str, Any], None]) -> Iterator[None]:
    previous, in_threads = sys.getprofile(), threading.getprofile()
    threading.setprofile(watch)
    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(previous)
        threading.setprofile(in_threads)


def _watcher(bans: tuple[str, ...], found: list[str]) -> Callable[[FrameType, str, Any], None]:
    """Watch the calls that really happen: an alias or a helper function cannot hide one."""
    packages: dict[str, str] = {}
    classes: dict[type, str] = {}
    functions: dict[Any, str] = {}
    for name in bans:
        target = pkgutil.resolve_name(name)
        if inspect.ismodule(target):
            packages[f"{name}."] = name
        elif inspect.isclass(target):
            classes[target] = name
        else:
            functions[inspect.unwrap(target).__code__] = name
    prefixes = tuple(packages)

    def watch(frame: FrameType, event: str, _: Any) -> None:
        if event != "call" or found or frame.f_globals is globals():
            return
        module = f"{frame.f_globals.get('__name__')}."
        if module.startswith(prefixes):
            found.extend(name for prefix, name in packages.items() if module.startswith(prefix))
        elif frame.f_code in functions:
            found.append(functions[frame.f_code])
        elif classes and frame.f_code.co_name == "__init__":
            created = type(frame.f_locals.get("self"))
            found.extend(name for cls, name in classes.items() if issubclass(created, cls))

    return watch
