//! Reads JSON that says which version of its format it is in.

use kernjob_job::Problem;
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The version of receipts and packs that this release writes.
pub(crate) const FORMAT: u32 = 1;

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

/// Parses the file called `name`, which should be a `sort` in a format up to the `latest`. The
/// version comes before all else, since a later format's keys would only confuse.
pub fn parse_versioned<T: DeserializeOwned>(
    bytes: &[u8],
    name: &str,
    sort: &str,
    latest: u32,
) -> Result<T, Problem> {
    let malformed = |error| Problem::new(format!("{name} is not a {sort}: {error}"));
    let Versioned { format } = serde_json::from_slice(bytes).map_err(malformed)?;
    if !(1..=latest).contains(&format) {
        let message = format!(
            "{name} is a {sort} of format {format}, but this kernjob reads format {latest}"
        );
        return Err(Problem::new(message).help("a later format needs a later kernjob"));
    }
    serde_json::from_slice(bytes).map_err(malformed)
}
