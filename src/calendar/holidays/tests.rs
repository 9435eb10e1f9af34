use super::*;

fn on(region: &str, day: Date) -> Vec<String> {
    let holidays = between(region, day.year()..=day.year()).unwrap();
    holidays.into_iter().filter(|holiday| holiday.0 == day).map(|holiday| holiday.1).collect()
}

fn refusal(region: &str, year: i16) -> String {
    between(region, year..=year).unwrap_err().to_string()
}

#[test]
fn well_known_days_are_there() {
    assert_eq!(on("US", date(1963, 11, 28)), ["Thanksgiving Day"]);
    assert_eq!(on("US", date(2021, 12, 31)), ["New Year's Day (observed)"]);
    assert_eq!(on("DE", date(2038, 4, 26)), ["Easter Monday"]);
    assert_eq!(on("GB", date(2022, 9, 19)), ["State Funeral of Queen Elizabeth II"]);
    assert_eq!(on("CN", date(2024, 2, 10)), ["Chinese New Year (Spring Festival)"]);
    assert_eq!(on("DE", date(2008, 5, 1)), ["Ascension Day", "Labor Day"]);
}

#[test]
fn a_subdivision_has_its_own_days_beside_the_country_s() {
    assert_eq!(on("DE-BY", date(2024, 1, 6)), ["Epiphany"]);
    assert_eq!(on("DE-BY", date(2024, 10, 3)), ["German Unity Day"]);
    assert!(on("DE", date(2024, 1, 6)).is_empty() && on("DE-HH", date(2024, 1, 6)).is_empty());
}

#[test]
fn a_region_goes_by_several_names() {
    let same = [("US", "UnitedStates"), ("US", "united states"), ("US", "USA"), ("GB", "UK"), ("GW", "Guinea-Bissau")];
    for (code, name) in same.into_iter().chain([("DE-BW", "Germany-Baden-Württemberg"), ("DE-BY", "de-by")]) {
        assert_eq!(between(name, 2024..=2025).unwrap(), between(code, 2024..=2025).unwrap(), "{name}");
    }
}

#[test]
fn what_is_not_covered_is_refused() {
    assert!(refusal("Germny", 2020).contains("did you mean `DE`, Germany?"));
    assert!(refusal("DE-Bayren", 2020).contains("(did you mean `DE-BY`?); its subdivisions are BB, BE, BW"));
    assert!(refusal("JP-13", 2020).ends_with("only the whole country is covered"));
    assert!(refusal("", 2020).starts_with("no holidays are known") && refusal("US-", 2020).contains("subdivisions"));
    assert_eq!(refusal("US", 1949), "the holidays of US are known from 1950 to 2070, not in 1949");
    assert_eq!(years("IN-MH").unwrap(), 2001..=2035);
}

#[test]
fn every_country_opens_and_has_each_holiday_once() {
    assert_eq!(countries().map(|country| country.dates.len()).sum::<usize>(), DATES.len());
    for country in countries() {
        assert!(country.spellings().all(|name| Country::find(name).unwrap().code == country.code), "{}", country.code);
        let region =
            country.subdivisions().last().map_or(country.code.into(), |code| format!("{}-{code}", country.code));
        assert!(between(&region, country.years).unwrap().is_sorted_by(|a, b| a < b), "{region}");
    }
}
