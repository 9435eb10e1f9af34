//! A fleet's file: the settings once, each distinct form once, a short record for each series, and all weights.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::member::{Form, Member};
use super::{Fault, Fleet, Outcome};
use crate::config::Intervals;
use crate::error::{Error, Result};
use crate::memory;
use crate::models::{Blueprint, Particulars};
use crate::train::archive::{self, Archive, Format, Matrix};

const FORMAT: Format = Format { name: "fleet", version: 1 };
const WEIGHTS: &str = "weights";

/// The number of a model's form, its particulars, and its learning rate.
type Record<'a> = Result<(usize, Cow<'a, Particulars>, Option<f64>), Cow<'a, Fault>>;

#[derive(Serialize, Deserialize)]
struct Appendix<'a, F, T> {
    forms: Vec<F>,
    series: Vec<(Cow<'a, str>, Record<'a>)>,
    device: Cow<'a, str>,
    /// What a checkpoint adds.
    state: T,
}

impl Fleet {
    pub(crate) fn is_file(bytes: &[u8]) -> bool {
        archive::has_format(bytes, FORMAT)
    }

    pub(crate) fn to_bytes(&self, common: &Blueprint) -> Result<Vec<u8>> {
        self.write(FORMAT, common, ())
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<(Blueprint, Self)> {
        Self::read(FORMAT, bytes).map(|(common, fleet, ())| (common, fleet))
    }

    pub(super) fn write(&self, format: Format, common: &Blueprint, state: impl Serialize) -> Result<Vec<u8>> {
        // Which models hold one copy of a form depends on the threads, and the file must not.
        let (mut forms, mut by_address, mut by_contents) = (Vec::new(), HashMap::default(), HashMap::default());
        let mut series = memory::reserved(self.outcomes.len(), "the fleet's file")?;
        for (id, outcome) in &self.outcomes {
            let record = outcome.as_ref().map_err(Cow::Borrowed).map(|member| {
                let form = *by_address.entry(Arc::as_ptr(&member.form)).or_insert_with(|| {
                    *by_contents.entry(json!(*member.form).to_string()).or_insert_with(|| {
                        forms.push(&*member.form);
                        forms.len() - 1
                    })
                });
                (form, Cow::Borrowed(&member.particulars), member.rate)
            });
            series.push((Cow::Borrowed(&**id), record));
        }
        let len = self.members().map(|(_, member)| member.values.len()).sum();
        let mut values = memory::reserved(len, "the fleet's file")?;
        self.members().for_each(|(_, member)| values.extend_from_slice(&member.values));
        let weights = Matrix { name: WEIGHTS, shape: [1, len], values: &values };
        archive::write_with(
            format,
            common,
            &[weights],
            Some(&Appendix { forms, series, device: Cow::Borrowed(&self.device), state }),
        )
    }

    pub(super) fn read<T: DeserializeOwned>(format: Format, bytes: &[u8]) -> Result<(Blueprint, Self, T)> {
        let (common, archive): (Blueprint, _) = Archive::open(format, bytes)?;
        common.check().map_err(|cause| archive::damaged(format, cause))?;
        let Appendix::<Form, T> { forms, series, device, state } = archive.appendix()?;
        let unsound = || archive::damaged(format, "its models do not match their forms");
        let sized = |form: Form| {
            let cells = |sum: usize, &(_, rows, cols): &(_, usize, usize)| sum.checked_add(rows.checked_mul(cols)?);
            Some((form.parameters.iter().try_fold(form.offsets, cells)?, Arc::new(form)))
        };
        let forms: Vec<(usize, Arc<Form>)> = forms.into_iter().map(sized).collect::<Option<_>>().ok_or_else(unsound)?;
        let mut numbers = series.iter().filter_map(|(_, record)| Some(record.as_ref().ok()?.0));
        let len = numbers.try_fold(0usize, |len, form| len.checked_add(forms.get(form)?.0));
        let len = len.filter(|&len| len <= bytes.len()).ok_or_else(unsound)?;
        let mut weights = memory::filled(len, 0.0, "the fleet's parameters")?;
        archive.read(WEIGHTS, &mut weights)?;

        let (mut rest, mut is_checked) = (&weights[..], vec![false; forms.len()]);
        let mut outcome = |id: &str, record: Record| -> Result<Outcome> {
            let (number, particulars, rate) = match record {
                Ok(record) => record,
                Err(fault) => return Ok(Err(fault.into_owned())),
            };
            let (len, form) = forms[number].clone();
            let values = rest.split_off(..len).ok_or_else(unsound)?;
            let member = Member { form, particulars: particulars.into_owned(), rate, values: values.to_vec() };
            if !member.particulars.are_sound(&member.form.outline, &common) {
                return Err(unsound());
            }
            if !std::mem::replace(&mut is_checked[number], true) {
                check(&member, &common, id).map_err(|cause| archive::damaged(format, cause))?;
            }
            Ok(Ok(Arc::new(member)))
        };
        let outcomes = series.into_iter().map(|(id, record)| outcome(&id, record).map(|it| (id.into_owned(), it)));
        let fleet = Self::new(outcomes.collect::<Result<_>>()?, device.into_owned());
        Ok((common, fleet, state))
    }
}

/// Whether a model from a file holds together.
fn check(member: &Member, common: &Blueprint, id: &str) -> Result<()> {
    let (blueprint, model) = (member.blueprint(common, id), &common.config.model);
    blueprint.check()?;
    let calibrated = if model.intervals == Intervals::Conformal { model.quantiles.len() } else { 0 };
    if member.form.offsets != calibrated * blueprint.geometry().reach.horizon {
        return Err(Error::format("its conformal offsets do not match its quantiles"));
    }
    member.whole(common, id).map(drop)
}
