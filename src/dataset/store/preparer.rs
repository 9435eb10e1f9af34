//! The one way to write a dataset to disk.

use std::io::Read;
use std::path::Path;

use super::arrival::{Arrival, assemble};
use super::folder::{Folder, is_own};
use super::writer;
use crate::cancel::CancelToken;
use crate::config::{Auto, Config, DataConfig};
use crate::dataset::Dataset;
use crate::dataset::schema::Roles;
use crate::error::{Error, Result};
use crate::scratch::Scratch;
use crate::table::{Spool, Style, Table};

type Report = dyn Fn(&str, u64, u64) + Send + Sync;

/// Makes a dataset on disk of any number of files and tables, or appends to one.
///
/// The rows may come in any order, and need not fit in memory. The dataset is the one that [`Dataset::new`] makes of
/// them all in one table. Nothing in the folder changes for its readers until [`Self::finish`] succeeds.
pub struct Preparer {
    config: Config,
    /// The dataset to append to.
    old: Option<Dataset>,
    pub(super) spool: Spool,
    report: Box<Report>,
    /// Some of the rows that failed may have been taken in.
    failure: Option<Error>,
    folder: Folder,
}

impl Preparer {
    /// Starts a dataset in `folder`, which is created if need be. It will replace the one that is there, and leaves
    /// other files alone. A folder has one writer at a time; a second is [busy](crate::ErrorKind::Busy).
    pub fn new(folder: &Path, config: &Config) -> Result<Self> {
        Self::start(Folder::create(folder)?, config.clone(), None)
    }

    /// Starts to add rows to the dataset in `folder`, in its roles and on its calendar. `config.data` may say how the
    /// new files are spelled: `separator`, `decimal`, `date_format` and `table`.
    pub fn append(folder: &Path, config: &Config) -> Result<Self> {
        let (folder, old) = Folder::reopen(folder)?;
        let (old, given) = (Dataset::whole(old), config.data.clone());
        let own = old.schema().resolve(old.config());
        let (separator, decimal, date_format, table) = Default::default();
        old.check_settings(&DataConfig { separator, decimal, date_format, table, ..given.clone() }, None)?;
        fn or<T>(given: Auto<T>, own: Auto<T>) -> Auto<T> {
            if matches!(given, Auto::Auto) { own } else { given }
        }
        let data = DataConfig {
            separator: or(given.separator, own.separator),
            decimal: or(given.decimal, own.decimal),
            date_format: or(given.date_format, own.date_format),
            table: given.table.or(own.table),
            ..own
        };
        Self::start(folder, Config { data, ..config.clone() }, Some(old))
    }

    fn start(folder: Folder, config: Config, old: Option<Dataset>) -> Result<Self> {
        let style = old.as_ref().map_or(Style::default(), |old| old.schema().style);
        let spool = Spool::new(Scratch::new(&folder.path), config.clone(), style)?;
        Ok(Self { config, old, spool, report: Box::new(|_, _, _| {}), failure: None, folder })
    }

    /// Lets another thread stop the work, which then fails as cancelled.
    pub fn set_cancel_token(&mut self, token: Option<CancelToken>) {
        self.spool.scratch.cancel = token;
    }

    /// Has `report` told the stage, how much of it is done, and how much there is: `reading` in rows with a total of 0,
    /// then `sorting` with neither, then `writing` in steps. It may be called on any thread.
    pub fn set_progress(&mut self, report: impl Fn(&str, u64, u64) + Send + Sync + 'static) {
        self.report = Box::new(report);
    }

    /// Adds a file that [`Table::read`] can read, or every file in a folder and below it. Names that start with `.` or
    /// `_` are left out. A folder called `key=value`, at `path` or below it, gives the files in it that column.
    pub fn add_path(&mut self, path: &Path) -> Result<()> {
        self.add(|spool, report| spool.add_path(path, is_own, report))
    }

    /// Adds a stream, such as standard input. Errors call it by `name`.
    pub fn add_reader(&mut self, reader: impl Read + Send, name: &str) -> Result<()> {
        self.add(|spool, report| spool.add_reader(reader, name, report))
    }

    /// Adds a copy of a table's rows.
    pub fn add_table(&mut self, table: &Table) -> Result<()> {
        self.add(|spool, report| spool.add_table(table, report))
    }

    fn add(&mut self, add: impl FnOnce(&mut Spool, &(dyn Fn(usize) + Sync)) -> Result<()>) -> Result<()> {
        if self.failure.is_none() {
            let report = &self.report;
            self.failure = add(&mut self.spool, &|rows| report("reading", rows as u64, 0)).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Writes the dataset, and gives it as [`Dataset::open`] would. If rows could not be added, it fails as that did.
    pub fn finish(self) -> Result<Dataset> {
        let Self { config, old, spool, report, failure, mut folder } = self;
        failure.map_or(Ok(()), Err)?;
        if spool.rows() == 0 {
            return old.ok_or_else(|| Error::data("too few rows: the tables have none"));
        }
        report("sorting", 0, 0);
        let (scratch, old) = (spool.scratch.clone(), old.as_ref().map(|old| &*old.contents));
        let (table, schema, warnings) = assemble(spool, &config.data, old)?;
        let roles = Roles::find_weighted(&table, &schema)?;
        let arrival = match old {
            None => Arrival::first(&table, &roles, &config, warnings)?,
            Some(old) => Arrival::later(&table, &roles, &config, warnings, old)?,
        };
        let old = old.and_then(|old| Some((old, old.stored.as_ref()?)));
        let report = |done: usize, due: usize| report("writing", done as u64, due as u64);
        let contents = writer::write(&mut folder, old, &arrival, &scratch, &report)?;
        // Scratch files that are gone need not be written to the disk along with the values.
        drop(arrival);
        drop(table);
        scratch.check_cancelled()?;
        contents.stored.iter().try_for_each(|stored| folder.commit(&contents, stored))?;
        Ok(Dataset::whole(contents))
    }
}
