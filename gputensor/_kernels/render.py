"""Turning templates into WGSL source."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from .._core import dtypes
from .._core.user_code import UNTRUSTED
from .._graph.user import UserFunction
from . import wgsl_types

if TYPE_CHECKING:
    import jinja2

_SUFFIX = ".wgsl.jinja"
_TYPE_NAMES = {dtype.name for dtype in dtypes.ALL} | set(map(wgsl_types.compute_type, dtypes.ALL))
#: Library functions, and no others, end in the name of a type.
_LIBRARY_CALL = re.compile(rf"\b(\w+_(?:{'|'.join(sorted(_TYPE_NAMES))}))\(")
_DEFINITION = re.compile(r"^fn ([\w*]+)\(", re.MULTILINE)
_DECLARATION = re.compile(r"^(?:fn|alias|var<\w+>) (\w+)", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\{\{.*?\}\}")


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
    environment.filters["scoped"] = _scoped
    return environment


def _scoped(source: str, prefix: str) -> str:
    """With a prefix on every name that it declares. WGSL has no other way to use a macro twice."""
    return re.sub(rf"\b({'|'.join(_DECLARATION.findall(source))})\b", rf"{prefix}\1", source)


@lru_cache(1024)
def render(template: str, context: tuple[tuple[str, Hashable], ...]) -> str:
    """A whole shader: the declarations, the template, and the library functions that they reach."""
    variables = dict(context)
    parts = [
        _environment().get_template(name + _SUFFIX).render(variables) for name in ("lib/prelude", template)
    ]
    source = "\n".join(parts)
    return "\n".join([source, *_reachable_functions(source, _user_code(variables))])


def _user_code(variables: dict[str, Any]) -> dict[str, str]:
    """The WGSL of the users' functions that a kernel calls, by their names less the type."""
    functions = [term.function for fused in variables.get("fused", ()) for term in fused.terms]
    return {
        function: f"{UNTRUSTED}\n{function.code}"
        for function in [*functions, variables.get("user_function")]
        if isinstance(function, UserFunction)
    }


def _reachable_functions(source: str, user_code: dict[str, str]) -> Iterator[str]:
    seen = set()
    unread = [source]
    while unread:
        for name in _LIBRARY_CALL.findall(unread.pop()):
            if name not in seen:
                seen.add(name)
                code = user_code.get(name.rpartition("_")[0]) or _library_function(name)
                if code is not None:
                    unread.append(code)
                    yield code
                elif not user_code:  # Else the compiler says so, and points at the user's line.
                    raise NotImplementedError(f"the WGSL library has no function {name}")


@cache
def _library_function(name: str) -> str | None:
    for module in sorted(_module_heads(), key=lambda module: -_promise(module, name)):
        if name in _library_module(module):
            return _library_module(module)[name]
    return None


def _promise(module: str, name: str) -> float:
    """How likely the module is to define the function. Rendering one takes far longer than this guess."""
    stem, _, suffix = name.rpartition("_")
    heads = _module_heads()[module]
    # What a head such as `fn exp_{{ T }}(` spells out counts, and more if it holds the type as well.
    spelled = max((len(head.replace("*", "")) for head in heads if fnmatchcase(name, head)), default=0)
    is_for_complex = "complex" in module
    return spelled + (stem in _module_source(module)) + (is_for_complex == suffix.startswith("c")) / 2


@cache
def _module_heads() -> dict[str, list[str]]:
    """For each file in `functions/`, the names that it defines, with `*` for what Jinja fills in."""
    names = _environment().list_templates(filter_func=lambda name: name.startswith("functions/"))
    modules = [name.removesuffix(_SUFFIX) for name in names]
    return {module: _DEFINITION.findall(_PLACEHOLDER.sub("*", _module_source(module))) for module in modules}


@cache
def _module_source(module: str) -> str:
    environment = _environment()
    assert environment.loader is not None
    return environment.loader.get_source(environment, module + _SUFFIX)[0]


@cache
def _library_module(module: str) -> dict[str, str]:
    """The functions of one file in `functions/`, by name. Each starts a line with `fn`."""
    text = _environment().get_template(module + _SUFFIX).render()
    starts = list(_DEFINITION.finditer(text))
    ends = [match.start() for match in starts[1:]] + [len(text)]
    return {match[1]: text[match.start() : end].strip() for match, end in zip(starts, ends)}
