"""What differs from one run to the next."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta

from .labels import Case

# At any hour, Kiritimati or Honolulu has another date than UTC.
SCHEDULE = [
    ("2026-10-20T10:12Z", "UTC"),
    ("2026-10-22T14:40Z", "Europe/Berlin"),
    ("2026-10-24T09:05Z", "UTC"),
    ("2026-10-26T13:41Z", "Pacific/Kiritimati"),
    ("2026-10-29T02:20Z", "America/Los_Angeles"),
    ("2026-10-31T16:30Z", "UTC"),
    ("2026-11-03T11:02Z", "Asia/Kolkata"),
    ("2026-11-05T23:50Z", "UTC"),
    ("2026-11-09T05:15Z", "Pacific/Honolulu"),
    ("2026-11-11T12:25Z", "America/Los_Angeles"),
]
ZONES = sorted({zone for _, zone in SCHEDULE})
MOST_TROUBLED_RUNS = 3
REGRESSION_RUNS = (5, 8)


@dataclass(frozen=True)
class Conditions:
    number: int

    @property
    def seed(self) -> int:
        return random.Random(self.number).randrange(1, 1_000_000)

    @property
    def clock(self) -> datetime:
        laps, place = divmod(self.number, len(SCHEDULE))
        return datetime.fromisoformat(SCHEDULE[place][0]) + timedelta(weeks=4 * laps)

    @property
    def zone(self) -> str:
        return SCHEDULE[self.number % len(SCHEDULE)][1]

    @property
    def machine(self) -> str:
        return f"linux-{ZONES.index(self.zone) + 1}"

    def troubles(self, case: Case) -> bool:
        """Whether the fault that is forced on this case is present. Each case has runs of its own."""
        chance = random.Random(case.test)
        if case.was:
            return self.number >= chance.choice(REGRESSION_RUNS)
        place = self.number % len(SCHEDULE)
        return place in chance.sample(range(1, len(SCHEDULE)), chance.randint(1, MOST_TROUBLED_RUNS))

    def clears_up(self, case: Case) -> bool:
        """Whether a remote service or another job is out of the way by the second attempt."""
        return random.Random(f"{case.test} {self.number}").choice([True, False])
