"""Each kind of fault in a page is caught, and placed by its line."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from pages import broken_links, broken_mentions

Run = Callable[..., subprocess.CompletedProcess[str]]


def page_of(folder: Path, *blocks: tuple[str, str]) -> Path:
    page = folder / "page.md"
    page.write_text("# Title\n\n" + "".join(f"```{fence}\n{code}\n```\n" for fence, code in blocks))
    return page


@pytest.mark.parametrize(
    ("fence", "code", "complaint"),
    [
        ("sh", "false\ntrue", "ended with status 1"),
        ("sh", "ferrocast inspect absent.csv | cat", "ended with status 2"),
        ("python", "1 / 0", "raised ZeroDivisionError"),
        ("python", "raise SystemExit(0)", "raised SystemExit"),
        ("rust", 'assert!(ferrocast::Config::from_json("{").is_ok());', "ended with status 101"),
        ("yaml", "model: {horizn: 3}", "unknown key `model.horizn`"),
        ("c", "int main(void) {}", "nothing runs a block of `c`"),
        ("", "ls", "nothing runs a block of ``"),
        ("sh skip", "true", "not skip"),
        ("csv file=../outside.csv", "y", "not inside the page's folder"),
        ('sh checked-by="make test-nothing"', "true", "no target for `make test-nothing`"),
        ('sh checked-by="make test-peers"', "true", "name the target whose peers it needs"),
        ("sh checked-by=tests/absent.py", "true", "no test file `tests/absent.py`"),
        ('python checked-by="make test-ray"', "def", "raised SyntaxError"),
    ],
)
def test_a_bad_block_fails(fence: str, code: str, complaint: str, run: Run, tmp_path: Path) -> None:
    result = run(page_of(tmp_path, (fence, code)))
    last_line = result.stderr.splitlines()[-1]
    assert result.returncode == 1
    assert "page.md:3: " in last_line
    assert complaint in last_line


def test_an_unclosed_fence_fails(run: Run, tmp_path: Path) -> None:
    (tmp_path / "page.md").write_text("# Title\n```sh\nfalse\n")
    assert "page.md:2: this fence is never closed" in run(tmp_path / "page.md").stderr


def test_blocks_share_a_folder_and_an_interpreter(run: Run, tmp_path: Path) -> None:
    page = page_of(
        tmp_path,
        ("csv file=data/one.csv", "y\n41"),
        ("sh", "test -f examples/data/co2.csv\ntail -n 1 data/one.csv >last"),
        ("python", "value = int(open('last').read())"),
        ("text", "not code"),
        ('sh checked-by="make test-mpi"', "false"),
        ("yaml", "model: {horizon: 3}"),
        ("python", "print(value + 1)"),
    )
    result = run(page)
    assert (result.returncode, result.stdout) == (0, "42\n")


def test_a_peers_block_runs_under_its_own_target(run: Run, tmp_path: Path) -> None:
    page = page_of(tmp_path, ("python", "zero = 0"), ('python checked-by="make test-peers-deep"', "1 / zero"))
    assert run(page).returncode == 0
    assert run(page, "--peers=loaders").returncode == 0
    assert "page.md:6: the block raised ZeroDivisionError" in run(page, "--peers=deep").stderr


def test_broken_links_are_found(tmp_path: Path) -> None:
    (tmp_path / "other.md").write_text("# C++, `Go` and more\n## Twice\n## Twice\n```sh\n# comment\n```\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Title\n"
        "[a](other.md#c-go-and-more) [b](other.md#twice-1) [c](#title) [d](https://example.com) `e[0](f)`\n"
        "[g](other.md#comment) ![h](plot.png)\n"
        "[i]: #absent\n"
    )
    assert [str(fault).removeprefix(f"{page}:") for fault in broken_links(page)] == [
        "3: other.md#comment leads to no heading",
        "3: plot.png leads to no file",
        "4: #absent leads to no heading",
    ]


def test_a_mention_of_a_missing_page_is_found(tmp_path: Path) -> None:
    present, absent = Path("docs", "present.md"), Path("docs", "absent.md")
    (tmp_path / "docs").mkdir()
    (tmp_path / present).touch()
    source = tmp_path / "lib.rs"
    source.write_text(f"// See {present}\n// and {absent}.\n")
    assert [str(fault) for fault in broken_mentions(source, tmp_path)] == [f"{source}:2: there is no {absent}"]
