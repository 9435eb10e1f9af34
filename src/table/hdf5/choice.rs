//! Which of a file's datasets make the table, and how long it is.

use foldhash::HashSet;

use crate::arrays::hdf5::{Dataset, Element, File, Group, Object};
use crate::config::DataConfig;
use crate::error::{Error, Result, listing};
use crate::table::same_name;

/// Datasets that could be the table: one of records, or the others of a group.
struct Candidate {
    path: String,
    datasets: Vec<Dataset>,
}

/// The datasets at `data.table`. By default they are the only ones in the file, or the only ones with the target.
pub(super) fn choose(file: &File, config: &DataConfig) -> Result<Vec<Dataset>> {
    let start = match &config.table {
        Some(path) => file.find(path).map_err(|error| error.at("data.table"))?,
        None => file.find("")?,
    };
    let start = match start {
        Object::Dataset(dataset) => return Ok(vec![*dataset]),
        Object::Group(group) => group,
    };
    let path = start.path.clone();
    let mut candidates = search(start, config.table.is_some())?;
    let target = config.target.first().map_or("y", String::as_str);
    let with_target: Vec<usize> = (0..candidates.len())
        .filter(|&index| candidates[index].datasets.iter().any(|dataset| holds(dataset, target)))
        .collect();
    match (&with_target[..], candidates.len()) {
        (_, 0) => Err(Error::data(format!("there is no dataset with rows in `{path}`"))),
        (&[index], _) => Ok(candidates.swap_remove(index).datasets),
        (_, 1) => Ok(candidates.swap_remove(0).datasets),
        _ => Err(Error::data(format!(
            "the file holds several tables; set data.table to one of {}",
            listing(candidates.iter().map(|candidate| format!("`{}`", candidate.path)))
        ))),
    }
}

/// The candidates in `start` and below. A group that was `named` is not looked beyond if it has columns itself.
fn search(start: Group, mut named: bool) -> Result<Vec<Candidate>> {
    // Links may form a cycle.
    let mut seen = HashSet::from_iter([start.address()]);
    let (mut pending, mut candidates) = (vec![start], Vec::new());
    while let Some(group) = pending.pop() {
        if group.has_attribute("pandas_type") {
            return Err(Error::data(format!(
                "`{}` was written by pandas' to_hdf, which stores Python pickles; save the frame with to_parquet",
                group.path
            )));
        }
        let (groups, datasets) = group.members()?;
        pending.extend(groups.into_iter().rev().filter(|group| seen.insert(group.address())));
        let (records, plain): (Vec<_>, Vec<_>) = (datasets.into_iter())
            .filter(|dataset| !is_bare_dimension(dataset))
            .partition(|dataset| matches!(dataset.element, Element::Compound(_)));
        if !plain.is_empty() {
            candidates.push(Candidate { path: group.path, datasets: plain });
            if named {
                break;
            }
        }
        named = false;
        candidates.extend(records.into_iter().map(|one| Candidate { path: one.path.clone(), datasets: vec![one] }));
    }
    Ok(candidates)
}

/// netCDF-4 keeps a dataset without values for each axis that has no coordinates.
fn is_bare_dimension(dataset: &Dataset) -> bool {
    dataset.text_attribute("NAME").is_some_and(|name| name.starts_with("This is a netCDF dimension but not"))
}

fn holds(dataset: &Dataset, column: &str) -> bool {
    match &dataset.element {
        Element::Compound(members) => members.iter().any(|member| same_name(&member.name, column)),
        _ => same_name(dataset.name(), column),
    }
}

/// The length of the time column or the target. If neither is known by name, every dataset must agree.
pub(super) fn column_length(datasets: &[Dataset], config: &DataConfig) -> Result<usize> {
    let vectors: Vec<&Dataset> = datasets.iter().filter(|dataset| dataset.shape().len() == 1).collect();
    let names = [config.time_name()].into_iter().chain(config.target.iter().map(String::as_str)).chain(["y", "time"]);
    let named = names.filter_map(|name| vectors.iter().find(|dataset| holds(dataset, name))).next();
    let deciding = match named {
        Some(dataset) => vec![*dataset],
        None if vectors.is_empty() => datasets.iter().filter(|dataset| dataset.shape().len() == 2).collect(),
        None => vectors,
    };
    let shapes = || listing(datasets.iter().map(|dataset| format!("`{}` {:?}", dataset.path, dataset.shape())));
    match deciding.first().map(|dataset| dataset.shape()[0]) {
        Some(rows) if deciding.iter().all(|dataset| dataset.shape()[0] == rows) => Ok(rows as usize),
        Some(_) => Err(Error::data(format!(
            "the datasets differ in length ({}); set data.time to the one that holds the times",
            shapes()
        ))),
        None => Err(Error::data(format!("a table needs datasets of one or two axes, not {}", shapes()))),
    }
}
