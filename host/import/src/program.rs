//! The program of a test: the files that go beside the job.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use kernjob_engine::scan_headers;
use kernjob_job::read_text;
use kernjob_os::paths::normalize;

use crate::kernels::{Kernels, Settings};
use crate::write::{Keys, list, plain};
use crate::{Error, Reader};

pub(crate) struct Program {
    /// The keys that name its files in the job.
    pub keys: Keys,
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// A binary has none.
    source: Option<(String, Settings)>,
}

impl Program {
    pub(crate) fn from_file(path: &Path, settings: &Settings) -> io::Result<Self> {
        Self::from_source(path, read_text(path)?, settings)
    }

    /// The program whose `source` lies at `path`, or is to be treated as if it did.
    pub(crate) fn from_source(
        path: &Path,
        source: String,
        settings: &Settings,
    ) -> io::Result<Self> {
        let path = normalize(&std::path::absolute(path)?);
        let folder = path.parent().unwrap_or(&path);
        let folders = [vec![folder.to_owned()], settings.folders.clone()].concat();
        let whole = Settings { folders, ..settings.clone() };
        let mut headers = headers(&source, &whole)?;
        headers.remove(&path);

        // The copies lie to one another as the originals do, so no `#include` changes.
        let is_used = |include: &&PathBuf| {
            *include != folder && headers.iter().any(|header| header.starts_with(include))
        };
        let include: Vec<_> = settings.folders.iter().filter(is_used).collect();
        let holds_all = |root: &&Path| {
            headers.iter().chain(include.iter().copied()).all(|path| path.starts_with(root))
        };
        let root = folder.ancestors().find(holds_all).unwrap_or(folder);
        let relative = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
        let named = |path: &Path| {
            if path == root { plain(".") } else { plain(&relative(path).to_string_lossy()) }
        };

        let mut keys = vec![("source", named(&path))];
        if !include.is_empty() {
            keys.push(("include", list(include.iter().map(|folder| named(folder)))));
        }
        let mut files = vec![(relative(&path), source.clone().into_bytes())];
        for header in &headers {
            let text = read_text(header)
                .map_err(|error| io::Error::other(format!("{}: {error}", header.display())))?;
            files.push((relative(header), text.into_bytes()));
        }
        Ok(Self { keys, files, source: Some((source, whole)) })
    }

    /// A device's binary, which tells no signatures.
    pub(crate) fn from_binary(path: &Path) -> io::Result<Self> {
        let (name, binary) =
            (path.file_name().unwrap_or_default(), kernjob_os::read(path, u64::MAX)?);
        let keys = vec![("binary", plain(&name.to_string_lossy()))];
        Ok(Self { keys, files: vec![(name.into(), binary)], source: None })
    }

    /// Its kernels. This starts Clang, which takes far longer than all else.
    pub(crate) fn kernels(&self, read: Reader<'_>) -> Result<Kernels, Error> {
        let Some((text, settings)) = &self.source else { return Ok(Kernels::new()) };
        read(text, settings).map_err(Error::NoClang)
    }
}

/// Every header that is named, in branches not taken too: another device may take them.
fn headers(
    source: &str,
    Settings { folders, defines, .. }: &Settings,
) -> io::Result<BTreeSet<PathBuf>> {
    let mut text = format!("{}\n{source}", defines.join("\n"));
    let mut headers = scan_headers(&text, folders);
    if !headers.is_complete {
        // The macro that names a header may be defined in another.
        text.extend(headers.found.iter().map(|(_, header)| String::from_utf8_lossy(header)));
        headers.found.extend(scan_headers(&text, folders).found);
    }
    if let Some(mistake) = headers.mistake() {
        return Err(io::Error::other(mistake));
    }
    let is_relative = |path: &&PathBuf| folders.iter().any(|folder| path.starts_with(folder));
    Ok(headers
        .found
        .iter()
        .map(|(path, _)| path)
        .filter(is_relative)
        .map(|path| normalize(path))
        .collect())
}

/// The path `name` that the test at `input` gives relative to its tool's working folder: the
/// nearest one that exists, from the test's own folder upwards.
pub(crate) fn locate(input: &Path, name: &str) -> Option<PathBuf> {
    let input = normalize(&std::path::absolute(input).ok()?);
    input.ancestors().skip(1).map(|folder| normalize(&folder.join(name))).find(|path| path.exists())
}
