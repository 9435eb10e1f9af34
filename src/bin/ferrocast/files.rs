//! The files that a command names: opening its inputs, and checking its outputs before any long work.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ferrocast::{Column, Config, Dataset, Error, ErrorKind, Model, Profile, Result, Table};

use crate::plot;
use crate::settings::setting;

/// A profile's trace is bounded, and far smaller than this.
const MAX_PROFILE_BYTES: u64 = 64 << 20;

/// Whether `path` stands for standard input or output.
pub(crate) fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call an input.
pub(crate) fn name(path: &Path) -> String {
    if is_stream(path) { "standard input".into() } else { path.display().to_string() }
}

pub(crate) fn open(path: &Path) -> Result<Box<dyn Read>> {
    if is_stream(path) {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).map_err(|cause| Error::io("read", path, &cause))?))
}

pub(crate) fn read_table(path: &Path, config: &Config) -> Result<Table> {
    if is_stream(path) { Table::from_reader(io::stdin(), &name(path), config) } else { Table::read(path, config) }
}

/// A prepared dataset, or a table's, and the settings to use it with. `start` is the model that they derive from.
pub(crate) fn read_dataset(path: &Path, config: &Config, start: Option<&Model>) -> Result<(Dataset, Config)> {
    if Dataset::is_prepared(path) {
        return Ok((Dataset::open(path)?, config.clone()));
    }
    let table = read_table(path, config)?;
    match start {
        Some(model) => Ok((model.dataset(&table, config)?, model.config_for(&table, config))),
        None => Ok((Dataset::new(&table, config)?, config.clone())),
    }
}

pub(crate) fn read_profile(path: &Path) -> Result<Profile> {
    let mut bytes = Vec::new();
    open(path)?.take(MAX_PROFILE_BYTES + 1).read_to_end(&mut bytes).map_err(|cause| Error::io("read", path, &cause))?;
    if bytes.len() as u64 > MAX_PROFILE_BYTES {
        let message = format!("{} is past a profile's limit of {MAX_PROFILE_BYTES} bytes", name(path));
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Profile::from_json(&String::from_utf8_lossy(&bytes))
        .map_err(|error| Error::new(error.kind(), format!("{}: {error}", name(path))))
}

pub(crate) fn write(path: &Path, contents: &[u8]) -> Result<()> {
    fs::write(path, contents).map_err(|cause| Error::io("write", path, &cause))
}

/// The files that a command has claimed so far, each with the flag or setting that named it.
pub(crate) struct Claims(Vec<(&'static str, Identity)>);

impl Claims {
    pub(crate) fn reading(inputs: &[(&'static str, Option<&Path>)]) -> Result<Self> {
        let inputs = || inputs.iter().filter_map(|&(role, path)| Some((role, path?)));
        let mut streams = inputs().filter(|(_, path)| is_stream(path));
        if let (Some((first, _)), Some((second, _))) = (streams.next(), streams.next()) {
            return Err(refusal(format!("{first} and {second} cannot both be read from standard input")));
        }
        // The shell may have put a file behind standard input.
        let identity = |path| Identity::of(if is_stream(path) { Path::new("/dev/stdin") } else { path });
        Ok(Self(inputs().map(|(role, path)| (role, identity(path))).collect()))
    }

    /// Protects a file from the outputs that are claimed from now on.
    pub(crate) fn input(&mut self, role: &'static str, path: Option<&Path>) {
        self.0.extend(path.map(|path| (role, Identity::of(path))));
    }

    /// Claims a file to write, which must be writable and be none of the others.
    pub(crate) fn output(&mut self, role: &'static str, path: Option<&Path>) -> Result<()> {
        self.claim(role, path, |draft| write(draft, b""))
    }

    /// Claims a file for a table, whose name must also give a format that can be written.
    pub(crate) fn table(&mut self, role: &'static str, path: Option<&Path>) -> Result<()> {
        self.claim(role, path, |draft| Table::new(vec![Column::floats("forecast", Vec::new())])?.write(draft))
    }

    pub(crate) fn plot(&mut self, path: Option<&Path>) -> Result<()> {
        path.map(plot::Format::of).transpose()?;
        self.output("--plot", path)
    }

    /// Claims the files that the trainer writes by itself, and the profile.
    pub(crate) fn training(&mut self, config: &Config, profile: &Option<Option<PathBuf>>) -> Result<()> {
        self.output("the checkpoint", setting(config, "train", "checkpoint").as_str().map(Path::new))?;
        self.output("train.log", setting(config, "train", "log").as_str().map(Path::new))?;
        self.output("--profile", profile.as_ref().and_then(Option::as_deref))
    }

    fn claim(&mut self, role: &'static str, path: Option<&Path>, rehearse: impl Fn(&Path) -> Result<()>) -> Result<()> {
        let Some(path) = path else { return Ok(()) };
        if is_stream(path) {
            return Err(refusal(format!("{role} needs the name of a file, not -")));
        }
        let existing = fs::metadata(path).ok();
        // Opening a pipe to try it would end its reader, and writing to a device destroys no file.
        if existing.as_ref().is_some_and(|file| !file.is_file() && !file.is_dir()) {
            return Ok(());
        }
        let identity = Identity::of(path);
        if let Some((other, _)) = self.0.iter().find(|(_, claimed)| *claimed == identity) {
            let path = path.display();
            return Err(refusal(format!("{role} would overwrite {path}, which is also {other}; name another file")));
        }
        self.0.push((role, identity));
        let ends_as_folder = path.as_os_str().to_string_lossy().ends_with(std::path::is_separator);
        let name = path.file_name().filter(|_| !ends_as_folder && !existing.is_some_and(|file| file.is_dir()));
        let name = name.ok_or_else(|| refusal(format!("{role} needs a file, but {} is a folder", path.display())))?;
        let draft = path.with_file_name(format!(".{}.{}", std::process::id(), name.display()));
        let outcome = rehearse(&draft);
        let _ = fs::remove_file(&draft);
        let (draft, path) = (draft.display().to_string(), path.display().to_string());
        outcome.map_err(|error| Error::new(error.kind(), error.message().replace(&draft, &path)))
    }
}

/// Equal for two paths to one file, whether or not it exists yet.
#[derive(PartialEq)]
enum Identity {
    #[cfg(unix)]
    Inode(u64, u64),
    Path(PathBuf),
}

impl Identity {
    fn of(path: &Path) -> Self {
        #[cfg(unix)]
        if let Ok(file) = fs::metadata(path) {
            use std::os::unix::fs::MetadataExt;
            return Self::Inode(file.dev(), file.ino());
        }
        let in_folder = || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
        Self::Path(path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned()))
    }
}

fn refusal(message: String) -> Error {
    Error::new(ErrorKind::Argument, message)
}
