//! What the plots hold.

use std::io::Read;

use flate2::read::ZlibDecoder;

use crate::{Folder, csv, day};

/// The words of an SVG, each of which plotters puts on a line of its own.
fn words(svg: &str) -> Vec<&str> {
    svg.lines().filter(|line| !line.starts_with('<')).collect()
}

#[track_caller]
pub(crate) fn assert_has(svg: &str, expected: &[&str]) {
    assert!(expected.iter().all(|word| words(svg).contains(word)), "{:?}", words(svg));
}

#[test]
fn each_plot_names_what_it_shows() {
    let folder = Folder::new();
    let settings = "--horizon 7 --set model.quantiles=[0.1,0.9]";
    folder.output(&format!(
        "fit stores.csv --output model {settings} --set train.validation=20 --set train.solver=gradient --plot fit.svg"
    ));
    assert_has(&folder.text("fit.svg"), &["Loss by epoch", "training", "validation", "Loss by learning rate"]);
    folder.output("predict model stores.csv --plot forecast.svg");
    assert_has(&folder.text("forecast.svg"), &["A", "B", "history", "forecast", "q0.1 to q0.9", "1 Jul", "2024"]);
    folder.output(&format!("backtest stores.csv --holdout 21 {settings} --plot backtest.svg"));
    assert_has(&folder.text("backtest.svg"), &["A", "B", "actual", "forecast", "q0.1 to q0.9", "8 Jul"]);
}

#[test]
fn the_plots_of_terms_name_them() {
    let folder = Folder::new();
    folder.output("fit stores.csv --output model --horizon 2 --set model.lags=7 --set model.holidays=US");
    folder.output("predict model stores.csv --hindcast --plot hindcast.svg");
    assert_has(&folder.text("hindcast.svg"), &["Hindcast of stores.csv", "A", "B", "actual", "forecast"]);
    for hindcast in ["", "--hindcast"] {
        folder.output(&format!("predict model stores.csv {hindcast} --components --plot terms.svg"));
        let title = "Components of stores.csv: A, the first of 2 series";
        assert_has(&folder.text("terms.svg"), &[title, "forecast", "trend", "season_weekly", "holidays", "ar"]);
    }
    folder.output("inspect model --plot model.svg");
    assert_has(&folder.text("model.svg"), &["slope", "Mon", "Memorial Day", "ar: weight by lag, one step ahead"]);
}

#[test]
fn keys_are_escaped_and_many_series_are_cut() {
    let folder = Folder::new();
    let series = |key| (0..20).map(move |number| format!("<b>&\u{1}{key:02},{},{}", day(number), key * number));
    folder.write("keys.csv", csv("unique_id,ds,y", (0..15).flat_map(series)));
    folder.output("forecast keys.csv --plot plot.svg");
    let svg = folder.text("plot.svg");
    assert_has(&svg, &["&lt;b&gt;&amp;\u{fffd}11", "Forecast of keys.csv: the first 12 of 15 series"]);
    assert!(!svg.contains("<b>") && !svg.contains('\u{1}') && !svg.contains("\u{fffd}12"));
}

#[test]
fn any_scale_is_drawn_within_the_picture() {
    let folder = Folder::new();
    for (level, slope) in [(0.0, 0.0), (7.0, 0.0), (0.0, 1e-30), (-1e100, 1e99), (1e15, 1.0)] {
        folder.write("data.csv", csv("ds,y", (0..30).map(|year| format!("{year},{:e}", level + slope * year as f64))));
        folder.output("forecast data.csv --horizon 3 --plot plot.svg");
        let svg = folder.text("plot.svg");
        let paths = svg.split("points=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
        let mut places = paths.flat_map(|path| path.split([',', ' '])).filter(|place| !place.is_empty());
        assert!(places.all(|place| (0..1600).contains(&place.parse().unwrap())), "{level} {slope}");
        assert!(svg.contains("<circle"), "{level} {slope}");
    }
}

#[test]
fn a_png_has_the_forecast_to_the_right_of_the_history() {
    let folder = Folder::new();
    folder.output("forecast daily.csv --horizon 20 --plot plot.png");
    let png = folder.read("plot.png");
    assert!(png.starts_with(b"\x89PNG\r\n\x1a\n") && png.ends_with(b"IEND\xae\x42\x60\x82"));
    let [width, height] = [16, 20].map(|at| u32::from_be_bytes(png[at..at + 4].try_into().unwrap()) as usize);
    let mut pixels = Vec::new();
    ZlibDecoder::new(&png[41..]).read_to_end(&mut pixels).unwrap();
    assert_eq!(pixels.len(), height * (1 + 3 * width));

    let below_legend = pixels.chunks(1 + 3 * width).skip(100).flat_map(|row| row[1..].chunks(3).enumerate());
    let blue: Vec<usize> =
        below_legend.filter(|(_, rgb)| rgb[2].saturating_sub(rgb[0]) > 150).map(|(x, _)| x).collect();
    assert!(blue.len() > 500 && blue.iter().all(|&x| x > width * 7 / 10), "{} blue pixels", blue.len());
}
