"""Writes docs/reference.md from the comments and declarations of the public headers.

Usage: make_reference.py [--check]

A comment directly above a declaration describes it, and every declaration needs one. A comment of
the form "---- Title ----" opens a section. Any other comment becomes a paragraph of its own.
With --check nothing is written, and a page that differs from the headers is an error.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import tree_sitter_c
from tree_sitter import Language, Node, Parser

ROOT = Path(__file__).resolve().parent.parent
HEADERS = ["solver/poisson7.h", "solver/poisson7_types.h", "solver/poisson7_extended.h"]
PAGE = "docs/reference.md"
INTRODUCTION = """\
# Library reference

Every public name of the C library. [The C library](library.md) shows how the calls go together.

This page is generated from the headers. To change it, edit their comments and run
`.venv/bin/python .ci/make_reference.py`; `.ci/run lint` creates that environment.
"""

# What is not a declaration: include guards, includes, the C++ wrapper and the use of attributes.
NOISE = re.compile(
    r"^#ifdef __cplusplus\n.*\n#endif|^#(?:ifndef|endif|include).*|^#define \w+_H$"
    r"|^P7_API |\sP7_PRINTF\(\d\)",
    re.M,
)
SECTION = re.compile(r"-{4} (.*?) -+")


@dataclass
class Heading:
    depth: int
    title: str


@dataclass
class Paragraph:
    text: str


@dataclass
class Entry:
    title: str
    names: list[str]  # those of the title, and any enumerators
    code: str
    comment: str


Part = Heading | Paragraph | Entry


def source_of(node: Node) -> str:
    return (node.text or b"").decode()


def prose_of(comment: Node) -> str:
    return re.sub(r"^ \* ?", "", source_of(comment)[2:-2], flags=re.M).strip()


def enumerators(node: Node) -> Iterator[str]:
    if node.type == "enumerator":
        yield source_of(node.children[0])
    for child in node.named_children:
        yield from enumerators(child)


def declared_name(node: Node) -> str:
    """Empty for an enumeration that has no name."""
    if node.type in ("identifier", "type_identifier"):
        return source_of(node)
    if node.type == "parenthesized_declarator":
        return declared_name(node.named_children[0])
    inner = node.child_by_field_name("declarator") or node.child_by_field_name("name")
    return declared_name(inner) if inner else ""


def entry_of(node: Node, comment: str) -> Entry:
    name, constants, code = declared_name(node), list(enumerators(node)), source_of(node)
    if node.type == "function_definition":
        code = code[: code.index("{")]
    code = re.sub(r" *\\\n", " \\\\\n", code.strip())
    if code.endswith(")") and not code.startswith("#"):
        code += ";"
    if node.type in ("enum_specifier", "struct_specifier"):
        code += ";"
    if node.type in ("declaration", "function_definition"):
        code = code.replace("\n" + " " * len("P7_API "), "\n")
    if node.type == "struct_specifier":
        return Entry(f"struct {name}", [], code, comment)
    return Entry(name or ", ".join(constants), [name, *constants], code, comment)


def parts_of(header: str) -> Iterator[Part]:
    source = NOISE.sub(lambda noise: "\n" * noise[0].count("\n"), (ROOT / header).read_text())
    nodes = Parser(Language(tree_sitter_c.language())).parse(source.encode()).root_node
    yield Heading(2, Path(header).name)
    comment = ""
    for node in nodes.named_children:
        place = f"{header}:{node.start_point.row + 1}"
        if node.has_error:
            sys.exit(f"{place}: cannot parse this declaration")
        if node.type == "comment":
            after = node.next_named_sibling
            if section := SECTION.fullmatch(prose_of(node)):
                yield Heading(3, section[1])
            elif after and after.start_point.row == node.end_point.row + 1:
                comment = prose_of(node)
            else:
                yield Paragraph(prose_of(node))
        elif node.type != "struct_specifier" or node.child_by_field_name("body"):
            entry = entry_of(node, comment)
            if not comment:
                sys.exit(f"{place}: {entry.title} has no comment directly above it")
            comment = ""
            yield entry


def anchor_of(title: str) -> str:
    return "#" + re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def markdown_of(text: str, anchors: dict[str, str]) -> str:
    """Public names and pages become links, and what Markdown would take for markup is escaped."""

    def replace(found: re.Match[str]) -> str:
        word = found[0]
        if word in anchors:
            return f"[`{word}`]({anchors[word]})"
        if word.startswith("docs/"):
            return f"[{word}]({word.removeprefix('docs/')})"
        return "\\" + word if len(word) == 1 else word

    return re.sub(r"`[^`]*`|docs/[\w-]+\.md|\b[pP]7_\w+|[*<\[]", replace, text)


def page_of(parts: list[Part]) -> str:
    entries = [part for part in parts if isinstance(part, Entry)]
    anchors = {name: anchor_of(entry.title) for entry in entries for name in entry.names}
    contents, blocks = [], []
    for part in parts:
        if isinstance(part, Heading):
            contents.append(f"{'  ' * (part.depth - 2)}- [{part.title}]({anchor_of(part.title)})\n")
            blocks.append(f"{'#' * part.depth} {part.title}\n")
        elif isinstance(part, Paragraph):
            blocks.append(markdown_of(part.text, anchors) + "\n")
        else:
            blocks += [f"#### `{part.title}`\n", f"```c\n{part.code}\n```\n"]
            blocks.append(markdown_of(part.comment, anchors) + "\n")
    return "\n".join([INTRODUCTION, "".join(contents), *blocks])


def main(arguments: list[str]) -> None:
    if arguments not in ([], ["--check"]):
        sys.exit(__doc__)
    page = page_of([part for header in HEADERS for part in parts_of(header)])
    if not arguments:
        (ROOT / PAGE).write_text(page)
    elif not (ROOT / PAGE).exists() or (ROOT / PAGE).read_text() != page:
        sys.exit(f"{PAGE} is out of date: run .venv/bin/python .ci/make_reference.py")


if __name__ == "__main__":
    main(sys.argv[1:])
