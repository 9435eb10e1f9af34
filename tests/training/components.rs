//! Components sum to the forecast, and a hindcast repeats the forecasts of its origins.

use ferrocast::{ErrorKind, Model, Predictor};
use serde_json::json;

use super::common::{assert_near, config, csv, fit, values};
use super::*;

/// Two stores with a covariate of each kind, over some of their 120 days.
fn stores(rows: std::ops::Range<usize>) -> Table {
    let numbers: Vec<usize> = rows.clone().chain(120 + rows.start..120 + rows.end).collect();
    let both = |value: &dyn Fn(usize) -> f64| numbers.iter().map(|&row| value(row)).collect();
    let (sales, price, heat) = (sales(240), noise(2, 240), noise(3, 240));
    let labels = |name, names: [&'static str; 2], every: usize| {
        Column::text(name, numbers.iter().map(|row| names[row / every % 2]))
    };
    Table::new(vec![
        labels("unique_id", ["a", "b"], 120),
        labels("region", ["north", "south"], 120),
        labels("sky", ["sun", "rain"], 5),
        days(rows.clone().chain(rows.clone())),
        Column::floats("y", both(&|row| if row % 31 == 9 { f64::NAN } else { sales[row] * (1 + row / 120) as f64 })),
        Column::floats("price", both(&|row| price[row])),
        Column::floats("cost", both(&|row| price[239 - row])),
        Column::floats("heat", both(&|row| heat[row])),
        Column::floats("open", both(&|row| f64::from(row % 9 < 4))),
    ])
    .unwrap()
}

/// Models that between them have every term, and the names of their components after the trend.
fn models() -> impl Iterator<Item = (Model, &'static str)> {
    let base = config(json!({
        "data": {"future": ["price", "cost", "open"], "past": ["heat", "sky"], "static": "region"},
        "model": {
            "lags": 5, "horizon": 3, "quantiles": [0.9, 0.1, 0.5, 0.8],
            "trend_sharing": "local", "seasonality_sharing": "local",
            "seasonalities": [{"name": "half", "period": 3.5, "harmonics": 1}, {"name": "shift", "period": 4, "harmonics": 1, "condition": "open"}],
            "events": {"name": "fair", "dates": ["2019-05-01", "2019-07-24"], "before": 1, "mode": "multiplicative"},
            "covariates": [{"name": "heat", "lags": 8}],
        },
        "train": {"steps": 40, "learning_rate": 0.05},
    }));
    let variants = [
        (json!({}), "static_region future_price future_cost event_fair ar past_heat past_sky"),
        (
            json!({"ar_layers": [4], "past_layers": [3], "future_layers": [3, 2], "normalization": "soft", "time_axis": "series"}),
            "static_region future_price future_cost event_fair ar past",
        ),
        (
            json!({"future_layers": [3], "future_network": "shared", "growth": "discontinuous", "normalization_sharing": "local"}),
            "static_region future_additive event_fair ar past_heat past_sky",
        ),
        (
            json!({"future_layers": [3], "future_network": "coefficients", "trend_penalty": 0.01, "normalization_sharing": "global"}),
            "static_region future_price future_cost event_fair ar past_heat past_sky",
        ),
    ];
    variants.into_iter().map(move |(model, names)| {
        let settings = base.with_json(&json!({ "model": model }).to_string()).unwrap();
        let bytes = fit(&stores(0..100), &settings).unwrap().0.to_bytes().unwrap();
        (Model::from_bytes(&bytes).unwrap(), names)
    })
}

fn sum_after(table: &Table, total: &str) -> Vec<f64> {
    let terms = table.columns().iter().skip_while(|column| column.name() != total).skip(1);
    (0..table.rows()).map(|row| terms.clone().map(|term| term.as_floats().unwrap()[row]).sum()).collect()
}

#[test]
fn components_sum_to_the_forecast_and_to_each_quantile() {
    for (model, names) in models() {
        let hindcast = Predictor::new(&model, "").unwrap().hindcast(&stores(0..120)).unwrap();
        let (parts, point) = (hindcast.components(None).unwrap(), values(&hindcast, "forecast"));
        let columns: Vec<&str> = parts.columns().iter().map(Column::name).collect();
        let leading = "unique_id origin ds step forecast trend season_weekly season_half season_shift";
        assert_eq!(columns.join(" "), format!("{leading} {names}"));
        assert_near(&sum_after(&parts, "forecast"), point, 1e-3);

        let distances = sum_after(&hindcast.components(Some(0.5)).unwrap(), "q0.5");
        let medians: Vec<f64> = point.iter().zip(distances).map(|(point, distance)| point + distance).collect();
        assert_near(&medians, values(&hindcast, "q0.5"), 1e-3);
        for [low, high] in
            [["q0.1", "forecast"], ["q0.1", "q0.5"], ["q0.5", "q0.8"], ["forecast", "q0.8"], ["q0.8", "q0.9"]]
        {
            assert!(values(&hindcast, low).iter().zip(values(&hindcast, high)).all(|(low, high)| low <= high));
        }
        assert_refused(hindcast.components(Some(0.3)), ErrorKind::Argument, "this model has 0.9, 0.1, 0.5, 0.8");
    }
}

#[test]
fn a_hindcast_gives_what_each_origin_would_have() {
    for (model, _) in models() {
        let hindcast = Predictor::new(&model, "").unwrap().hindcast(&stores(92..104)).unwrap();
        // Eight lags and three steps leave two origins in each store.
        assert_eq!(hindcast.table().rows(), 2 * 2 * 3);
        let forecast = model.predict(&stores(0..101), Some(&stores(101..104))).unwrap();
        for column in ["forecast", "q0.9"] {
            let second = [&values(&hindcast, column)[3..6], &values(&hindcast, column)[9..]].concat();
            assert_near(values(&forecast, column), &second, 1e-3);
        }
        assert_near(&sum_after(&forecast.components(None).unwrap(), "forecast"), values(&forecast, "forecast"), 1e-3);
        assert_refused(Predictor::new(&model, "").unwrap().hindcast(&stores(0..10)), ErrorKind::Data, "too few rows");
    }
}

#[test]
fn without_lags_a_hindcast_gives_each_row_once_even_with_no_target() {
    let (model, _) = fit(&daily(&sales(100)), &config(json!({"model": {"horizon": 2}}))).unwrap();
    let rows = Table::new(vec![days(100..102), Column::floats("y", vec![f64::NAN; 2])]).unwrap();
    let hindcast = Predictor::new(&model, "").unwrap().hindcast(&rows).unwrap();
    assert_eq!(values(&hindcast, "forecast"), values(&model.predict(&daily(&sales(100)), None).unwrap(), "forecast"));
    assert!(
        csv(hindcast.table()).starts_with("origin,ds,step,actual,forecast\n2019-07-22"),
        "{}",
        csv(hindcast.table())
    );
}

#[test]
fn the_parameters_list_every_trained_number() {
    for (model, _) in models() {
        let parameters = model.parameters().unwrap();
        let components = parameters.column("component").unwrap().as_text().unwrap();
        let listed = components.filter(|&component| component != Some("scale")).count();
        // The first segment's slope is listed as one number, for five outputs of three trends.
        assert_eq!(json!(listed + 5 * 3), model.describe()["parameters"]);
        assert!(floats(&parameters, "value").iter().all(|value| value.is_finite()));
    }
}
