//! Whole-file reads, and writes that never leave half a file behind.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::{Error, Result};

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|cause| Error::io("read", path, &cause))
}

/// Replaces the file at `path` with what `fill` writes. If anything fails, or the process dies,
/// the old file stays whole.
pub(crate) fn replace(path: &Path, fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<()> {
    write_beside_and_rename(path, fill).map_err(|cause| Error::io("write", path, &cause))
}

fn write_beside_and_rename(
    path: &Path,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    let write = |file: &File| {
        let mut out = BufWriter::new(file);
        fill(&mut out)?;
        out.flush()
    };
    let old = fs::metadata(path).ok();
    // A rename would put a plain file in the place of a pipe or a device.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return write(&OpenOptions::new().write(true).open(path)?);
    }
    // Through a symbolic link, it is the link's target that is replaced.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let (draft, file) = create_draft(&target)?;
    let outcome = old
        .map_or(Ok(()), |old| file.set_permissions(old.permissions()))
        .and_then(|()| write(&file))
        .and_then(|()| file.sync_all());
    drop(file);
    outcome.and_then(|()| fs::rename(&draft, &target)).inspect_err(|_| {
        let _ = fs::remove_file(&draft);
    })
}

/// A checksum stands for the target's name, which may already be as long as a name can be.
fn draft_prefix(target: &Path) -> String {
    format!(".ferrocast-{:08x}-", crc32fast::hash(target.file_name().unwrap_or_default().as_encoded_bytes()))
}

/// Removes what killed processes left of their attempts to replace `path`. Nothing else may be
/// writing to it.
pub(crate) fn remove_drafts(path: &Path) {
    let Ok(target) = fs::canonicalize(path) else { return };
    let prefix = draft_prefix(&target);
    for entry in target.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn create_draft(target: &Path) -> io::Result<(PathBuf, File)> {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    loop {
        let number = DRAFTS.fetch_add(1, Ordering::Relaxed);
        let draft = target.with_file_name(format!("{}{}-{number}.tmp", draft_prefix(target), std::process::id()));
        match File::create_new(&draft) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            outcome => return outcome.map(|file| (draft, file)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model");
        replace(&path, |out| out.write_all(b"old")).unwrap();
        let error = replace(&path, |out| {
            out.write_all(&[0; 100_000])?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(error.unwrap_err().message().contains("model"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn only_a_files_own_drafts_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let (path, other) = (folder.path().join("model"), folder.path().join("other"));
        fs::write(&path, "whole").unwrap();
        let [own, foreign] = [&path, &other].map(|target| create_draft(target).unwrap().0);
        remove_drafts(&path);
        assert_eq!([&own, &foreign, &path].map(|file| file.exists()), [false, true, true]);
    }

    #[cfg(unix)]
    #[test]
    fn a_link_and_its_targets_permissions_survive() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (target, link) = (folder.path().join("target"), folder.path().join("link"));
        fs::write(&target, "old").unwrap();
        fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
        symlink(&target, &link).unwrap();
        replace(&link, |out| out.write_all(b"new")).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&target).unwrap(), b"new");
        assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
