//! Settles what the configuration leaves to the data.

use super::Additive;
use super::builder::is_local;
use super::seasons::Seasonality;
use crate::calendar::Calendar;
use crate::config::{self, Auto, Config, Growth, Harmonics, ModelConfig, Normalization, TimeAxis, USUAL_SEASONS};
use crate::error::{Error, Result, Warning};
use crate::loader::{Axis, Encoding, holidays_near};
use crate::models::Blueprint;

/// For each of [`USUAL_SEASONS`].
const USUAL_HARMONICS: [usize; 3] = [6, 3, 6];
const USUAL_RANGE: f64 = 0.8;
const USUAL_CHANGEPOINTS: usize = 10;

/// Up to so many steps, a fleet's automatic trend may jump, up to the end. A short series is then forecast from its
/// latest level, with a gentler slope. A long one has a slope worth trusting, which jumps would hide.
/// The jumps were chosen on the M1, M3 and Tourism series, and the bound by comparing both trends on six long ones.
const SHORT_STEPS: usize = 365;

impl Additive {
    pub(in crate::models) fn choose(
        config: &Config,
        calendar: &Calendar,
        encoding: &Encoding,
        held_out: usize,
    ) -> Result<Self> {
        let (jumps, config) = (config.leaves_trend_to_fleet() && encoding.longest <= SHORT_STEPS, &config.model);
        let axis = choose_axis(config, encoding)?;
        let ruler = axis.ruler(calendar, encoding, None);
        let mut changepoints = given_changepoints(config, calendar, encoding)?;
        // No row could tell a change outside the history from none.
        changepoints
            .retain(|&time| 0.0 < time && (time < 1.0 || (time == 1.0 && config.growth == Growth::Discontinuous)));
        // Validation must not cost the model a season, as long as one and a half periods are left to train on.
        let seasons = choose_seasons(config, calendar, encoding.longest + held_out.min(encoding.longest / 3))?;
        if config.changepoint_times.is_empty() && config.growth != Growth::Off {
            let usual = || {
                usual_changepoints(
                    jumps || config.growth == Growth::Discontinuous,
                    &seasons,
                    calendar,
                    encoding.longest,
                )
            };
            let count = config.changepoints.given().unwrap_or_else(usual);
            let range = config.changepoint_range.given().unwrap_or(if jumps { 1.0 } else { USUAL_RANGE });
            changepoints.extend((1..=count).map(|index| range * index as f64 / (count + 1) as f64));
        }
        changepoints.sort_by(f64::total_cmp);
        changepoints.dedup();
        // Rounding must not push a changepoint that lies on a step to the next one.
        let first_step = |&time: &f64| calendar.describe(calendar.step_from(ruler.position(time - 1e-12)));

        if calendar.is_integers() && !config.holidays.is_empty() {
            return Err(Error::config("model.holidays needs dates, but the times are plain numbers"));
        }
        let mut holidays: Vec<String> =
            holidays_near(&config.holidays, calendar, &encoding.steps, 0)?.into_iter().map(|(_, name)| name).collect();
        holidays.sort_unstable();
        holidays.dedup();

        let typical = encoding.typical.lift();
        Ok(Self {
            axis,
            jumps,
            changepoint_times: changepoints.iter().map(first_step).collect(),
            changepoints: changepoints.into_iter().map(|time| time as f32).collect(),
            seasons,
            holidays,
            typical_size: if config.normalization == Normalization::Auto { 1.0 + typical.abs() } else { 1.0 },
        })
    }
}

/// Without lags, a yearly season that the model lacks is taken for a trend, and the forecast runs away. Under one year,
/// there is nothing to advise.
pub(super) fn missing_season(seasons: &[Seasonality], blueprint: &Blueprint) -> Option<Warning> {
    let (config, calendar, steps) = (&blueprint.config.model, &blueprint.schema.calendar, blueprint.encoding.longest);
    let ((name, period), (key, setting)) = (USUAL_SEASONS[0], config.usual_seasons()[0]);
    let is_left_out = setting == Auto::Auto && seasons.iter().all(|season| (season.period - period).abs() > 2.0);
    if !is_left_out || config.ar_lags() > 0 || calendar.is_integers() {
        return None;
    }
    let in_period = period / calendar.mean_step_days();
    (in_period.round() >= 2.0 && steps as f64 > in_period).then(|| {
        let why =
            format!("the {name} season is off, since the {steps} steps that it was chosen on do not show it twice");
        Warning::new("missing_season", format!("{why}; fit afresh with {key} true if the data has one, or else false"))
    })
}

/// A slope needs a dozen steps. A level of its own needs fewer, but a whole period of each season, or the two would
/// be confused.
fn usual_changepoints(jumps: bool, seasons: &[Seasonality], calendar: &Calendar, steps: usize) -> usize {
    let periods = seasons.iter().map(|season| (season.period / calendar.mean_step_days()).round() as usize);
    let each = if jumps { periods.fold(5, usize::max) } else { 12 };
    (steps / each).min(USUAL_CHANGEPOINTS)
}

fn choose_axis(config: &ModelConfig, encoding: &Encoding) -> Result<Axis> {
    let dated = !config.changepoint_times.is_empty();
    Ok(match config.time_axis {
        TimeAxis::Series if dated && !encoding.is_aligned() => {
            return Err(Error::config(
                "model.changepoint_times needs one time axis, but the series' spans differ; set model.time_axis to panel",
            ));
        }
        TimeAxis::Series => Axis::Series,
        TimeAxis::Auto if !dated && is_local(config.trend_sharing, config.trend_sharing_penalty, config) => Axis::Ends,
        TimeAxis::Auto | TimeAxis::Panel => Axis::Panel,
    })
}

/// The place of each of `model.changepoint_times` on the panel's axis.
pub(super) fn given_changepoints(config: &ModelConfig, calendar: &Calendar, encoding: &Encoding) -> Result<Vec<f64>> {
    let texts = config.changepoint_times.iter().map(|time| &*time.0);
    let moments = calendar.moments(texts).map_err(|error| error.at("model.changepoint_times"))?;
    let ruler = Axis::Panel.ruler(calendar, encoding, None);
    Ok(moments.into_iter().map(|moment| ruler.time(calendar.start_of(moment))).collect())
}

fn choose_seasons(config: &ModelConfig, calendar: &Calendar, steps: usize) -> Result<Vec<Seasonality>> {
    let settle = |entry: &config::Seasonality, period: f64, harmonics: usize| Seasonality {
        name: entry.name.clone(),
        period,
        harmonics,
        mode: entry.mode.unwrap_or(config.seasonality_mode),
        local: is_local(
            entry.sharing.unwrap_or(config.seasonality_sharing),
            config.seasonality_sharing_penalty,
            config,
        ),
        condition: entry.condition.clone(),
    };
    let mut seasons = Vec::new();
    for (((name, period), (key, setting)), usual) in
        USUAL_SEASONS.into_iter().zip(config.usual_seasons()).zip(USUAL_HARMONICS)
    {
        let entry = config.seasonalities.iter().find(|entry| entry.name == name);
        // An entry asks for its season, unless the season's own key says how many harmonics.
        let setting = match setting {
            Auto::Given(Harmonics::Count(1..)) => setting,
            _ => entry.map_or(setting, |_| Auto::Given(Harmonics::Switch(true))),
        };
        let harmonics = match entry.and_then(|entry| entry.harmonics) {
            Some(harmonics) if !calendar.is_integers() => harmonics,
            _ => choose_harmonics(key, setting, period, usual, calendar, steps)?,
        };
        let plain = config::Seasonality { name: name.to_owned(), ..Default::default() };
        seasons.extend((harmonics > 0).then(|| settle(entry.unwrap_or(&plain), period, harmonics)));
    }
    let custom = config.seasonalities.iter().filter(|entry| USUAL_SEASONS.iter().all(|(name, _)| *name != entry.name));
    seasons.extend(custom.filter_map(|entry| Some(settle(entry, entry.period?, entry.harmonics?))));
    Ok(seasons)
}

fn choose_harmonics(
    key: &str,
    setting: Auto<Harmonics>,
    period: f64,
    usual: usize,
    calendar: &Calendar,
    steps: usize,
) -> Result<usize> {
    let step = (!calendar.is_integers()).then(|| calendar.mean_step_days());
    let exact = step.map_or(0.0, |step| period / step);
    let steps_in_period = exact.round();
    // Where steps divide the period, higher harmonics than these would only repeat the lower ones.
    let divides = (exact - steps_in_period).abs() < 0.01;
    let usual = if divides { usual.min((steps_in_period / 2.0).ceil() as usize) } else { usual };
    // Two calendar years are half a day short of two mean ones.
    let twice_seen = step.unwrap_or(0.0) * steps as f64 >= 2.0 * period.floor() - 1e-9;
    match setting {
        Auto::Auto => Ok(if twice_seen && steps_in_period >= 2.0 { usual } else { 0 }),
        Auto::Given(Harmonics::Switch(false) | Harmonics::Count(0)) => Ok(0),
        Auto::Given(_) if step.is_none() => Err(Error::config(format!(
            "{key} needs dates, but the times are plain numbers; give model.seasonalities another name and a period"
        ))),
        Auto::Given(_) if steps_in_period < 2.0 => {
            Err(Error::config(format!("{key} needs shorter steps than the data's frequency, {calendar}")))
        }
        Auto::Given(Harmonics::Switch(true)) => Ok(usual),
        Auto::Given(Harmonics::Count(count)) => Ok(count),
    }
}
