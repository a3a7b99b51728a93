"""Turning templates into WGSL source."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from .._core import dtypes
from . import wgsl_types

if TYPE_CHECKING:
    import jinja2

_SUFFIX = ".wgsl.jinja"
_TYPE_NAMES = {dtype.name for dtype in dtypes.ALL} | set(map(wgsl_types.compute_type, dtypes.ALL))
#: Library functions, and no others, end in the name of a type.
_LIBRARY_CALL = re.compile(rf"\b(\w+_(?:{'|'.join(sorted(_TYPE_NAMES))}))\(")
_DEFINITION = re.compile(r"^fn (\w+)\(", re.MULTILINE)
#: Searched first, so that a plain program never pays for rendering the rest.
_COMMON_MODULES = ["functions/codec", "functions/compare", "functions/arithmetic", "functions/cast"]


@cache
def _environment() -> jinja2.Environment:
    import jinja2  # Kept out of `import gputensor`, which the cpu device also pays for.

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gputensor.wgsl", ""),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    for name in (
        "bits_type", "compute_type", "convert", "decode", "encode", "literal_bits", "recode", "value_type",
        "words_type",
    ):  # fmt: skip
        environment.globals[name] = getattr(wgsl_types, name)
    environment.globals["dtypes"] = dtypes
    return environment


@lru_cache(1024)
def render(template: str, context: tuple[tuple[str, Hashable], ...]) -> str:
    """A whole shader: the declarations, the template, and the library functions that they reach."""
    variables = dict(context)
    parts = [
        _environment().get_template(name + _SUFFIX).render(variables) for name in ("lib/prelude", template)
    ]
    source = "\n".join(parts)
    return "\n".join([source, *_reachable_functions(source)])


def _reachable_functions(source: str) -> Iterator[str]:
    seen = set()
    unread = [source]
    while unread:
        for name in _LIBRARY_CALL.findall(unread.pop()):
            if name not in seen:
                seen.add(name)
                unread.append(_library_function(name))
                yield unread[-1]


@cache
def _library_function(name: str) -> str:
    for module in _module_names():
        if name in _library_module(module):
            return _library_module(module)[name]
    raise NotImplementedError(f"the WGSL library has no function {name}")


@cache
def _module_names() -> list[str]:
    names = _environment().list_templates(filter_func=lambda name: name.startswith("functions/"))
    return list(dict.fromkeys([*_COMMON_MODULES, *(name.removesuffix(_SUFFIX) for name in names)]))


@cache
def _library_module(module: str) -> dict[str, str]:
    """The functions of one file in `functions/`, by name. Each starts a line with `fn`."""
    text = _environment().get_template(module + _SUFFIX).render()
    starts = list(_DEFINITION.finditer(text))
    ends = [match.start() for match in starts[1:]] + [len(text)]
    return {match[1]: text[match.start() : end].strip() for match, end in zip(starts, ends)}
