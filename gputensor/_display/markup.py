"""Building HTML in which every string is text unless it was made here.

Styles are inline, and colours are inherited or translucent, so that light and dark themes both work.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

MUTED = "opacity:0.75"
OUTLINE = "1px solid rgba(128,128,128,0.45)"
# JupyterLab gives a `pre` in HTML output the proportional font, in which columns do not line up.
_CODE = (
    "margin:4px 0;padding:0;background:none;color:inherit;font-family:var(--jp-code-font-family,monospace);"
    "white-space:pre;max-height:480px;overflow:auto"
)


class Html(str):
    """Markup, which is not escaped again."""


def tag(name: str, *children: object, **attributes: object) -> Html:
    """An underscore in an attribute's name stands for a hyphen. Children that are None are left out."""
    settings = "".join(
        f' {key.replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items()
    )
    if name == "img":
        return Html(f"<img{settings}>")
    content = "".join(
        child if isinstance(child, Html) else escape(str(child)) for child in children if child is not None
    )
    return Html(f"<{name}{settings}>{content}</{name}>")


def panel(*children: object) -> Html:
    # The classes keep MathJax from reading a pair of dollar signs as a formula.
    classes = {"class": "gputensor tex2jax_ignore mathjax_ignore"}
    return tag("div", *children, style="font-size:13px;line-height:1.5;padding:4px 0", **classes)


def code(text: str) -> Html:
    return tag("pre", text, style=_CODE)


def folded(title: str, content: Html, *, is_open: bool = False) -> Html:
    summary = tag("summary", title, style=f"cursor:pointer;display:list-item;{MUTED}")
    return tag("details", summary, content, **{"open": ""} if is_open else {})


def facts(pairs: Iterable[tuple[str, object]]) -> Html:
    """Named values in a line."""
    items = [tag("span", tag("span", name, style=MUTED), " ", tag("b", value)) for name, value in pairs]
    return tag("div", *items, style="display:flex;flex-wrap:wrap;column-gap:16px")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    """The last column is text, and the others are numbers."""

    def line(kind: str, cells: Sequence[object]) -> Html:
        styles = ["text-align:right;white-space:nowrap"] * (len(cells) - 1) + ["text-align:left"]
        return tag("tr", *(tag(kind, cell, style=style) for cell, style in zip(cells, styles)))

    body = tag("tbody", *(line("td", row) for row in rows))
    return tag("table", tag("thead", line("th", header)), body, style="margin:4px 0;table-layout:auto")


def bytes_text(nbytes: int) -> str:
    units = ("bytes", "KiB", "MiB", "GiB", "TiB")
    power = min(max(nbytes.bit_length() - 1, 0) // 10, len(units) - 1)
    return f"{nbytes / 1024**power:.4g} {units[power]}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('ch') else 's'}"
