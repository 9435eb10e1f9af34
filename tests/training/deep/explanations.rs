//! Components, importances and attention.

use super::*;

fn texts(table: &Table, name: &str) -> Vec<String> {
    table.column(name).unwrap().as_text().unwrap().map(|text| text.unwrap().to_owned()).collect()
}

#[test]
fn the_stacks_and_the_level_add_up_to_the_forecast() {
    let table = daily(&sales(100));
    for (kind, parts) in
        [("nhits", &["level", "stack_1", "stack_2", "stack_3"][..]), ("dlinear", &["level", "trend", "remainder"])]
    {
        for head in ["quantile", "student_t"] {
            let settings = config(small(kind, 20, json!({"model": {"head": head, "quantiles": [0.9]}})));
            let forecast = forecast(&table, &settings).unwrap();
            let components = forecast.components(None).unwrap();
            let sums: Vec<f64> =
                (0..7).map(|row| parts.iter().map(|part| floats(&components, part)[row]).sum()).collect();
            assert_near(&sums, values(&forecast, "forecast"), 1e-3);
            if kind == "nhits" {
                assert_near(&floats(&components, "level"), &[sales(100)[99]; 7], 1e-3);
            }
            assert_refused(forecast.components(Some(0.9)), ErrorKind::Argument, "has no components");
            assert_refused(forecast.attention(), ErrorKind::Argument, "only tft");
            assert_refused(forecast.paths(), ErrorKind::Argument, "only deepar and lag_llama");
        }
    }
}

#[test]
fn a_tft_tells_which_covariate_mattered() {
    let (price, other) = (noise(1, 407), noise(2, 407));
    let rows = |rows: std::ops::Range<usize>| {
        let columns = [("y", &price), ("price", &price), ("other", &other)]
            .map(|(name, values)| Column::floats(name, values[rows.clone()].to_vec()));
        Table::new([vec![days(rows)], columns.into()].concat()).unwrap()
    };
    let model = json!({"lags": 3, "scaling": "none", "time_features": [], "lag_steps": []});
    let (model, _) =
        fit(&rows(0..400), &config(small("tft", 300, json!({"data": {"future": ["price", "other"]}, "model": model}))))
            .unwrap();
    let table = model.predict(&rows(0..400), Some(&rows(400..407))).unwrap().importances().unwrap();
    let (roles, variables, shares) = (texts(&table, "role"), texts(&table, "variable"), floats(&table, "importance"));
    for role in ["static", "past", "future"] {
        let own = shares.iter().zip(&roles).filter(|(_, own)| *own == role);
        assert_near(&[own.map(|(share, _)| share).sum()], &[1.0], 1e-5);
    }
    assert_eq!(variables[variables.len() - 3..], ["position", "price", "other"]);
    assert!(shares[shares.len() - 2] > 2.0 * shares[shares.len() - 1], "{shares:?}");
}

#[test]
fn attention_falls_on_earlier_steps_that_the_series_has() {
    let table = panel(&[("long", &sales(60)), ("short", &sales(4))]);
    let attention = forecast(&table, &config(small("tft", 5, json!({})))).unwrap().attention().unwrap();
    let [steps, attended] =
        ["step", "attended_step"].map(|name| attention.column(name).unwrap().as_integers().unwrap());
    let (shares, series) = (floats(&attention, "attention"), texts(&attention, "unique_id"));
    assert_eq!(shares.len(), 2 * 7 * 21);
    shares.chunks(21).for_each(|shares| assert_near(&[shares.iter().sum()], &[1.0], 1e-5));
    for row in 0..shares.len() {
        let is_seen = attended[row] < steps[row] && (series[row] == "long" || attended[row] > -4);
        assert_eq!(shares[row] > 0.0, is_seen, "row {row}");
    }
}
