"""Writes docs/reference.md from the signatures and docstrings of the public names.

Usage: ./run python scripts/write_reference.py
"""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import traitlets

import workbench as wb
from workbench import course

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
INTRODUCTION = """# API reference

This page is for looking up a call: it has the arguments and the docstring of every public name. To find a function by
its task, see [Python API](api.md), and for the words used here, see [Concepts](concepts.md). In a signature, the
arguments after `*` must be given by name.

It is written by `./run python scripts/write_reference.py`. To change it, edit the docstring and run that command."""
_METHODS = (staticmethod, classmethod, type(lambda: None))
_ATTRIBUTES = (property, functools.cached_property, traitlets.TraitType)


def result_classes() -> list[type]:
    """Classes that users get back but never name. They are found through the API, so that modules can move."""
    makers = (wb.definability, wb.draw, wb.equations, wb.grow_psdd, wb.reproduce, wb.split)
    lawn = wb.example("lawn")
    samples = (lawn.properties, lawn.properties.explain("smooth"), lawn.mpe(), lawn.to_torch())
    classes = [typing.get_type_hints(maker)["return"] for maker in makers] + [type(sample) for sample in samples]
    return sorted(classes, key=lambda cls: cls.__name__)


def members(cls: type) -> dict[str, Any]:
    """The public methods, properties and traits that this package gives a class."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("workbench.")]
    found = {name: inspect.getattr_static(cls, name) for base in ours for name in vars(base) if name[0] != "_"}
    return {name: found[name] for name in sorted(found) if isinstance(found[name], _METHODS + _ATTRIBUTES)}


def docstring(name: str, subject: Any) -> str:
    text = (subject.help if isinstance(subject, traitlets.TraitType) else subject.__doc__) or ""
    # A dataclass without a docstring gets its signature for one.
    return "" if text.startswith(f"{name}(") else inspect.cleandoc(text)


def call(name: str, function: Callable[..., Any]) -> str:
    """The signature without annotations, whose internal aliases would tell a reader nothing."""
    given = inspect.signature(function).parameters.values()
    bare = [parameter.replace(annotation=parameter.empty) for parameter in given if parameter.name != "self"]
    return f"`{name}{inspect.Signature(bare)}`"


def function_entry(name: str, function: Callable[..., Any]) -> Iterator[str]:
    yield from (f"### {name}", call(f"wb.{name}", function), docstring(name, function))


def class_entry(cls: type, *, made_by_users: bool, home: str = "wb") -> Iterator[str]:
    yield f"### {cls.__name__}"
    if made_by_users:
        yield call(f"{home}.{cls.__name__}", cls)
    yield docstring(cls.__name__, cls)
    if dataclasses.is_dataclass(cls) and not made_by_users:
        yield f"Fields: {', '.join(f'`{field.name}`' for field in dataclasses.fields(cls) if field.name[0] != '_')}."
    items = []
    for name, member in members(cls).items():
        full = f"{cls.__name__}.{name}"
        head = call(full, getattr(cls, name)) if isinstance(member, _METHODS) else f"`{full}`"
        items.append(f"- {head}: {' '.join(docstring(full, member).split())}".removesuffix(": "))
    if items:
        yield "\n".join(items)


def paragraphs() -> Iterator[str]:
    public = {name: getattr(wb, name) for name in sorted(wb.__all__, key=str.lower)}
    functions = {name: value for name, value in public.items() if not inspect.isclass(value)}
    errors = [value for value in public.values() if inspect.isclass(value) and issubclass(value, Exception)]
    results = [wb.Run, wb.Step, *result_classes()]
    classes = [value for value in public.values() if inspect.isclass(value) and value not in errors + results]

    yield from (INTRODUCTION, "## Functions")
    for name, function in functions.items():
        yield from function_entry(name, function)
    for name in ("check", "exercise"):
        function = getattr(course, name)
        yield from (f"### course.{name}", call(f"workbench.course.{name}", function), docstring(name, function))
    for title, group in (("Classes", classes), ("What calls return", results), ("Errors and warnings", errors)):
        yield f"## {title}"
        for cls in group:
            yield from class_entry(cls, made_by_users=group is classes)
    yield "## Exercises"
    for cls in (course.Exercise, course.NumberExercise, course.ConstraintExercise, course.CircuitExercise):
        yield from class_entry(cls, made_by_users=True, home="workbench.course")
    yield from class_entry(course.Feedback, made_by_users=False)


def reference() -> str:
    return "\n\n".join(filter(None, paragraphs())) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
