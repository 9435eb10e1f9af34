"""Fails if a name that a release promised is gone. Usage: names.py FERROCAST [--list]

A line of names.txt is an owner, a colon, and the owner's names. A positional parameter has its place, as in `0=data`.
C's names are the declarations in the release's own header.
"""

import ast
import dis
import inspect
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import ferrocast

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
Names = Iterator[tuple[str, Iterable[str]]]

# Only the package makes these, so their constructors are its own affair.
RESULTS = {
    "Backtest",
    "Comparison",
    "Fleet",
    "Forecast",
    "Forecaster",
    "Predictor",
    "Profile",
    "Progress",
    "Report",
    "Trainer",
}


def c(header: Path) -> Names:
    text = re.sub(r"//.*|/\*.*?\*/|#ifdef __cplusplus[^#]*", "", header.read_text())
    constants = re.findall(r"#define (FERROCAST_(?!ABI_VERSION)\w+) (\S+)", text)
    yield "c", [f"{name} = {value}" for name, value in constants]
    text = " ".join(re.sub(r"#.*", "", text).split())
    struct = r"typedef struct \{(.*?); \} (\w+);"
    for fields, name in re.findall(struct, text):
        yield f"c {name}", [f"{place}={field.strip()}" for place, field in enumerate(fields.split(";"))]
    yield "c", [declaration.strip() for declaration in re.sub(struct, "", text).split(";")[:-1]]


def options() -> Names:
    """Read the reference, which another test keeps equal to the configuration."""
    for section in re.split(r"\n##+ ", (ROOT / "docs/options.md").read_text())[1:]:
        name, rows = (
            section.split()[0],
            re.findall(r"^\| `(\w+)` \|(?:[^|]*\|)?([^|]*)\|[^|]*\|[^|]*\|$", section, re.M),
        )
        yield f"options {name}", [key for key, _ in rows]
        for key, values in rows:
            yield f"options {name}.{key}", re.findall(r"`(\w+)`", values)


def command_line(program: str) -> Names:
    def manual(*command: str) -> str:
        return subprocess.run([program, *command, "--help"], capture_output=True, text=True, check=True).stdout

    commands = re.findall(r"^  (\w+)  ", manual().partition("Commands:")[2].partition("\n\n")[0], re.M)
    commands.remove("help")
    yield "command", commands
    for command in commands:
        yield f"command {command}", re.findall(r"^ {2,6}(?:-\w, )?(--[\w-]+)", manual(command), re.M)


def parameters(positional: Iterable[str], keywords: Iterable[str]) -> list[str]:
    placed = [name for name in positional if name not in ("self", "cls")]
    return [*(f"{place}={name}" for place, name in enumerate(placed)), *keywords]


def imported(name: str, value: Any) -> Names:
    if inspect.isroutine(value):
        listed = inspect.signature(value).parameters.values()
        kinds = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
        yield f"python {name}()", parameters(*([each.name for each in listed if each.kind == kind] for kind in kinds))
    elif inspect.isclass(value):
        own = [base for base in value.__mro__ if base.__module__.startswith("ferrocast")]
        members = {member for base in own for member in [*vars(base), *inspect.get_annotations(base)]}
        # A forecaster's options are listed once, as its constructor's.
        if issubclass(value, ferrocast.Forecaster):
            members -= set(value.__dataclass_fields__)
        elif inspect.isfunction(value.__init__):
            stores = [dis.get_instructions(base.__init__) for base in own if inspect.isfunction(base.__init__)]
            members |= {step.argval for steps in stores for step in steps if step.opname == "STORE_ATTR"}
        public = sorted(member for member in members if not member.startswith("_"))
        yield f"python {name}", public
        if value.__name__ not in RESULTS and inspect.isfunction(value.__init__):
            yield from imported(name, value.__init__)
        for member in public:
            method = getattr(value, member, None)
            if value is ferrocast.Forecaster or method is not getattr(ferrocast.Forecaster, member, None):
                yield from imported(f"{name}.{member}", method)


def parsed(name: str, node: ast.stmt) -> Names:
    if isinstance(node, ast.FunctionDef):
        listed = node.args.args, node.args.kwonlyargs
        yield f"python {name}()", parameters(*([each.arg for each in kind] for kind in listed))
    elif isinstance(node, ast.ClassDef):
        methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef) and each.name[0] != "_"}
        fields = [ast.unparse(each.target) for each in node.body if isinstance(each, ast.AnnAssign)]
        yield f"python {name}", [*methods, *fields]
        for member, method in methods.items():
            yield from parsed(f"{name}.{member}", method)


def python() -> Names:
    for name in ("", ".gluonts", ".neuralprophet", ".neuralprophet.df_utils", ".neuralprophet.utils"):
        module = import_module(f"ferrocast{name}")
        yield f"python fc{name}", module.__all__
        for member in module.__all__:
            yield from imported(f"fc{name}.{member}", getattr(module, member))
    # Importing these needs packages that the tests do without.
    for name in ("ray", "torch"):
        sources = {path.stem: path.read_text() for path in Path(ferrocast.__path__[0], name).glob("*.py")}
        public = ast.literal_eval(re.findall(r"__all__ = (\[.*?\])", sources["__init__"], re.S)[0])
        yield f"python fc.{name}", public
        for node in (node for _, source in sorted(sources.items()) for node in ast.parse(source).body):
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in public:
                yield from parsed(f"fc.{name}.{node.name}", node)


def go() -> Names:
    files = [path for path in sorted((ROOT / "bindings/go").glob("*.go")) if not path.stem.endswith("_test")]
    text = "".join(path.read_text() for path in files)
    yield "go", sorted(re.findall(r"^(?:func|type|const) ([A-Z]\w*)", text, re.M))
    for block in re.findall(r"^const \((.*?)^\)", text, re.M | re.S):
        yield "go constants", re.findall(r"^\t([A-Z]\w*)", block, re.M)
    for owner, method in re.findall(r"^func \(\w+ \*?([A-Z]\w*)\) ([A-Z]\w*)", text, re.M):
        yield f"go {owner}", [method]
    for owner, block in re.findall(r"^type ([A-Z]\w*) struct \{(.*?)^\}", text, re.M | re.S):
        yield f"go {owner}", " ".join(re.findall(r"^\t([A-Z]\w*(?:, \w+)*)", block, re.M)).replace(",", "").split()


def gathered(*sources: Names) -> dict[str, list[str]]:
    owners: dict[str, list[str]] = {}
    for source in sources:
        for owner, names in source:
            owners.setdefault(owner, []).extend(names)
    return {owner: names for owner, names in owners.items() if names}


def promised(release: Path) -> Names:
    yield from c(release / "ferrocast.h")
    for line in (release / "names.txt").read_text().splitlines():
        owner, names = line.split(": ")
        yield owner, names.split()


def gone(old: dict[str, list[str]], new: dict[str, list[str]]) -> list[str]:
    return [f"{owner}: {name}" for owner, names in old.items() for name in names if name not in new.get(owner, ())]


def main(program: str, *flags: str) -> None:
    now = gathered(options(), command_line(program), python(), go())
    if "--list" in flags:
        print("\n".join(f"{owner}: {' '.join(names)}" for owner, names in now.items()))
        return
    now |= gathered(c(ROOT / "include/ferrocast.h"))
    old = gathered(*(promised(release) for release in HERE.glob("v*")))
    # The check itself must notice a loss, and allow an addition.
    assert gone(old, old | {"command": [*old["command"][1:], "new"]}) == ["command: forecast"]
    if lost := gone(old, now):
        sys.exit("These were promised, and are gone or changed:\n" + "\n".join(lost))


if __name__ == "__main__":
    main(*sys.argv[1:])
