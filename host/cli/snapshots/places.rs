//! From the paths on the command line to the folders of snapshots that they mean.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use kernjob_job::Problem;
use kernjob_snapshot::{FOLDER, Pending, folder_of};

/// Folders of snapshots by their real paths, so that each is there once.
#[derive(Default)]
pub struct Places(BTreeMap<PathBuf, Place>);

/// A folder of snapshots, and what is meant in it.
#[derive(Default)]
pub struct Place {
    pub folder: PathBuf,
    /// Whether all of it is.
    pub is_whole: bool,
    /// The file names of the jobs that are.
    jobs: HashSet<PathBuf>,
    pub snapshots: Vec<PathBuf>,
}

impl Places {
    /// The folders at or below `paths`, and those of the jobs and snapshots that they name.
    pub fn below(paths: &[PathBuf]) -> Result<Self, Problem> {
        let mut places = Self::default();
        let here = [PathBuf::from(".")];
        for path in if paths.is_empty() { &here } else { paths } {
            let name = path.to_string_lossy().to_lowercase();
            if path.is_dir() {
                places.add_tree(path);
            } else if name.ends_with(".snap") || name.ends_with(".snap.new") {
                let place = places.at(&Path::new(".").join(path).with_file_name(""));
                place.ok_or_else(|| not_pending(path))?.snapshots.push(path.clone());
            } else if let Err(error) = path.metadata() {
                return Err(Problem::cannot("read", path, error));
            } else if name.ends_with(".toml") {
                places.add_job(path);
            } else {
                return Err(Problem::new(format!("{} is not a job or a snapshot", path.display()))
                    .help("name a folder, a job file or a `.snap.new` file"));
            }
        }
        Ok(places)
    }

    pub fn add_job(&mut self, job: &Path) {
        if let Some(place) = self.at(&folder_of(job)) {
            place.jobs.extend(job.file_name().map(PathBuf::from));
        }
    }

    /// Looks where the search for jobs does. Git may well ignore the snapshots themselves.
    fn add_tree(&mut self, root: &Path) {
        let is_itself = root.canonicalize().is_ok_and(|real| real.ends_with(FOLDER));
        let below = crate::find::folders_below(root).map(|folder| folder.join(FOLDER));
        for folder in below.chain(is_itself.then(|| root.to_owned())) {
            if let Some(place) = self.at(&folder) {
                place.is_whole = true;
            }
        }
    }

    fn at(&mut self, folder: &Path) -> Option<&mut Place> {
        let real = Some(folder).filter(|folder| folder.is_dir())?.canonicalize().ok()?;
        let short = folder.strip_prefix(".").ok().filter(|short| *short != Path::new(""));
        let folder = short.unwrap_or(folder).to_owned();
        Some(self.0.entry(real).or_insert(Place { folder, ..Place::default() }))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Place> {
        self.0.values()
    }

    /// The pending snapshots that are meant.
    pub fn pending(&self) -> Result<Vec<Pending>, Problem> {
        let mut found = Vec::new();
        for place in self.iter() {
            let all = Pending::all_in(&place.folder)?;
            let is_pending = |file: &Path| all.iter().any(|pending| pending.belongs_to(file));
            if let Some(file) = place.snapshots.iter().find(|file| !is_pending(file)) {
                return Err(not_pending(file));
            }
            found.extend(all.into_iter().filter(|pending| {
                let mut files = place.jobs.iter().chain(&place.snapshots);
                place.is_whole || files.any(|file| pending.belongs_to(file))
            }));
        }
        Ok(found)
    }
}

impl Place {
    /// Whether `job`, which lies beside the folder, was named.
    pub fn names(&self, job: &Path) -> bool {
        job.file_name().is_some_and(|name| self.jobs.contains(Path::new(name)))
    }
}

fn not_pending(file: &Path) -> Problem {
    Problem::new(format!("{} is not a pending snapshot that kernjob wrote", file.display()))
}
