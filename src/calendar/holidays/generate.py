"""Writes countries.tsv and dates.bin, beside this file, from the `holidays` package (0.111; see LICENSE here).

countries.tsv has a line for each country: its code, its other names, the first and last year, its subdivisions
(each with its other names after `=`), and the length of its part of dates.bin.

Each part is a zlib stream of lines: a holiday's name; the regions that keep it, where 0 is the country and n its
n-th subdivision; and its days, the first counted from 1970-01-01 and each other from the one before.

To update the table, run this beside a newer release of the package, and pin that release in
benches/peers/neuralprophet.txt. `make test-peers` compares every region and year with it.
"""

import warnings
import zlib
from collections import defaultdict
from datetime import date
from itertools import pairwise
from pathlib import Path

import holidays
from holidays.registry import COUNTRIES

# The package's lunar calendars begin to run out soon after 2070.
YEARS = range(1950, 2071)
# Outside these years the package lacks some of a country's holidays: those of the Hindu calendar, or Matariki.
NARROWER = dict.fromkeys(["BT", "FJ", "GY", "IN", "MU", "SR"], range(2001, 2036))
NARROWER |= {"NP": range(2001, 2033), "NZ": range(1950, 2053)}
# Names that the package lacks. NeuralProphet takes TU for Turkey.
ALIASES = {"TR": ["TU", "Turkiye"]}


def days_by_holiday(code: str, subdivisions: list[str], years: range) -> dict[tuple[str, tuple[int, ...]], list[int]]:
    """Return the days of each holiday, apart for each set of regions that keep it."""
    keepers: dict[tuple[str, int], list[int]] = defaultdict(list)
    for region, subdivision in enumerate([None, *subdivisions]):
        calendar = holidays.country_holidays(code, subdivision, years, expand=False, language="en_US")
        for day in calendar:
            for name in calendar.get_list(day):
                keepers[name, (day - date(1970, 1, 1)).days].append(region)
    days = defaultdict(list)
    for (name, number), regions in sorted(keepers.items()):
        days[name, tuple(regions)].append(number)
    return days


def country(name: str, code: str, others: list[str]) -> tuple[str, bytes]:
    """Return a country's line of countries.tsv and its part of dates.bin."""
    rules = holidays.country_holidays(code)
    wanted = NARROWER.get(code, YEARS)
    years = range(max(rules.start_year, wanted.start), min(rules.end_year + 1, wanted.stop))
    lines = []
    for (holiday, regions), days in days_by_holiday(code, list(rules.subdivisions), years).items():
        gaps = [days[0], *(later - earlier for earlier, later in pairwise(days))]
        lines.append(f"{holiday}\t{' '.join(map(str, regions))}\t{' '.join(map(str, gaps))}\n")
    part = zlib.compress("".join(lines).encode(), 9)
    aliases = rules.get_subdivision_aliases()
    subdivisions = ";".join("=".join([subdivision, *aliases[subdivision]]) for subdivision in rules.subdivisions)
    return f"{code}\t{' '.join([name, *others])}\t{years[0]}\t{years[-1]}\t{subdivisions}\t{len(part)}\n", part


def main() -> None:
    """Write both files."""
    # A warning means missing holidays, which must narrow the years rather than pass unseen.
    warnings.simplefilter("error", UserWarning)
    entries = sorted(COUNTRIES.values(), key=lambda entry: entry[1])
    countries = [country(name, code, others + ALIASES.get(code, [])) for name, code, *others in entries]
    folder = Path(__file__).parent
    (folder / "countries.tsv").write_bytes("".join(line for line, _ in countries).encode())
    (folder / "dates.bin").write_bytes(b"".join(part for _, part in countries))


if __name__ == "__main__":
    main()
