//! Calendars against times that jiff lists by brute force.

use jiff::civil::{Date, DateTime, Weekday, date};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use super::*;
use crate::random::Random;

fn zone(name: &str) -> Zone {
    Zone::try_from(name.to_owned()).unwrap()
}

fn clock(tick_nanos: i64, zone: Option<&Zone>) -> Clock {
    Clock { tick_nanos: Some(tick_nanos), zone: zone.cloned() }
}

fn observed<'a>(ticks: &'a [i64], clock: &'a Clock) -> Observed<'a> {
    Observed { ticks, clock, zone: clock.zone.as_ref() }
}

/// Seconds since 1970 of a wall-clock time, or of an instant if it has an offset.
fn second(text: &str) -> i64 {
    let wall = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().unwrap()).unwrap();
    text.parse::<Timestamp>().unwrap_or_else(|_| wall()).as_second()
}

fn seconds(texts: &str) -> Vec<i64> {
    texts.split_whitespace().map(second).collect()
}

/// Checks that `ticks` are consecutive steps of the calendar, both ways.
#[track_caller]
fn assert_steps(calendar: &Calendar, clock: &Clock, ticks: &[i64]) -> Vec<i64> {
    let locator = Locator::new(calendar, clock, &(ticks[0]..=ticks[ticks.len() - 1]));
    let steps: Vec<i64> = (locator.step(ticks[0]).unwrap()..).take(ticks.len()).collect();
    assert_eq!(ticks.iter().filter_map(|&tick| locator.step(tick)).collect::<Vec<_>>(), steps, "{calendar}");
    assert_eq!(calendar.ticks(&steps, clock).unwrap(), ticks, "{calendar}");
    steps
}

/// The first half of the times, with about one in five left out.
fn with_gaps(ticks: &[i64], random: &mut Random) -> Vec<i64> {
    ticks[..ticks.len() / 2].iter().copied().filter(|_| random.below(5) > 0).collect()
}

fn is_business(day: Date) -> bool {
    !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday)
}

fn business_days_of_month(day: Date) -> impl Iterator<Item = Date> {
    day.first_of_month().series(1.day()).take(day.days_in_month() as usize).filter(|&day| is_business(day))
}

#[test]
fn dates_are_inferred_through_gaps_and_continued_in_any_zone_and_unit() {
    type Holds = fn(Date) -> bool;
    let kinds: [(&str, usize, usize, Holds); 23] = [
        ("D", 7, 1, |_| true),
        ("3D", 1, 3, |_| true),
        ("B", 5, 1, is_business),
        ("W-SAT", 52, 1, |d| d.weekday() == Weekday::Saturday),
        ("2W-MON", 26, 2, |d| d.weekday() == Weekday::Monday),
        ("4W-SUN", 13, 4, |d| d.weekday() == Weekday::Sunday),
        ("SMS", 24, 1, |d| d.day() == 1 || d.day() == 15),
        ("SMS-16", 24, 1, |d| d.day() == 1 || d.day() == 16),
        ("SME", 24, 1, |d| d.day() == 15 || d == d.last_of_month()),
        ("MS", 12, 1, |d| d.day() == 1),
        ("ME", 12, 1, |d| d == d.last_of_month()),
        ("6MS", 2, 6, |d| d.day() == 1),
        ("M (day 15)", 12, 1, |d| d.day() == 15),
        ("M (day 30)", 12, 1, |d| d.day() == d.days_in_month().min(30)),
        ("BMS", 12, 1, |d| business_days_of_month(d).next() == Some(d)),
        ("BME", 12, 1, |d| business_days_of_month(d).last() == Some(d)),
        ("WOM-3FRI", 12, 1, |d| d.nth_weekday_of_month(3, Weekday::Friday).unwrap() == d),
        ("LWOM-TUE", 12, 1, |d| d.nth_weekday_of_month(-1, Weekday::Tuesday).unwrap() == d),
        ("QS-FEB", 4, 1, |d| d.day() == 1 && d.month() % 3 == 2),
        ("QE-DEC", 4, 1, |d| d == d.last_of_month() && d.month() % 3 == 0),
        ("YS-JUL", 1, 1, |d| d.day() == 1 && d.month() == 7),
        ("YE-FEB", 1, 1, |d| d == d.last_of_month() && d.month() == 2),
        ("2YE-DEC", 1, 2, |d| d == d.last_of_year()),
    ];
    let zones = [None, Some(zone("Europe/Berlin")), Some(zone("America/Sao_Paulo")), Some(zone("-03:30"))];
    let mut random = Random::new(1, 0);
    for (name, season, every, holds) in kinds {
        for zone in &zones {
            let start = date(1950, 1, 1) + (random.below(25_000) as i64).days();
            let days = start.series(1.day()).filter(|&day| holds(day)).step_by(every).take(60);
            let (hour, tick) = ([0, 0, 9, 23][random.below(4)], [SECOND, 1_000_000, 1_000, 1][random.below(4)]);
            let walls: Vec<DateTime> = days.map(|day| day.at(hour, 0, 0, 0)).collect();
            let nanos = |rules: &TimeZone, wall| rules.to_timestamp(wall).unwrap().as_nanosecond();
            let rules = zone.as_ref().map_or(TimeZone::UTC, |zone| zone.0.clone());
            let ticks: Vec<i64> = walls.iter().map(|&wall| nanos(&rules, wall) as i64 / tick).collect();
            let (clock, seen) = (clock(tick, zone.as_ref()), with_gaps(&ticks, &mut random));

            let calendar = observed(&seen, &clock).infer().unwrap();
            assert_eq!((calendar.to_string().as_str(), calendar.season()), (name, season), "from {start} in {zone:?}");
            assert_eq!(observed(&seen, &clock).stray(&calendar), None, "{name}");
            let steps = assert_steps(&calendar, &clock, &ticks);
            let mut local = Vec::new();
            assert!(calendar.local_nanos(steps[0]..steps[59] + 1, &mut local));
            assert_eq!(local, walls.iter().map(|&wall| nanos(&TimeZone::UTC, wall)).collect::<Vec<_>>(), "{name}");
            let stated = Frequency::parse(if name.contains("day") { "M" } else { name }).unwrap();
            assert_eq!(observed(&seen, &clock).anchor(&stated).as_ref(), Ok(&calendar), "{name}");
            assert_eq!(serde_json::from_value::<Calendar>(serde_json::json!(calendar)).unwrap(), calendar);
        }
    }
}

#[test]
fn steps_within_a_day_are_absolute_across_daylight_saving() {
    let mut random = Random::new(2, 0);
    let kinds = [("250ms", 250, 345_600), ("30s", 30_000, 2880), ("15min", 900_000, 96), ("h", 3_600_000, 24)];
    for (name, millis, season) in kinds.into_iter().chain([("7h", 25_200_000, 24), ("36h", 129_600_000, 1)]) {
        for change in ["2024-03-31T01:00Z", "2024-10-27T01:00Z"] {
            let berlin = zone("Europe/Berlin");
            let ticks: Vec<i64> = (-20..60).map(|step| second(change) * 1000 + 125 + step * millis).collect();
            let (clock, seen) = (clock(1_000_000, Some(&berlin)), with_gaps(&ticks, &mut random));
            let calendar = observed(&seen, &clock).infer().unwrap();
            assert_eq!((calendar.to_string().as_str(), calendar.season()), (name, season));
            assert_eq!(observed(&seen, &clock).anchor(&Frequency::parse(name).unwrap()).as_ref(), Ok(&calendar));
            let steps = assert_steps(&calendar, &clock, &ticks);
            let mut local = Vec::new();
            calendar.local_nanos(steps[0]..steps[79] + 1, &mut local);
            for (tick, local) in ticks.into_iter().zip(local) {
                let wall = berlin.0.to_datetime(Timestamp::from_millisecond(tick).unwrap());
                assert_eq!(local, TimeZone::UTC.to_timestamp(wall).unwrap().as_nanosecond());
            }
        }
    }
}

#[test]
fn a_few_dates_get_the_plainest_reading() {
    for (dates, name) in [
        ("2024-01-01 2024-01-02 2024-01-03", "D"),
        ("2024-01-04 2024-01-05 2024-01-08 2024-01-09", "B"),
        ("2024-01-01 2024-01-08", "W-MON"),
        ("2023-02-01 2023-03-01", "MS"),
        ("2024-04-30 2024-06-30", "2ME"),
        ("2024-01-01 2024-01-29 2024-02-26", "4W-MON"),
        ("2021-01-01 2022-01-01 2023-01-01", "YS-JAN"),
        ("2021-02-28 2022-02-28 2024-02-28", "Y-FEB (day 28)"),
    ] {
        assert_eq!(observed(&seconds(dates), &clock(SECOND, None)).infer().unwrap().to_string(), name, "{dates}");
    }
}

#[test]
fn a_day_whose_midnight_was_skipped_may_come_last() {
    let clock = clock(SECOND, Some(&zone("America/Sao_Paulo")));
    let ticks = seconds("2018-11-02T00:00-03 2018-11-03T00:00-03 2018-11-04T01:00-02 2018-11-05T00:00-02");
    assert_steps(&observed(&ticks[..3], &clock).infer().unwrap(), &clock, &ticks);
}

#[test]
fn local_midnights_at_a_bare_offset_are_still_days() {
    let clock = clock(SECOND, Some(&zone("+01:00")));
    let ticks = seconds("2024-10-26T00:00+02 2024-10-27T00:00+02 2024-10-28T00:00+01");
    let calendar = observed(&ticks, &clock).infer().unwrap();
    assert!(observed(&ticks, &clock).drifts(&calendar));
    let locator = Locator::new(&calendar, &clock, &(ticks[0]..=ticks[2]));
    let days: Vec<String> = ticks.iter().map(|&tick| calendar.describe(locator.step(tick).unwrap())).collect();
    assert_eq!(days, ["2024-10-26", "2024-10-27", "2024-10-28"]);
}

#[test]
fn a_stated_frequency_must_agree_with_the_times() {
    let clock = clock(SECOND, None);
    let state = |frequency: &str, dates: &str| {
        let anchored = observed(&seconds(dates), &clock).anchor(&Frequency::parse(frequency).unwrap());
        anchored.map(|calendar| calendar.to_string())
    };
    let mondays = "2024-01-01 2024-01-08 2024-01-15 2024-01-22";
    assert_eq!(state("w", mondays).unwrap(), "W-MON");
    assert_eq!(state("7D", mondays).unwrap(), "W-MON");
    assert_eq!(state("W-SUN", mondays), Err(Contradiction::Between(second("2024-01-01"))));
    assert!(matches!(state("D", mondays), Err(Contradiction::Coarser(found)) if found.to_string() == "W-MON"));
    assert_eq!(state("1", mondays), Err(Contradiction::Kind));
    assert_eq!(state("W", &format!("{mondays} 2024-01-30")), Err(Contradiction::Between(second("2024-01-30"))));
    assert_eq!(state("D", "2024-01-04 2024-01-05 2024-01-08 2024-01-09").unwrap(), "D");
    assert_eq!(state("B", "2024-01-05 2024-01-06"), Err(Contradiction::Between(second("2024-01-06"))));
    assert!(state("MS", "2024-01-31 2024-02-29").is_err());
    assert!(state("QS-JAN", "2024-02-01 2024-05-01").is_err());
    assert_eq!(state("QS", "2024-02-01").unwrap(), "QS-FEB");
    for (old, new) in [("15T", "15min"), ("H", "h"), ("60min", "h"), ("5L", "5ms"), ("AS", "YS-JAN"), ("M", "MS")] {
        assert_eq!(state(old, "2024-01-01").unwrap(), new);
    }
    for bad in ["", "0D", "-1D", "1.5h", "fortnight", "W-XYZ", "MS-JAN", "é", "Bé", "99999999999999h"] {
        assert!(Frequency::parse(bad).unwrap_err().message().starts_with("data.frequency"), "{bad}");
    }
}

#[test]
fn one_stray_time_does_not_set_the_frequency() {
    let mut ticks: Vec<i64> = (0..12).map(|hour| hour * 3600).collect();
    ticks.insert(11, 10 * 3600 + 1800);
    let clock = clock(SECOND, None);
    let (tick, usual) = observed(&ticks, &clock).stray(&observed(&ticks, &clock).infer().unwrap()).unwrap();
    assert_eq!((clock.describe(tick).as_str(), usual.to_string().as_str()), ("1970-01-01T10:30:00", "h"));
}

#[test]
fn integers_keep_their_stride_and_have_no_clock() {
    let clock = Clock { tick_nanos: None, zone: None };
    let calendar = observed(&[-8, -3, 7], &clock).infer().unwrap();
    assert_steps(&calendar, &clock, &[-8, -3, 2, 7, 12]);
    assert_eq!((calendar.to_string().as_str(), calendar.season(), calendar.step_seconds()), ("5", 1, None));
    assert!(!calendar.local_nanos(0..3, &mut Vec::new()));
    let yearly = Frequency::parse("YS").unwrap();
    assert_eq!(observed(&[2021, 2022], &clock).anchor(&yearly).unwrap().to_string(), "1");
    assert_eq!(observed(&[1, 2], &clock).anchor(&yearly), Err(Contradiction::Kind));
}

#[test]
fn far_steps_have_local_times_but_no_ticks() {
    let clock = clock(1, Some(&zone("Europe/Berlin")));
    for times in ["2024-01-01T00:00+01 2024-02-01T00:00+01", "2024-01-01T00:00Z 2024-01-01T01:00Z"] {
        let ticks: Vec<i64> = seconds(times).iter().map(|second| second * SECOND).collect();
        let calendar = observed(&ticks, &clock).infer().unwrap();
        for step in [i64::MIN, -1 << 30, 1 << 30, i64::MAX - 2] {
            let mut local = Vec::new();
            assert!(calendar.local_nanos(step..step + 2, &mut local) && local.len() == 2 && local[0] <= local[1]);
            assert!(calendar.ticks(&[step], &clock).unwrap_err().message().contains("limit"));
        }
    }
}

#[test]
fn an_impossible_saved_calendar_is_refused() {
    let saved = |stride: i64, zone: &str| {
        let json =
            serde_json::json!({"unit": "nanosecond", "stride": stride, "phase": 0, "time_of_day": 0, "zone": zone});
        serde_json::from_value::<Calendar>(json).is_ok()
    };
    assert_eq!([saved(1, "UTC"), saved(0, "UTC"), saved(1, "Mars/Olympus")], [true, false, false]);
}
