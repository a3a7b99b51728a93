"""Turning the compiler's report on a shader into an error at the user's own line, in the user's own names."""

import re

from .._core.wgsl_source import Rewriting, Source, Token

_SHOWN_LINE = re.compile(r" *(\d+) │")
_CARETS = re.compile(r" *│[ │]*(\^+)[ ^]*(.*)")
_NAGA_SCALAR = re.compile(r"Scalar\(Scalar \{ kind: (\w)\w+, width: (\d) \}\)")


def error_from(report: str, compiled: str, source: Source, rewriting: Rewriting, entry: Token) -> SyntaxError:
    """naga's report, moved from the compiled text back to the user's."""
    lines, code_start = compiled.split("\n"), compiled.find(rewriting.code.strip())
    code_start -= len(rewriting.code) - len(rewriting.code.lstrip())
    at, label, row, gutter = entry.start, "", 0, 0
    for shown in report.split("\n"):
        if match := _SHOWN_LINE.match(shown):
            row = int(match[1]) - 1
            gutter = len(shown.rstrip()) - len(lines[row].rstrip())
        elif match := _CARETS.match(shown):
            offset = sum(len(line) + 1 for line in lines[:row]) + match.start(1) - gutter - code_start
            if 0 <= offset < len(rewriting.origins):
                at, label = rewriting.origins[offset], match[2]

    title = re.search(r"(?:parsing|validation) error: (.*)", report)
    notes = re.findall(r"^ *= (?!Expression \[\d+\] is invalid)(?:note: )?(.*)", report, re.MULTILINE)
    if title is None:  # From making the pipeline: a heading, then the chain of causes.
        parts = [line.strip() for line in report.split("\n")[4:] if line.strip()] or [report]
    else:
        parts = [*([] if notes and "is invalid" in title[1] else [title[1]]), *notes]
        parts += [label] if label and "naga::" not in label and label not in (title[1], "see msg") else []
    message = _NAGA_SCALAR.sub(_scalar_name, "; ".join(parts))
    message = re.sub(r"\[\d+\] \(of type (.*?)\)(?= and|$|;)", r"\1", message)
    message = re.sub(r" Some\(\[\d+\]\)", "", message.replace("expression None", "of nothing"))
    for new, old in _renamed(source, rewriting).items():
        message = re.sub(rf"\b{new}\b", old, message)
    return source.error(message, at)


def _scalar_name(match: re.Match[str]) -> str:
    prefix = {"F": "f", "S": "i", "U": "u"}.get(match[1])
    return f"{prefix}{8 * int(match[2])}" if prefix else "bool"


def _renamed(source: Source, rewriting: Rewriting) -> dict[str, str]:
    """The user's name for each that the rewriting gave."""
    originals = {token.start: token.text for token in source.tokens}
    names = re.finditer(r"\b[^\W\d]\w*", rewriting.code)
    pairs = ((name[0], originals.get(rewriting.origins[name.start()], name[0])) for name in names)
    return {new: old for new, old in pairs if new != old}
