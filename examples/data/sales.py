"""Write sales.csv and prices.csv, the made-up tables of the manual, beside this script."""

import random
from datetime import date, timedelta
from pathlib import Path

START = date(2023, 1, 1)
DAYS = 731
HORIZON = 28
LEVELS = {"east": 60, "north": 120, "south": 85}
WEEKDAYS = (0.85, 0.9, 0.9, 1.0, 1.15, 1.3, 0.9)
FAIRS = (date(2023, 6, 10), date(2024, 6, 8))


def main() -> None:
    """Draw the same numbers on every run."""
    draw = random.Random(0)
    sales, prices = ["store,date,price,sales"], ["store,date,price"]
    for store, level in LEVELS.items():
        price = 2.5
        for step in range(DAYS + HORIZON):
            day = START + timedelta(days=step)
            if day.weekday() == 0:
                price = 2.0 if draw.random() < 0.25 else 2.5
            if step >= DAYS:
                prices.append(f"{store},{day},{price}")
                continue
            trend = level * (1 + 0.2 * step / DAYS)
            season = WEEKDAYS[day.weekday()]
            effects = 2.5 / price * (1.6 if day in FAIRS else 1) * (0.3 if (day.month, day.day) == (12, 25) else 1)
            sales.append(f"{store},{day},{price},{round(trend * season * effects * draw.gauss(1, 0.05))}")
    for name, lines in {"sales.csv": sales, "prices.csv": prices}.items():
        Path(__file__).with_name(name).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
