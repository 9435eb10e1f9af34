"""The manual's code runs, and its links lead somewhere."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from pages import broken_links, broken_mentions, manual
from run import ROOT


def tracked_files() -> list[Path]:
    names = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    return [ROOT / name for name in names.split("\0") if (ROOT / name).is_file()]


@pytest.mark.parametrize("page", manual(ROOT), ids=lambda page: page.name)
def test_the_page_runs(page: Path, run: Callable[..., subprocess.CompletedProcess[str]]) -> None:
    result = run(page)
    if result.returncode != 0:
        pytest.fail(result.stdout + result.stderr, pytrace=False)


def test_links_lead_to_files_and_headings() -> None:
    faults = [str(fault) for page in tracked_files() if page.suffix == ".md" for fault in broken_links(page)]
    assert not faults, "\n".join(faults)


def test_sources_name_pages_that_exist() -> None:
    faults = [str(fault) for source in tracked_files() for fault in broken_mentions(source, ROOT)]
    assert not faults, "\n".join(faults)
