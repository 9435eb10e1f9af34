//! Plots as SVG and PNG: `figures`, `parameters` and `explanation` say what to show, `draw` where, and `raster` turns
//! that into pixels.

mod axis;
mod draw;
mod explanation;
mod figures;
mod parameters;
mod raster;

use std::fmt::Display;
use std::path::Path;

use ferrocast::{Error, ErrorKind, Result};
use plotters::prelude::{IntoDrawingArea, RGBAColor, SVGBackend};

use axis::Scale;
pub(crate) use explanation::{attention, importances};
pub(crate) use figures::{backtest, components, forecast, hindcast, paths, training};
pub(crate) use parameters::parameters;
use raster::Raster;

use crate::files;

pub(crate) enum Format {
    Svg,
    Png,
}

impl Format {
    pub(crate) fn of(path: &Path) -> Result<Self> {
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("svg") => Ok(Self::Svg),
            Some(extension) if extension.eq_ignore_ascii_case("png") => Ok(Self::Png),
            _ => Err(Error::new(ErrorKind::Argument, format!("--plot {} must end in .svg or .png", path.display()))),
        }
    }
}

/// Panels in a grid, under one title and one legend.
pub(crate) struct Figure {
    title: String,
    panels: Vec<Panel>,
    /// In one column, so that their times line up.
    is_stacked: bool,
}

struct Panel {
    title: String,
    x: Scale,
    y: Scale,
    /// From back to front.
    layers: Vec<Layer>,
}

struct Layer {
    /// What the legend calls it. Layers of one name share an entry, and those with no name have none.
    name: String,
    colour: RGBAColor,
    shape: Shape,
}

/// Points are in order of x. One that is not finite leaves a gap.
enum Shape {
    Line {
        points: Vec<(f64, f64)>,
        width: u32,
    },
    /// The area between two values of y.
    Band(Vec<(f64, [f64; 2])>),
    /// A vertical line at this x.
    Rule(f64),
    /// Bars from zero to each point, one unit apart: up from the x axis, or across from the y axis.
    Bars {
        points: Vec<(f64, f64)>,
        upright: bool,
    },
}

impl Figure {
    fn new(title: String, panels: Vec<Panel>) -> Self {
        Self { title, panels, is_stacked: false }
    }

    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let failure = |cause: &dyn Display| Error::new(ErrorKind::Internal, format!("cannot draw the plot: {cause}"));
        let size = draw::size(self);
        let bytes = match Format::of(path)? {
            Format::Svg => {
                let mut svg = String::new();
                let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
                draw::figure(self, area).map_err(|cause| failure(&cause))?;
                // plotters has no way to ask for round joins, and mitred ones overshoot a spiky series' peaks.
                svg.replacen("<svg ", "<svg stroke-linejoin=\"round\" ", 1).into_bytes()
            }
            Format::Png => {
                let mut raster = Raster::new(size).ok_or_else(|| failure(&"there is no canvas"))?;
                draw::figure(self, (&mut raster).into_drawing_area()).map_err(|cause| failure(&cause))?;
                raster.to_png().map_err(|cause| failure(&cause))?
            }
        };
        files::write(path, &bytes)
    }
}
