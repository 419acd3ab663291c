//! The flags of `--slurm`.

use std::num::NonZero;

/// What kernjob has to decide in order to follow its tasks.
const RESERVED: [&str; 14] = [
    "--array",
    "-a",
    "--chdir",
    "-D",
    "--error",
    "-e",
    "--output",
    "-o",
    "--quiet",
    "-Q",
    "--wait",
    "-W",
    "--wrap",
    "--test-only",
];

#[derive(clap::Args, Clone, Default)]
pub struct SlurmFlags {
    /// Run the suite as a Slurm job array, from a folder that the nodes share
    #[arg(long, conflicts_with_all = ["list", "watch", "shard"])]
    pub slurm: bool,
    /// How many tasks the array has [default: 8, and never more than there are cases]
    #[arg(long, value_name = "N", requires = "slurm")]
    pub shards: Option<NonZero<usize>>,
    /// Options for sbatch, such as "--partition=gpu --gpus=1"; repeatable
    #[arg(long, value_name = "OPTIONS", requires = "slurm", allow_hyphen_values = true)]
    pub sbatch: Vec<Words>,
}

/// Options for sbatch, split as a shell would.
#[derive(Clone)]
pub struct Words(pub Vec<String>);

impl std::str::FromStr for Words {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let words = shlex::split(text).ok_or("a quote is not closed")?;
        // A short option may have its value attached.
        let mut names = words.iter().filter_map(|word| {
            if word.starts_with("--") { word.split('=').next() } else { word.get(..2) }
        });
        match names.find(|name| RESERVED.contains(name)) {
            Some(name) => {
                Err(format!("you cannot give sbatch's `{name}`, because kernjob controls it"))
            }
            None => Ok(Self(words)),
        }
    }
}
