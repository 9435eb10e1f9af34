"""Every region's holidays, beside the `holidays` package from which NeuralProphet takes its own."""

import holidays
import pytest

from command_line import CommandLine


def test_the_same_regions_are_covered(ferrocast: CommandLine) -> None:
    theirs = holidays.list_supported_countries(include_aliases=False)
    expected = {*theirs, *(f"{country}-{part}" for country, parts in theirs.items() for part in parts)}
    assert {row["region"] for row in ferrocast.run("holidays")} == expected


def test_every_region_has_the_same_days_and_names(ferrocast: CommandLine, monkeypatch: pytest.MonkeyPatch) -> None:
    # NeuralProphet names no language, so its names follow the locale.
    monkeypatch.setenv("LANGUAGE", "en_US")
    for row in ferrocast.run("holidays"):
        country, _, subdivision = row["region"].partition("-")
        years = range(row["first_year"], row["last_year"] + 1)
        theirs = getattr(holidays, country)(years=years, subdiv=subdivision or None)
        expected = sorted((day.isoformat(), name) for day in theirs for name in theirs.get_list(day))
        assert [(each["date"], each["holiday"]) for each in ferrocast.run("holidays", row["region"])] == expected, row
