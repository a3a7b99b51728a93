"""Write reference.md from the docstrings: python docs/make_reference.py"""

import dataclasses
import inspect
from collections import defaultdict
from pathlib import Path

import numpy as np

import gputensor as gt

PAGE = Path(__file__).with_name("reference.md")
#: Each section, and the modules whose functions it lists. Those of any other module come last.
SECTIONS = {
    "Spatial ops": "_spatial",
    "Creating arrays": "_api.creation _api.ranges _api.grids _api.exchange _numpy.grids "
    "_numpy.progressions _numpy.windows _numpy.from_host",
    "Data types": "_api.data_types",
    "Elementwise": "_api.elementwise _api.transcendental _api.logic _numpy.elementwise",
    "Shapes and joining": "_api.manipulation _api.joining _api.repeating _numpy.joining _numpy.padding",
    "Reductions and statistics": "_api.reductions _api.statistics _api.cumulative _numpy.nan_reductions "
    "_numpy.statistics _numpy.quantiles _numpy.histograms _numpy.calculus",
    "Searching, sorting and writing": "_api.searching _api.selection _api.sets _api.sorting _numpy.searching "
    "_numpy.writing",
    "Products and matrices": "_api.linear_algebra _numpy.matrices _numpy.summation",
    "Running and inspecting": "_api.control _jit _display _engine _core",
    "Own kernels and wgpu": "_user",
}
OTHERS = "Other functions"
SUBMODULES = (gt.linalg, gt.fft, gt.random)
#: The members for users, of the classes whose others are the engine's.
MEMBERS = {
    gt.Device: ("name", "description", "has_float64"),
    gt.Stats: [field.name for field in dataclasses.fields(gt.Stats)],
}
UFUNC_KEYWORDS = ("out", "where", "dtype", "casting")
INTRODUCTION = """\
# API reference

Made from the docstrings by `python docs/make_reference.py`. `gt` is `gputensor`, and `np` is NumPy.
In a signature, `...` stands for the keywords of NumPy's ufuncs: `out`, `where`, `dtype` and `casting`.
A member of `Array` with no text is NumPy's. Any name that is not here is
[NumPy's own](numpy.md#names-beyond-the-standard), and computes on the host.
"""


class Spelled(str):
    """A default as it reads in a signature, the same in every version of Python and NumPy."""

    __repr__ = str.__str__


def signature_of(function):
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        default = parameter.default
        if isinstance(default, np.dtype):
            default = Spelled(default.name)
        elif isinstance(default, type) and default is not parameter.empty:
            default = Spelled(default.__name__)
        elif " at 0x" in repr(default):
            default = Spelled("<unset>")
        if parameter.name != "self":
            parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    if tuple(parameter.name for parameter in parameters[-len(UFUNC_KEYWORDS) :]) == UFUNC_KEYWORDS:
        return f"{str(inspect.Signature(parameters[: -len(UFUNC_KEYWORDS)]))[:-1]}, ...)"
    return str(inspect.Signature(parameters))


def prose(text):
    """A docstring as Markdown, with its examples fenced."""
    paragraphs = text.split("\n\n")
    return "\n\n".join(f"```pycon\n{part}\n```" if part.startswith(">>>") else part for part in paragraphs)


def entry(prefix, names, value):
    name = value.__name__ if getattr(value, "__name__", None) in names else names[0]
    aliases = ", ".join(f"`{prefix}{other}`" for other in names if other != name)
    is_function = inspect.isroutine(value)
    blocks = [f"### `{prefix}{name}{signature_of(value) if is_function else ''}`"]
    blocks += [prose(inspect.getdoc(value) or ""), f"Also {aliases}." * bool(aliases)]
    if inspect.isclass(value) and not issubclass(value, Exception):
        blocks.append(members(value))
    return "\n\n".join(filter(None, blocks))


def members(kind):
    lines = []
    for name in MEMBERS.get(kind) or filter(is_public, dir(kind)):
        member = inspect.getattr_static(kind, name, None)
        is_method = inspect.isfunction(member)
        text = member.__doc__ if is_method or isinstance(member, property) else None
        summary = " ".join(inspect.cleandoc(text or "").partition("\n\n")[0].split())
        lines.append(
            f"- `{name}{signature_of(member) if is_method else ''}`" + f": {summary}" * bool(summary)
        )
    return "\n".join(lines)


def is_public(name):
    return not name.startswith("_")


def is_documented(value):
    return inspect.isroutine(value) or (inspect.isclass(value) and value.__module__.startswith("gputensor."))


def grouped(module):
    """Each function or class with all its names, and the names of everything else."""
    names, rest = defaultdict(list), []
    for name in sorted(filter(is_public, vars(module).get("__all__") or vars(module))):
        value = getattr(module, name)
        if not inspect.ismodule(value):  # Which of those are attributes depends on what was imported.
            (names[value] if is_documented(value) else rest).append(name)
    return names, rest


def section_of(value):
    if value is gt.Array:
        return "The array"
    module = inspect.unwrap(value).__module__.removeprefix("gputensor.")
    titles = (title for title, modules in SECTIONS.items() if module.startswith(tuple(modules.split())))
    return next(titles, OTHERS)


def page():
    sections = {title: [] for title in ("The array", *SECTIONS, OTHERS)}
    for module in (gt, *SUBMODULES):
        prefix, title = f"gt{module.__name__.removeprefix('gputensor')}.", module.__name__.partition(".")[2]
        names, rest = grouped(module)
        for value in sorted(names, key=lambda value: value.__name__.lower()):
            sections.setdefault(title or section_of(value), []).append(entry(prefix, names[value], value))
        if rest:
            listed = ", ".join(f"`{prefix}{name}`" for name in rest)
            sections.setdefault(title or "Dtypes and other names", []).append(listed)
    links = [f"- [{title}](#{title.lower().replace(',', '').replace(' ', '-')})" for title in sections]
    bodies = ["\n\n".join([f"## {title}", *entries]) + "\n" for title, entries in sections.items()]
    return "\n".join([INTRODUCTION, *links, "", *bodies])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
