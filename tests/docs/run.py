"""Runs the blocks of a page from top to bottom, in an empty folder that holds a copy of examples/.

| Fence | What happens |
|---|---|
| `sh` | Runs in a bash of its own, with -e and pipefail. $CLONE is the checkout |
| `python` | Runs in the page's one interpreter, so it sees the names of earlier blocks |
| `rust` | Runs as a doctest against the crate |
| `yaml` | Must be a valid configuration |
| `text` | Is output, and does not run |
| `LANGUAGE file=NAME` | Is written to that file, for later blocks to use |
| `LANGUAGE checked-by="make TARGET"`, or a test file | Cannot run here. That check must exist, and Python must parse |

Any other fence fails. The blocks of `make test-peers-GROUP` do run under that target, which passes --peers GROUP.
This needs only the standard library, so that it runs in each peer's environment.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path
from types import CodeType, ModuleType

from pages import Block, PageError, blocks, manual

ROOT = Path(__file__).resolve().parents[2]
PEER_GROUPS = ("neuralprophet", "loaders", "deep")


class BlockError(Exception):
    """Why a block failed."""


class Reader:
    """Follows one page as its reader would, in the current folder."""

    def __init__(self, page: Path, rlib: Path, peers: str | None) -> None:
        self.page, self.rlib, self.peers = page, rlib, peers
        # Pickle and dataclasses look up a class by its module.
        self.module = sys.modules["page"] = ModuleType("page")

    def follow(self, block: Block) -> None:
        if unknown := sorted(block.attributes.keys() - {"file", "checked-by"}):
            raise BlockError(f"a fence takes file= or checked-by=, not {unknown[0]}")
        check = block.attributes.get("checked-by")
        if check is not None and not is_for(block, self.peers):
            require_check(check)
            if block.language == "python":
                self.compile(block)
        elif "file" in block.attributes:
            write(block.attributes["file"], block.code)
        elif block.language == "python":
            exec(self.compile(block), vars(self.module))
        elif block.language == "sh":
            subprocess.run(["bash", "-e", "-o", "pipefail", "-c", block.code], check=True)
        elif block.language == "rust":
            self.doctest(block.code)
        elif block.language == "yaml":
            require_configuration(block.code)
        elif block.language != "text":
            raise BlockError(f"nothing runs a block of `{block.language}`: give it file= or checked-by=")

    def compile(self, block: Block) -> CodeType:
        # Padded, so that a traceback shows the page's own lines.
        return compile("\n" * block.line + block.code, self.page, "exec")

    def doctest(self, code: str) -> None:
        write("doctest.md", f"```rust\n{code}```\n")
        crate = ["--extern", f"ferrocast={self.rlib}", "-L", f"dependency={self.rlib.parent / 'deps'}"]
        subprocess.run(["rustdoc", "--test", "--edition=2024", *crate, "doctest.md"], check=True)


def is_for(block: Block, peers: str | None) -> bool:
    return block.attributes.get("checked-by") == f"make test-peers-{peers}"


def write(name: str, text: str) -> None:
    path = Path(name).resolve()
    if Path.cwd() not in path.parents:
        raise BlockError(f"file={name} is not inside the page's folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def require_check(check: str) -> None:
    if check == "make test-peers":
        raise BlockError(f"name the target whose peers it needs: make test-peers-{{{','.join(PEER_GROUPS)}}}")
    if check.startswith("make "):
        # With no rule for its goal, make runs nothing, and still prints what it has read.
        rules = subprocess.run(["make", "-C", ROOT, "-npr", "no-such-goal"], capture_output=True, text=True).stdout
        phony = " ".join(re.findall(r"^\.PHONY:(.*)", rules, re.M)).split()
        if check.removeprefix("make ") not in phony:
            raise BlockError(f"there is no target for `{check}`")
    elif not (ROOT / check).is_file():
        raise BlockError(f"there is no test file `{check}`")


def require_configuration(text: str) -> None:
    """The command line checks its settings before it opens the data, so good ones get as far as a missing file."""
    write("checked.yaml", text)
    command = ["ferrocast", "inspect", "no-such-table.csv", "--config", "checked.yaml"]
    complaint = subprocess.run(command, capture_output=True, text=True).stderr
    if "no-such-table.csv" not in complaint:
        raise BlockError(complaint.strip())


def run(page: Path, rlib: Path, peers: str | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", Path(folder, "examples"))
        os.chdir(folder)
        reader = Reader(page, rlib, peers)
        for block in blocks(page):
            try:
                reader.follow(block)
            except BlockError as error:
                raise PageError(page, block.line, str(error)) from None
            except subprocess.CalledProcessError as error:
                raise PageError(page, block.line, f"the block ended with status {error.returncode}") from None
            # An exit, even with status 0, would leave the rest of the page unread.
            except (Exception, SystemExit) as error:
                traceback.print_exc()
                raise PageError(page, block.line, f"the block raised {type(error).__name__}") from None
        os.chdir(ROOT)


def install(prefix: Path) -> None:
    """Set the variables that a user sets after `make install`, and put this interpreter on the path as `python`."""
    os.environ.update(
        PATH=os.pathsep.join([str(prefix / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
        PKG_CONFIG_PATH=str(prefix / "lib" / "pkgconfig"),
        LD_LIBRARY_PATH=str(prefix / "lib"),
        CLONE=str(ROOT),
        MPLBACKEND="agg",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", nargs="*", type=Path, help="by default, all of the manual")
    parser.add_argument("--prefix", type=Path, required=True, help="where ferrocast is installed")
    parser.add_argument("--rlib", type=Path, required=True, help="libferrocast.rlib, in cargo's folder")
    parser.add_argument("--peers", choices=PEER_GROUPS, help="run the pages that need this group, and no others")
    arguments = parser.parse_args()
    install(arguments.prefix.resolve())
    rlib = arguments.rlib.resolve()
    try:
        for page in [page.resolve() for page in arguments.pages] or manual(ROOT):
            if arguments.peers is None or any(is_for(block, arguments.peers) for block in blocks(page)):
                run(page, rlib, arguments.peers)
    except PageError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
