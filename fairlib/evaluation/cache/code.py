"""What a function, class or module depends on, read from memory and never from its file.

A file may have been edited since it was imported, and a notebook's cell has none. Bytecode
also leaves out what does not matter: comments, line numbers and the numbers of cells.
"""

import builtins
import dis
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from importlib import import_module
from inspect import ismodule
from itertools import takewhile
from types import CodeType, FunctionType, ModuleType
from typing import Any

from fairlib.evaluation.cache.libraries import versions_behind

Address = tuple[str, str]  # a module, and a dotted name in it; empty for the module itself

_IMMUTABLE_TYPE = 1 << 8
_LOADS_GLOBAL, _LOADS_ATTRIBUTE = ("LOAD_GLOBAL", "LOAD_NAME"), ("LOAD_ATTR", "LOAD_METHOD")
# With these, code can reach what its own text does not name.
_HIDDEN_REACH = (globals, eval, exec, __import__, import_module, sys.modules)
# Python's own notes on a class or a module, some of which appear only when it is first pickled.
_BOOKKEEPING = re.compile(
    r"_abc_impl|__(dict|weakref|module|doc|slotnames|firstlineno|annotat\w+|builtins|cached|file"
    r"|loader|path|spec|warningregistry)__"
)


def at_address(address: Address) -> Any:
    module, name = address
    return reduce(getattr, filter(None, name.split(".")), sys.modules[module])


def address_of(value: Any) -> Address | None:
    """Where an import would find this very object, if anywhere."""
    with suppress(Exception):
        if isinstance(value, ModuleType):
            address = value.__name__, ""
        else:
            address = value.__module__, getattr(value, "__qualname__", None) or value.__name__
        if _is_built_in(value) or at_address(address) is value:
            return address
    return None


def _is_built_in(value: Any) -> bool:
    return isinstance(value, type) and bool(value.__flags__ & _IMMUTABLE_TYPE)


def library_name(value: Any) -> list[Any] | None:
    """The address and the versions that stand for a library's code; None for any other."""
    address = address_of(value)
    versions = versions_behind(address[0]) if address else None
    return None if versions is None else [address, versions]


def contents_of_class(kind: type) -> list[Any]:
    if _is_built_in(kind):
        raise TypeError(f"{kind.__name__} is compiled code that belongs to no installed library")
    return [kind.__qualname__, type(kind), kind.__bases__, namespace(kind)]


def namespace(owner: type | ModuleType) -> dict[str, Any]:
    return {
        name: vars(owner)[name] for name in sorted(vars(owner)) if not _BOOKKEEPING.fullmatch(name)
    }


def contents_of_bytecode(code: CodeType) -> list[Any]:
    arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
    names = code.co_name, code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    return [code.co_code, code.co_exceptiontable, code.co_consts, arguments, names]


def contents_of_function(function: FunctionType, addresses: set[Address]) -> list[Any]:
    """Its code and all that the code reads. What it reads from modules is added to `addresses`."""
    closure = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # A cell is empty until its variable is assigned.
            closure.append(cell.cell_contents)
    # A library may have made this function, as a decorator does. Then its version stands for
    # its globals.
    reads = versions_behind(function.__globals__.get("__name__", ""))
    if reads is None:
        reads = list(_reads(function.__code__, function.__globals__, addresses))
    defaults = function.__defaults__, function.__kwdefaults__
    return [function.__name__, function.__code__, defaults, closure, vars(function), reads]


def _reads(code: CodeType, scope: dict[str, Any], addresses: set[Address]) -> Iterator[Any]:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for place, step in enumerate(steps):
        if step.opname in _LOADS_GLOBAL:
            following = takewhile(lambda s: s.opname in _LOADS_ATTRIBUTE, steps[place + 1 :])
            name, attributes = step.argval, [each.argval for each in following]
            value = scope.get(name, vars(builtins).get(name))
            inside = vars(value).get(attributes[0]) if attributes and ismodule(value) else value
            if any(inside is hidden for hidden in _HIDDEN_REACH):
                used = ".".join([name, *attributes[:1]])
                raise TypeError(f"{code.co_qualname} uses {used}, which can reach any code")
            if name in scope:
                yield name, _followed(value, attributes, addresses)
        elif step.opname == "IMPORT_NAME":
            level, names = steps[place - 2].argval, steps[place - 1].argval
            with suppress(ImportError):
                module = __import__(step.argval, scope, None, names, level)
                yield [_followed(module, [n], addresses) for n in names] if names else module
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _reads(inner, scope, addresses)


def _followed(value: Any, attributes: list[str], addresses: set[Address]) -> Any:
    """Follow `helpers.scale` into the user's module, so that the rest of it may change."""
    for name in attributes:
        if not isinstance(value, ModuleType) or library_name(value) or not hasattr(value, name):
            break
        addresses.add((value.__name__, name))
        value = getattr(value, name)
    return value
