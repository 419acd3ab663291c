//! Files beside a job that keep something for each model of device and each case.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use kernjob_job::{Job, Problem, file_name_for};
use kernjob_os::write_file;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Contents<T> {
    format: u32,
    devices: BTreeMap<String, BTreeMap<String, T>>,
}

/// `FOLDER/JOB.json`, or `FOLDER/JOB.NAME.json`.
pub struct Store {
    /// The file.
    pub path: PathBuf,
}

impl Store {
    /// The one in `folder` beside `job`.
    pub fn beside(job: &Path, folder: &str, name: Option<&str>) -> Self {
        let name = name.map(|name| format!(".{}", file_name_for(name))).unwrap_or_default();
        Self {
            path: job
                .with_file_name(folder)
                .join(format!("{}{name}.json", file_name_for(&Job::name_of(job)))),
        }
    }

    fn read<T: DeserializeOwned>(&self) -> Result<Contents<T>, Problem> {
        match kernjob_job::read_text(&self.path) {
            Ok(text) => {
                let name = self.path.display().to_string();
                kernjob_record::parse_versioned(text.as_bytes(), &name, "file of times", FORMAT)
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Ok(Contents { format: FORMAT, devices: BTreeMap::new() })
            }
            Err(error) => Err(Problem::cannot("read", &self.path, error)),
        }
    }

    /// The entries for one `model` of device, by case.
    pub fn load<T: DeserializeOwned>(
        &self,
        model: &str,
    ) -> Result<Option<BTreeMap<String, T>>, Problem> {
        Ok(self.read()?.devices.remove(model))
    }

    /// Replaces one entry. A file that cannot be read is left as it is.
    pub fn save<T: Serialize + DeserializeOwned>(
        &self,
        model: &str,
        case: &str,
        entry: T,
    ) -> Result<(), Problem> {
        let unwritable = |error| Problem::cannot("write", &self.path, error);
        let folder = self.path.parent().expect("it lies in a folder");
        // Runs on other devices may be saving their entries too.
        let lock =
            fs::create_dir_all(folder).and_then(|()| File::open(folder)).map_err(unwritable)?;
        let _ = lock.lock();
        let mut contents = self.read::<T>()?;
        contents.devices.entry(model.to_owned()).or_default().insert(case.to_owned(), entry);
        write_file(&self.path, |file| {
            serde_json::to_writer_pretty(&mut *file, &contents)
                .map_err(io::Error::from)
                .and_then(|()| writeln!(file))
        })
        .map_err(unwritable)
    }
}
