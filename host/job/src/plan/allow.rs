//! The findings of the sanitizer that a case allows.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use kernjob_expr::Result;
use kernjob_os::paths;

use crate::Names;
use crate::manifest::read::{one_of, required};
use crate::manifest::{Allow, FindingClass, Text};

const TABLE: &str = "`[[allow]]`";

/// One entry of `[[allow]]`.
pub(super) struct Allowance {
    class: FindingClass,
    site: Site,
}

enum Site {
    Kernel(String),
    /// In a file whose path has its links resolved.
    Line(PathBuf, usize),
}

impl Allowance {
    pub(super) fn new(allow: &Allow, names: &Names<'_>) -> Result<Self> {
        let class = required(allow.finding, TABLE, "finding", allow.span)?;
        let kernel = allow.kernel.as_ref().map(|name| name.render(names).map(Site::Kernel));
        let at = allow.at.as_ref().map(|at| Site::line(at, names));
        let site = one_of(TABLE, allow.span, [("kernel", kernel), ("at", at)])??;
        let reason = required(allow.reason.as_ref(), TABLE, "reason", allow.span)?;
        if reason.render(names)?.trim().is_empty() {
            return Err(reason.span.error("`reason` is empty").help("say why this is no fault"));
        }
        Ok(Self { class, site })
    }

    pub(super) fn covers(
        &self,
        class: FindingClass,
        kernel: &str,
        file: &Path,
        line: usize,
    ) -> bool {
        self.class == class
            && match &self.site {
                Site::Kernel(name) => name == kernel,
                Site::Line(path, number) => *number == line && *path == paths::resolve(file),
            }
    }
}

impl Site {
    fn line(at: &Text, names: &Names<'_>) -> Result<Self> {
        let text = at.render(names)?;
        let (name, line) = file_and_line(&text).ok_or_else(|| {
            let error = at.span.error(format!("`{text}` is not a file and a line"));
            error.help("write it as in \"scan.cl:12\", with no column")
        })?;
        let file = names.case.job.files.resolve(name, at.span);
        if !file.is_file() {
            let error = at.span.error(format!("there is no file {}", file.display()));
            return Err(error.help("paths are relative to the file that names them"));
        }
        Ok(Self::Line(paths::resolve(&file), line))
    }
}

/// The two parts of an `at`.
pub fn file_and_line(at: &str) -> Option<(&str, usize)> {
    let split = |text| {
        let (name, line) = str::rsplit_once(text, ':')?;
        Some((name, line.parse::<NonZero<usize>>().ok()?.get()))
    };
    // A place that was copied from a message has a column too.
    split(at).filter(|(name, _)| split(name).is_none())
}
