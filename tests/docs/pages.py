"""Reads a Markdown page: its fenced blocks, its links and the anchors of its headings."""

import re
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FENCED = re.compile(r"^ *(?P<fence>`{3,}|~{3,})(?P<info>[^`\n]*)\n(?P<code>.*?)^ *(?P=fence) *$", re.M | re.S)
CODE_SPAN = re.compile(r"(`+).+?\1")
# `[text](target)`, the definition `[name]: target`, and HTML's attributes.
LINK = re.compile(r"""\]\(\s*([^)\s]+)[^)]*\)|^ *\[[^\]]+\]: +(\S+)|\b(?:href|src)="([^"]+)["]""", re.M)


class PageError(Exception):
    """A fault in a page, which the message places by file and line."""

    def __init__(self, page: Path, line: int, message: str) -> None:
        super().__init__(f"{page}:{line}: {message}")


@dataclass(frozen=True)
class Block:
    """A fenced block. `line` is that of its opening fence, and `attributes` are the `key=value` words there."""

    line: int
    language: str
    attributes: dict[str, str]
    code: str


def manual(root: Path) -> list[Path]:
    """The pages whose blocks run."""
    return [root / "README.md", *sorted((root / "docs").glob("*.md"))]


def blocks(page: Path) -> Iterator[Block]:
    text = page.read_text(encoding="utf-8")
    if unclosed := re.search(r"^ *(`{3,}[^`\n]*$|~~~)", _prose(page), re.M):
        raise PageError(page, _line(unclosed), "this fence is never closed")
    for match in FENCED.finditer(text):
        language, *words = shlex.split(match["info"]) or [""]
        attributes = {key: value for key, _, value in (word.partition("=") for word in words)}
        yield Block(_line(match), language, attributes, textwrap.dedent(match["code"]))


def broken_links(page: Path) -> Iterator[PageError]:
    """The relative links that lead to no file, or to no heading in it."""
    for match in LINK.finditer(CODE_SPAN.sub("", _prose(page))):
        link = match[1] or match[2] or match[3]
        if re.match(r"[a-z]+:", link):
            continue
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists():
            yield PageError(page, _line(match), f"{link} leads to no file")
        elif anchor and target.suffix == ".md" and anchor not in _anchors(target):
            yield PageError(page, _line(match), f"{link} leads to no heading")


def broken_mentions(source: Path, root: Path) -> Iterator[PageError]:
    """The pages under docs/ that a file of any kind names, and that do not exist."""
    for match in re.finditer(r"(?<![\w/])docs/[\w-]+\.md", source.read_text(encoding="utf-8", errors="replace")):
        if not (root / match[0]).is_file():
            yield PageError(source, _line(match), f"there is no {match[0]}")


def _anchors(page: Path) -> Iterator[str]:
    """As GitHub makes them: a repeated heading gains a number."""
    seen: Counter[str] = Counter()
    for heading in re.findall(r"^#+ +(.*)", _prose(page), re.M):
        words = re.sub(r"\]\([^)]*\)", "", heading).strip().lower()
        anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def _prose(page: Path) -> str:
    """The page with its blocks blanked, so that each line keeps its number."""
    return FENCED.sub(lambda block: "\n" * block[0].count("\n"), page.read_text(encoding="utf-8"))


def _line(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1
