"""A user's WGSL, read just far enough to find its declarations, rename them and point at a fault.

Everything else is left to the compiler.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

_TOKEN = re.compile(r"\d[\w.]*|\w+|->|\S")
_COMMENT_START = re.compile(r"//[^\n\v\f\r\x85\u2028\u2029]*|/\*")
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    text: str
    start: int


Tokens = Sequence[Token]


class Place(NamedTuple):
    """Where the WGSL starts in the Python file that holds it. The line counts from 1, the column from 0."""

    file: str = "<WGSL>"
    line: int = 1
    column: int = 0


class Declaration(NamedTuple):
    """One at module scope: `@attribute(arguments) keyword<qualifiers> name rest`."""

    attributes: dict[str, Tokens]
    keyword: Token
    qualifiers: list[str]
    #: None for a directive or an assertion.
    name: Token | None
    rest: Tokens


class Rewriting(NamedTuple):
    """WGSL with some tokens replaced."""

    code: str
    #: For each of its characters, the offset in the original.
    origins: list[int]


class Source:
    def __init__(self, text: str, place: Place) -> None:
        self.text = text
        self._place = place
        #: The text with spaces for its comments and for all blanks but newlines.
        self.code = re.sub(r"[^\S\n]", " ", self._without_comments())
        self.tokens = [Token(match[0], match.start()) for match in _TOKEN.finditer(self.code)]
        self.declarations = [self._declaration(tokens) for tokens in self._statements()]

    def error(self, message: str, at: Token | int) -> SyntaxError:
        """An error that a traceback shows with the user's own line and a caret."""
        offset = at if isinstance(at, int) else at.start
        row, start = self.text.count("\n", 0, offset), self.text.rfind("\n", 0, offset) + 1
        indent = 0 if row else self._place.column
        line = " " * indent + self.text[start:].partition("\n")[0]
        where = (self._place.file, self._place.line + row, indent + offset - start + 1, line)
        return SyntaxError(f"kernel: {message}", where)

    def spelling(self, tokens: Tokens) -> str:
        return self.code[tokens[0].start : tokens[-1].start + len(tokens[-1].text)] if tokens else ""

    def uses_of(self, names: Mapping[str, str]) -> dict[Token, str]:
        """The replacements that give module-scope names new ones. Members and attributes keep theirs."""
        members = {
            token
            for declaration in self.declarations
            if declaration.keyword.text == "struct"
            for token, after in pairwise(declaration.rest)
            if after.text == ":"
        }
        return {
            token: names[token.text]
            for before, token in pairwise(self.tokens)
            if token.text in names and before.text not in (".", "@") and token not in members
        }

    def rewritten(self, replacements: Mapping[Token, str]) -> Rewriting:
        code, origins, done = "", list[int](), 0
        for token in sorted(replacements, key=lambda token: token.start):
            code += self.code[done : token.start] + replacements[token]
            origins += [*range(done, token.start), *[token.start] * len(replacements[token])]
            done = token.start + len(token.text)
        return Rewriting(code + self.code[done:], [*origins, *range(done, len(self.code))])

    def _without_comments(self) -> str:
        code = self.text
        while comment := _COMMENT_START.search(code):
            start, end = comment.span()
            depth = int(comment[0] == "/*")
            while depth:  # Block comments nest.
                edge = _COMMENT_EDGE.search(code, end)
                if edge is None:
                    raise self.error("this comment is never closed", start)
                depth, end = depth + (1 if edge[0] == "/*" else -1), edge.end()
            code = code[:start] + re.sub(r"[^\n]", " ", code[start:end]) + code[end:]
        return code

    def _statements(self) -> Iterator[Tokens]:
        opened: list[Token] = []
        first = 0
        for position, token in enumerate(self.tokens):
            if token.text in _CLOSERS:
                opened.append(token)
            elif token.text in _CLOSERS.values():
                if not opened:
                    raise self.error(f"this `{token.text}` closes nothing", token)
                if _CLOSERS[opened[-1].text] != token.text:
                    break
                opened.pop()
            if not opened and token.text in (";", "}"):
                if position > first:
                    yield self.tokens[first : position + 1]
                first = position + 1
        if opened:
            raise self.error(f"this `{opened[-1].text}` is never closed", opened[-1])
        if first < len(self.tokens):
            raise self.error("this declaration needs a `;` or a body in braces", self.tokens[first])

    def _declaration(self, tokens: Tokens) -> Declaration:
        attributes, tokens = split_attributes(tokens)
        keyword, qualifiers, rest = tokens[0], list[str](), tokens[1:]
        if keyword.text in ("enable", "requires", "diagnostic", "const_assert"):
            return Declaration(attributes, keyword, qualifiers, None, rest)
        if keyword.text not in ("fn", "const", "struct", "alias", "var", "override"):
            raise self.error(f"expected a declaration such as `fn`, found `{keyword.text}`", keyword)
        if rest[0].text == "<":
            inside, rest = bracketed(rest)
            qualifiers = [token.text for token in inside if token.text != ","]
        if len(rest) < 2 or not rest[0].text.isidentifier():
            raise self.error(f"expected a name after `{keyword.text}`", keyword)
        return Declaration(attributes, keyword, qualifiers, rest[0], rest[1:])


def split_attributes(tokens: Tokens) -> tuple[dict[str, Tokens], Tokens]:
    """The leading attributes with their arguments, and what follows them."""
    attributes: dict[str, Tokens] = {}
    while len(tokens) > 2 and tokens[0].text == "@":
        name, tokens = tokens[1].text, tokens[2:]
        attributes[name], tokens = bracketed(tokens) if tokens[0].text == "(" else ((), tokens)
    return attributes, tokens


def bracketed(tokens: Tokens) -> tuple[Tokens, Tokens]:
    """What lies inside the bracket that the tokens start with, and what follows it."""
    pair = {tokens[0].text: 1, _CLOSERS.get(tokens[0].text, ">"): -1}
    depth = parentheses = 0
    for position, token in enumerate(tokens):
        # Within parentheses, an angle bracket is an operator.
        if "<" not in pair or not parentheses:
            depth += pair.get(token.text, 0)
        parentheses += {"(": 1, ")": -1}.get(token.text, 0)
        if not depth:
            return tokens[1:position], tokens[position + 1 :]
    return tokens[1:], ()


def typed_names(source: Source, tokens: Tokens) -> list[tuple[Token, str]]:
    """`name: type, ...` as in a signature or a struct, with each type in its long form and unspaced."""
    found = []
    while tokens:
        if len(tokens) < 3 or not tokens[0].text.isidentifier() or tokens[1].text != ":":
            raise source.error("expected `name: type` here", tokens[0])
        name, (kind, tokens) = tokens[0], leading_type(tokens[2:])
        found.append((name, kind))
        if tokens and tokens[0].text != ",":
            raise source.error(f"expected `,`, found `{tokens[0].text}`", tokens[0])
        tokens = tokens[1:]
    return found


def leading_type(tokens: Tokens) -> tuple[str, Tokens]:
    """The type that the tokens start with, and what follows it."""
    rest = bracketed(tokens[1:])[1] if len(tokens) > 1 and tokens[1].text == "<" else tokens[1:]
    kind = "".join(token.text for token in tokens[: len(tokens) - len(rest)])
    return re.sub(r"\b(vec[234])([fiu])\b", r"\1<\g<2>32>", kind), rest
