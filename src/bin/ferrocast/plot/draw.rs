//! Lays a figure out on any plotters back end.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Scale;
use super::{Figure, Layer, Panel, Shape};

const WIDTH: u32 = 1600;
const HEADER: u32 = 100;
const MARGIN: i32 = 28;
const TITLE_SIZE: i32 = 32;
const LABEL_SIZE: i32 = 21;
const INK: RGBColor = RGBColor(0x22, 0x27, 0x2e);
const FAINT_INK: RGBColor = RGBColor(0x5f, 0x68, 0x73);
const GRID: RGBColor = RGBColor(0xe6, 0xe9, 0xed);

type Area<B> = DrawingArea<B, Shift>;
type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;
type Pixel = (i32, i32);

/// Rows and columns of panels.
fn grid(figure: &Figure) -> (usize, usize) {
    let columns = match figure.panels.len() {
        _ if figure.is_stacked => 1,
        0..=3 => 1,
        4..=8 => 2,
        _ => 3,
    };
    (figure.panels.len().div_ceil(columns).max(1), columns)
}

pub(super) fn size(figure: &Figure) -> (u32, u32) {
    let (rows, _) = grid(figure);
    let row_height = if figure.is_stacked { 250 } else { 340 };
    (WIDTH, HEADER + (rows as u32 * row_height).max(if rows == 1 { 660 } else { 800 }))
}

pub(super) fn figure<B: DrawingBackend>(figure: &Figure, area: Area<B>) -> Drawn<B> {
    area.fill(&WHITE)?;
    let title = shortened(&figure.title, WIDTH as i32 - 2 * MARGIN, TITLE_SIZE);
    area.draw_text(&title, &style(TITLE_SIZE, &INK, HPos::Left), (MARGIN, 36))?;
    legend(figure, &area)?;
    let cells = area.margin(HEADER, 8, 0, 0).split_evenly(grid(figure));
    for (panel, cell) in figure.panels.iter().zip(&cells) {
        self::panel(panel, cell)?;
    }
    area.present()
}

fn legend<B: DrawingBackend>(figure: &Figure, area: &Area<B>) -> Drawn<B> {
    let mut entries: Vec<&Layer> = Vec::new();
    for layer in figure.panels.iter().flat_map(|panel| &panel.layers) {
        if !layer.name.is_empty() && entries.iter().all(|entry| entry.name != layer.name) {
            entries.push(layer);
        }
    }
    entries.sort_by_key(|layer| !matches!(layer.shape, Shape::Line { .. }));
    let (mut x, y) = (MARGIN, 76);
    let mut cover = 0.0;
    for &Layer { ref name, mut colour, ref shape } in entries {
        let (half_width, half_height) = match shape {
            Shape::Line { .. } => (14, 2),
            Shape::Band(_) => {
                // Each band is seen over the wider ones before it.
                cover += (1.0 - cover) * colour.3;
                colour.3 = cover;
                (14, 9)
            }
            Shape::Rule(_) => (1, 10),
            Shape::Bars { .. } => (14, 9),
        };
        area.draw(&Rectangle::new([(x, y - half_height), (x + 2 * half_width, y + half_height)], colour.filled()))?;
        x += 2 * half_width + 10;
        area.draw_text(name, &style(LABEL_SIZE, &INK, HPos::Left), (x, y))?;
        x += text_width(name, LABEL_SIZE) + 28;
    }
    Ok(())
}

fn panel<B: DrawingBackend>(panel: &Panel, area: &Area<B>) -> Drawn<B> {
    let (width, height) = (area.dim_in_pixel().0 as i32, area.dim_in_pixel().1 as i32);
    let (x_range, y_range) = extent(panel);
    let (top, bottom) = (if panel.title.is_empty() { 10 } else { 42 }, height - 62);
    let mut y_ticks = panel.y.ticks(&y_range, ((bottom - top) / 38).max(5) as usize);
    y_ticks.iter_mut().for_each(|tick| tick.label = shortened(&tick.label, width * 2 / 5, LABEL_SIZE));
    let label_width = y_ticks.iter().map(|tick| text_width(&tick.label, LABEL_SIZE)).max().unwrap_or(0);
    let (left, right) = (MARGIN + label_width.max(52) + 10, width - MARGIN - 8);
    let (across, up) = (along(&x_range, left, right), along(&y_range, bottom, top));

    let title = shortened(&panel.title, right - left, LABEL_SIZE + 3);
    if !title.is_empty() {
        area.draw_text(&title, &style(LABEL_SIZE + 3, &INK, HPos::Left), (left, 22))?;
    }
    for tick in y_ticks {
        let y = up(tick.at);
        area.draw(&PathElement::new([(left, y), (right, y)], GRID))?;
        area.draw_text(&tick.label, &style(LABEL_SIZE, &FAINT_INK, HPos::Right), (left - 10, y))?;
    }
    for tick in panel.x.ticks(&x_range, ((right - left) / 95) as usize) {
        let x = across(tick.at);
        area.draw(&PathElement::new([(x, top), (x, bottom + 6)], GRID))?;
        for (text, y) in [Some(&tick.label), tick.context.as_ref()].into_iter().flatten().zip([20, 43]) {
            let x = x.min(width - text_width(text, LABEL_SIZE) / 2);
            area.draw_text(text, &style(LABEL_SIZE, &FAINT_INK, HPos::Center), (x, bottom + y))?;
        }
    }
    area.draw(&PathElement::new([(left, bottom), (right, bottom)], FAINT_INK))?;

    let pixel = |x: f64, y: f64| {
        let (x, y) = (panel.x.place(x), panel.y.place(y));
        (x.is_finite() && y.is_finite()).then(|| (across(x), up(y)))
    };
    for Layer { colour, shape, .. } in &panel.layers {
        match shape {
            Shape::Line { points, width } => {
                let pixels: Vec<Option<Pixel>> = points.iter().map(|&(x, y)| pixel(x, y)).collect();
                for run in pixels.split(Option::is_none) {
                    line(area, &run.iter().flatten().copied().collect::<Vec<_>>(), colour.stroke_width(*width))?;
                }
            }
            Shape::Band(points) => {
                let edges = points.iter().flat_map(|&(x, edges)| edges.map(|y| pixel(x, y)));
                band(area, &edges.flatten().collect::<Vec<_>>(), colour)?;
            }
            Shape::Rule(x) => {
                let x = across(panel.x.place(*x));
                area.draw(&PathElement::new([(x, top), (x, bottom)], colour.stroke_width(2)))?;
            }
            Shape::Bars { points, upright } => {
                for corners in points.iter().map(|&point| bar(point, *upright)) {
                    if let [Some(from), Some(to)] = corners.map(|(x, y)| pixel(x, y)) {
                        // A bar among hundreds is thinner than a pixel.
                        let (left, right) = (from.0.min(to.0), from.0.max(to.0));
                        let corners = [(left, from.1.min(to.1)), (right.max(left + 1), from.1.max(to.1))];
                        area.draw(&Rectangle::new(corners, colour.filled()))?;
                    }
                }
            }
        }
    }
    Ok(())
}

/// However many points there are, draws four at most in a column of pixels. Points that stand apart get dots.
fn line<B: DrawingBackend>(area: &Area<B>, points: &[Pixel], stroke: ShapeStyle) -> Drawn<B> {
    let mut path: Vec<Pixel> = Vec::new();
    for column in points.chunk_by(|a, b| a.0 == b.0) {
        let (top, bottom) = top_and_bottom(column);
        path.extend([column[0], top, bottom, column[column.len() - 1]]);
    }
    path.dedup();
    if path.windows(2).all(|pair| pair[1].0 - pair[0].0 >= 16) {
        for &point in &path {
            area.draw(&Circle::new(point, stroke.stroke_width + 2, stroke.filled()))?;
        }
    }
    if path.len() > 1 { area.draw(&PathElement::new(path, stroke)) } else { Ok(()) }
}

fn band<B: DrawingBackend>(area: &Area<B>, edges: &[Pixel], colour: &RGBAColor) -> Drawn<B> {
    let (tops, bottoms): (Vec<Pixel>, Vec<Pixel>) = edges.chunk_by(|a, b| a.0 == b.0).map(top_and_bottom).unzip();
    match (&tops[..], &bottoms[..]) {
        ([], _) => Ok(()),
        (&[(x, top)], &[(_, bottom)]) => area.draw(&Rectangle::new([(x - 7, top), (x + 7, bottom)], colour.filled())),
        _ => area.draw(&Polygon::new(tops.into_iter().chain(bottoms.into_iter().rev()).collect::<Vec<_>>(), colour)),
    }
}

/// Two opposite corners.
fn bar((x, y): (f64, f64), upright: bool) -> [(f64, f64); 2] {
    const HALF: f64 = 0.36;
    if upright { [(x - HALF, 0.0), (x + HALF, y)] } else { [(0.0, y - HALF), (x, y + HALF)] }
}

fn top_and_bottom(column: &[Pixel]) -> (Pixel, Pixel) {
    column.iter().fold((column[0], column[0]), |(top, bottom), &point| (top.min(point), bottom.max(point)))
}

/// The ranges of places that hold every layer, with a little room around them.
fn extent(panel: &Panel) -> (Range<f64>, Range<f64>) {
    let (mut xs, mut ys) = (Vec::new(), Vec::new());
    for layer in &panel.layers {
        match &layer.shape {
            Shape::Line { points, .. } => points.iter().for_each(|&(x, y)| {
                xs.push(x);
                ys.push(y);
            }),
            Shape::Band(points) => ys.extend(points.iter().flat_map(|&(_, edges)| edges)),
            Shape::Rule(x) => xs.push(*x),
            Shape::Bars { points, upright } => {
                for (x, y) in points.iter().flat_map(|&point| bar(point, *upright)) {
                    xs.push(x);
                    ys.push(y);
                }
            }
        }
    }
    if let Scale::Named(names) = &panel.y {
        // A lone bar would fill the panel.
        let middle = names.iter().map(|(at, _)| at).sum::<f64>() / names.len() as f64;
        ys.extend([middle - 2.5, middle + 2.5]);
    }
    (spanning(xs.iter().map(|&x| panel.x.place(x)), 0.012), spanning(ys.iter().map(|&y| panel.y.place(y)), 0.05))
}

fn spanning(places: impl Iterator<Item = f64>, room: f64) -> Range<f64> {
    let bounds = places.filter(|place| place.is_finite()).map(|place| (place, place));
    let (low, high) = bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
    let size = low.abs().max(high.abs());
    let room = match high - low {
        _ if size < 1e-300 => 1.0,
        span if span <= size * 1e-12 => size * room,
        span => span * room,
    };
    low - room..high + room
}

/// Maps places in `range` to the pixels from `start` to `end`.
fn along(range: &Range<f64>, start: i32, end: i32) -> impl Fn(f64) -> i32 {
    move |place| start + ((place - range.start) / (range.end - range.start) * f64::from(end - start)).round() as i32
}

fn style(size: i32, colour: &RGBColor, anchor: HPos) -> TextStyle<'static> {
    ("DejaVu Sans, Verdana, sans-serif", size).into_font().color(colour).pos(Pos::new(anchor, VPos::Center))
}

/// An estimate, since it is the viewer that picks an SVG's font.
fn text_width(text: &str, size: i32) -> i32 {
    text.chars().count() as i32 * size / 2
}

/// `text` cut to `width` pixels, without the characters that XML forbids even when escaped.
fn shortened(text: &str, width: i32, size: i32) -> String {
    let fitting = (2 * width / size).max(1) as usize;
    let allowed = |c: char| if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { '\u{fffd}' } else { c };
    text.chars().take(fitting).map(allowed).chain(text.chars().nth(fitting).map(|_| '…')).collect()
}
