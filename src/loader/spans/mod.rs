//! Windows over rows that the host has already encoded, at spans that the host has already chosen.
//!
//! This serves hosts with a data set of their own, which lack only the speed. A span is a run of rows of one series.
//! It is spread over its time steps, split into a past and a future, and edited. A batch pads each side with zeros to
//! its longest window.

mod draft;
mod scaler;
mod spec;
#[cfg(test)]
mod tests;
mod window;

use self::draft::{Draft, columns};
use self::spec::{Edit, Place, Spec};
use self::window::Window;
use super::{BatchSource, DType, Field, HostArray, Request, Slot};
use crate::error::{Error, Result};

/// Borrows the host's arrays. Four are found by name: `time` for each row, and `first`, `last` and `series` for each
/// span. The fields are those of the tracks, the labels, the reports, and `past_length`, `future_length` and
/// `future_time`, in that order.
pub(crate) struct SpanSource {
    arrays: Vec<HostArray>,
    spec: Spec,
    time: HostArray,
    /// `first`, `last` and `series`.
    spans: [HostArray; 3],
    longest_span: usize,
    longest_past: usize,
    fields: Vec<Field>,
}

impl SpanSource {
    pub(crate) fn new(arrays: Vec<HostArray>, spec: Spec) -> Result<Self> {
        let named = |name: &str| match arrays.iter().find(|array| array.name == name) {
            Some(array) if array.shape.len() == 1 => Ok(array.clone()),
            _ => Err(Error::argument(format!("there must be an array `{name}`, of one dimension"))),
        };
        let (time, spans) = (named("time")?, [named("first")?, named("last")?, named("series")?]);
        if spans[0].shape[0] == 0 || spans.iter().any(|array| array.shape != spans[0].shape) {
            return Err(Error::argument("`first`, `last` and `series` must have the same length, of at least one"));
        }
        let mut source = Self { arrays, spec, time, spans, longest_span: 0, longest_past: 0, fields: Vec::new() };
        let (mut longest_span, mut longest_past) = (0, 0);
        for window in source.windows(0..source.items())? {
            let window = window?;
            (longest_span, longest_past) = (window.steps.max(longest_span), window.origin.max(longest_past));
        }
        (source.longest_span, source.longest_past) = (longest_span, longest_past);
        source.fields = source.checked_fields()?;
        source.spec.edits.iter().try_for_each(|edit| source.check(edit))?;
        Ok(source)
    }

    fn windows(&self, items: impl Iterator<Item = usize>) -> Result<impl Iterator<Item = Result<Window>>> {
        let (time, first, last) = (self.time.values()?, self.spans[0].values()?, self.spans[1].values()?);
        Ok(items.map(move |item| {
            Window::new(time, first[item], last[item], &self.spec.split)
                .map_err(|error| error.at(format!("span {item}")))
        }))
    }

    fn array(&self, place: usize) -> Result<&HostArray> {
        let count = self.arrays.len();
        self.arrays.get(place).ok_or_else(|| Error::config(format!("there is no array {place} among the {count}")))
    }

    fn checked_fields(&self) -> Result<Vec<Field>> {
        let (rows, longest_future) = (self.time.shape[0], self.spec.split.max_future.min(self.longest_span));
        let mut fields = Vec::new();
        for track in &self.spec.tracks {
            let HostArray { name, dtype, shape, .. } = self.array(track.array)?;
            if shape.first() != Some(&rows) {
                return Err(Error::argument(format!("`{name}` has the shape {shape:?}, but `time` has {rows} rows")));
            }
            let sides = [(track.past, "past", self.longest_past), (track.future, "future", longest_future)];
            for (_, side, steps) in sides.into_iter().filter(|side| side.0) {
                fields.push(Field::new(format!("{side}_{name}"), *dtype, &[&[steps], &shape[1..]].concat()));
            }
        }
        let series = self.spans[2].values::<i32>()?;
        // A negative number wraps, and so is beyond any label.
        let highest = series.iter().map(|&series| series as usize).max().unwrap_or(0);
        for &label in &self.spec.labels {
            let HostArray { name, dtype, shape, .. } = self.array(label)?;
            if shape.first().is_none_or(|&count| highest >= count) {
                return Err(Error::argument(format!("`{name}` has no entry for series {}", highest as i32)));
            }
            fields.push(Field::new(name, *dtype, &shape[1..]));
        }
        for edit in &self.spec.edits {
            if let Edit::Fit { report: Some(name), .. } = edit {
                fields.push(Field::new(name, DType::F32, &[2]));
            }
        }
        fields.extend(["past_length", "future_length"].map(|name| Field::new(name, DType::I64, &[])));
        fields.push(Field::new("future_time", DType::I64, &[longest_future]));
        Ok(fields)
    }

    fn check(&self, edit: &Edit) -> Result<()> {
        let check = |Place { track, column }: Place, dtype: DType| {
            let found = self.spec.tracks.get(track).map(|track| &self.arrays[track.array]);
            match found.filter(|array| column < columns(array)) {
                Some(array) if array.dtype == dtype => Ok(()),
                Some(array) => Err(Error::config(format!(
                    "an edit needs `{}` as {}, but it is {}",
                    array.name,
                    dtype.name(),
                    array.dtype.name()
                ))),
                None => {
                    Err(Error::config(format!("an edit names column {column} of track {track}, which is not there")))
                }
            }
        };
        match *edit {
            Edit::Set { output, values, .. } => check(output, self.array(values)?.dtype),
            Edit::Fit { input, scaler, .. } => check(input, DType::F32).and(scaler.check()),
            Edit::Rescale { input, output } => check(input, DType::F32).and(check(output, DType::F32)),
            Edit::Line { output }
            | Edit::Distance { output, .. }
            | Edit::PastLength { output, .. }
            | Edit::Statistic { output, .. } => check(output, DType::F32),
        }
    }

    fn write(&self, items: &[usize], windows: &[Window], slots: &mut [Slot]) -> Result<()> {
        let longest = |length: fn(&Window) -> usize| windows.iter().map(length).max().unwrap_or(0);
        if longest(|window| window.steps) > self.longest_span || longest(|window| window.origin) > self.longest_past {
            return Err(changed());
        }
        let time = self.time.values::<i64>()?;
        let [slots @ .., past_length, future_length, future_time] = slots else { unreachable!() };
        let stated_future = longest(|window| window.stated_future);
        future_time.shorten(stated_future);
        let times = future_time.values::<i64>().chunks_exact_mut(stated_future);
        for (place, (window, times)) in windows.iter().zip(times).enumerate() {
            let past = window.past().len() as i64;
            past_length.values::<i64>()[place] = past;
            future_length.values::<i64>()[place] = window.stated_future as i64;
            // Times count on from the span's first by the length of the past, even one that a draw has shortened.
            for (step, value) in times.iter_mut().enumerate() {
                *value = time[window.rows.start].wrapping_add(past + step as i64);
            }
        }

        let mut slots = slots.iter_mut();
        let mut sides = Vec::new();
        for (number, track) in self.spec.tracks.iter().enumerate() {
            let both = [(track.past, Window::past as fn(&Window) -> _), (track.future, Window::future)];
            for ((_, steps), slot) in both.into_iter().filter(|side| side.0).zip(&mut slots) {
                slot.shorten(windows.iter().map(|window| steps(window).len()).max().unwrap_or(0));
                sides.push((number, steps, slot.bytes()));
            }
        }

        let series = self.spans[2].values::<i32>()?;
        for (&label, slot) in self.spec.labels.iter().zip(&mut slots) {
            let (label, out) = (&self.arrays[label], slot.bytes());
            let size = out.len() / items.len();
            for (place, &item) in items.iter().enumerate() {
                let series =
                    Some(series[item] as usize).filter(|&series| series < label.shape[0]).ok_or_else(changed)?;
                out[place * size..][..size].copy_from_slice(&label.bytes()[series * size..][..size]);
            }
        }

        let mut reports: Vec<_> = slots.map(|slot| slot.values::<f32>().as_chunks_mut::<2>().0).collect();
        let mut draft = Draft::new(&self.arrays, &self.spec.tracks, longest(|window| window.steps))?;
        for (place, window) in windows.iter().enumerate() {
            let edited = draft
                .cut(window, time)
                .and_then(|()| self.spec.edits.iter().try_for_each(|edit| draft.edit(edit, window)));
            edited.map_err(|error| error.at(format!("span {}", items[place])))?;
            for (track, steps, out) in &mut sides {
                let (values, size) = (draft.bytes(*track, steps(window)), out.len() / items.len());
                let (front, padding) = out[place * size..][..size].split_at_mut(values.len());
                front.copy_from_slice(values);
                padding.fill(0);
            }
            for (out, report) in reports.iter_mut().zip(&draft.reports) {
                out[place] = *report;
            }
        }
        Ok(())
    }
}

fn changed() -> Error {
    Error::data("the spans have changed since the source was made; make it again")
}

impl BatchSource for SpanSource {
    fn items(&self) -> usize {
        self.spans[0].shape[0]
    }

    fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// A draw is the share that its window keeps of the past beyond the shortest. With none, it keeps all.
    fn fill(&self, request: &Request, slots: &mut [Slot]) -> Result<()> {
        let mut windows = self.windows(request.items.iter().copied())?.collect::<Result<Vec<_>>>()?;
        for (window, &draw) in windows.iter_mut().zip(request.draws.iter().flatten()) {
            window.shorten(draw, &self.spec.split);
        }
        self.write(&request.items, &windows, slots)
    }
}
