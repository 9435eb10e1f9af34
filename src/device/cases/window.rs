//! The ops that prepare a window's own values.

use super::{CODES, Case, Parts, TIME, VALUES, WEIGHTS};
use crate::config::WindowScaling;
use crate::graph::{Read, Tensor};
use crate::loader::Column;

impl Parts {
    pub(super) fn scale(&mut self, scaling: WindowScaling, column: Column) -> Tensor {
        let [values, observed] = [Read::Value, Read::Observed].map(|read| self.graph.gather(column, self.span, read));
        self.graph.window_scale(crate::graph::WindowScale { scaling, flat: 0.7, least: 0.4 }, values, observed)
    }

    fn moving_average(&mut self, size: usize) -> Tensor {
        let input = self.input(2, self.span.len);
        self.graph.moving_average(input, size)
    }
}

pub(super) const FORWARD: &[Case] = &[
    ("window scales, with and without ties", |parts| {
        use WindowScaling::*;
        let scalings = [None, Standard, Robust, Mean, Interquartile];
        let scales = [VALUES, CODES].map(|column| scalings.map(|scaling| parts.scale(scaling, column)));
        parts.graph.concat(scales.as_flattened())
    }),
    ("standardise", |parts| {
        let (input, scale) = (parts.input(1, parts.span.len), parts.scale(WindowScaling::Robust, VALUES));
        let flags = parts.data(CODES, Read::Observed, parts.span.len);
        let both = [None, Some(flags)].map(|flags| parts.graph.standardise(input, scale, flags));
        parts.graph.concat(&both)
    }),
    ("standardise beyond the limit", |parts| {
        let (input, scale) = (parts.input(1, parts.span.len), parts.scale(WindowScaling::Mean, VALUES));
        let time = parts.data(TIME, Read::Value, parts.span.len);
        let huge = parts.graph.multiply(input, time, 1e5);
        parts.graph.standardise(huge, scale, None)
    }),
    ("restore", |parts| {
        let (input, scale) = (parts.input(1, parts.span.len), parts.scale(WindowScaling::Standard, VALUES));
        parts.graph.restore(input, scale)
    }),
    ("magnitude", |parts| {
        let scale = parts.scale(WindowScaling::Robust, CODES);
        let [lift, time] = [WEIGHTS, TIME].map(|column| parts.data(column, Read::Value, 1));
        let log_unit = parts.graph.multiply(lift, time, 500.0);
        parts.graph.magnitude(scale, lift, log_unit)
    }),
    ("moving averages", |parts| {
        let averages = [1, 3, 7, 25, 47].map(|size| parts.moving_average(size));
        parts.graph.concat(&averages)
    }),
    ("moving averages far longer than their rows", |parts| {
        let averages = [401, 403].map(|size| parts.moving_average(size));
        parts.graph.concat(&averages)
    }),
];
