//! The results of a search so far, one line each, from which an interrupted search goes on.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;

use kernjob_cache::Key;
use kernjob_engine::Result;
use kernjob_events::Candidate;
use kernjob_job::Problem;
use kernjob_runner::{Prepared, scratch};

use super::search::Point;
use super::settings::Tune;

pub(super) struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    /// The journal of this very search, and what is in it. Any change to an input starts a new one.
    pub(super) fn open(
        prepared: &Prepared<'_>,
        tune: &Tune,
    ) -> Result<(Self, Vec<(Point, Candidate)>)> {
        let headers = prepared
            .headers()
            .flat_map(|headers| headers.found)
            .map(|(_, contents)| Key::of_bytes(&contents));
        let files = prepared
            .plan
            .names
            .inputs()
            .into_iter()
            .map(|path| Key::of_file(&path).unwrap_or(Key::of_bytes(&[])));
        let drivers: Vec<_> = prepared
            .devices
            .iter()
            .map(|device| {
                (device.name(), device.info.device.text("driver_version"), &device.info.variables)
            })
            .collect();
        let settings: Vec<_> =
            prepared.context.options.settings.iter().map(ToString::to_string).collect();
        let key = Key::new(
            "search",
            &(
                files.chain(headers).collect::<Vec<_>>(),
                &prepared.id.name,
                drivers,
                settings,
                tune.samples,
            ),
        );
        let folder = scratch::path("tune");
        let path = folder.join(format!("{:.16}.jsonl", key.to_string()));
        let open = || {
            scratch::create(&folder)
                .and_then(|()| File::options().read(true).append(true).create(true).open(&path))
        };
        let file = open().map_err(|error| Problem::cannot("write", &path, error))?;
        // A line that was cut short is tried again.
        let tried = BufReader::new(&file)
            .lines()
            .map_while(std::result::Result::ok)
            .filter_map(|line| serde_json::from_str(&line).ok())
            .collect();
        Ok((Self { path, file }, tried))
    }

    /// Losing a line only costs time.
    pub(super) fn record(&mut self, point: &Point, candidate: &Candidate) {
        let _ =
            self.file.write_all(format!("\n{}", serde_json::json!([point, candidate])).as_bytes());
    }

    pub(super) fn finish(self) {
        let _ = fs::remove_file(self.path);
    }
}
