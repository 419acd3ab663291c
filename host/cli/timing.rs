//! The flags of `bench` and `tune`.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use clap::{Args, ValueEnum};
use kernjob_events::Event;
use kernjob_job::Problem;
use kernjob_modes::{Bench, Rival, Sanitize, SearchBudget, Strategy, Tune};
use kernjob_report::{Exit, Purpose, t4_results};

use crate::flags::{Flags, SanitizeFlags, time};
use crate::reports::Destination;
use crate::{find, run};

#[derive(Args)]
pub struct BenchArguments {
    /// Job files, and folders to search [default: .]
    paths: Vec<PathBuf>,
    /// Keep the times under NAME, for this model of device, in baselines/ beside each job
    #[arg(long, value_name = "NAME")]
    save_baseline: Option<String>,
    /// Fail if a step is slower than in the baseline NAME
    #[arg(long, value_name = "NAME")]
    baseline: Option<String>,
    /// Fail if a step is slower than in another checkout. The two are timed in turns
    #[arg(long, value_name = "PATH", conflicts_with = "baseline")]
    against: Option<PathBuf>,
    /// A case fails if it is slower by more than this
    #[arg(long, value_name = "PERCENT", default_value = "5", value_parser = fraction)]
    threshold: f64,
    /// The longest time to measure a case whose times keep varying
    #[arg(long, value_name = "TIME", default_value = "3s", value_parser = time)]
    max_time: Duration,
    #[command(flatten)]
    flags: Flags,
}

fn fraction(percent: &str) -> Result<f64, &'static str> {
    let percent = percent
        .trim_end_matches('%')
        .parse()
        .ok()
        .filter(|percent: &f64| percent.is_finite() && *percent >= 0.0);
    percent.map(|percent| percent / 100.0).ok_or("expected a percentage, such as `5` or `2.5%`")
}

pub fn bench(arguments: BenchArguments) -> Result<Exit, Problem> {
    let BenchArguments { paths, save_baseline, baseline, against, threshold, max_time, flags } =
        arguments;
    if let Some(path) = against
        .as_ref()
        .filter(|path| find::jobs_below(&[path.to_path_buf()]).unwrap_or_default().is_empty())
    {
        return Err(Problem::new(format!("`--against {}` holds no job", path.display())));
    }
    let against = against.map(Rival::Checkout).or(baseline.map(Rival::Baseline));
    run::jobs(
        Purpose::Test,
        &Bench { against, save: save_baseline, threshold, max_time },
        &paths,
        &flags,
    )
}

#[derive(Args)]
pub struct TuneArguments {
    /// The job file
    job: PathBuf,
    /// A number of candidates, or a time such as `10min` [default: all, or 200 if there are over 2000]
    #[arg(long, value_parser = budget)]
    budget: Option<SearchBudget>,
    /// How to search [default: exhaustive if the budget allows, else local]
    #[arg(long, value_enum)]
    strategy: Option<StrategyName>,
    /// The seed of the search's random choices
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many timed runs each candidate gets
    #[arg(long, value_name = "N", default_value = "7")]
    samples: NonZero<usize>,
    /// Write every candidate in the T4 results format of Kernel Tuner and KTT
    #[arg(long, value_name = "FILE")]
    t4: Option<PathBuf>,
    #[command(flatten)]
    sanitize: SanitizeFlags,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, ValueEnum)]
enum StrategyName {
    Exhaustive,
    Random,
    Local,
}

fn budget(text: &str) -> Result<SearchBudget, &'static str> {
    let budget = text
        .parse()
        .map(SearchBudget::Candidates)
        .or_else(|_| time(text).map(SearchBudget::Time))
        .ok();
    budget
        .filter(|budget| {
            !matches!(budget, SearchBudget::Candidates(0) | SearchBudget::Time(Duration::ZERO))
        })
        .ok_or("expected a number or a time, such as `200` or `10min`")
}

pub fn tune(
    TuneArguments { job, budget, strategy, seed, samples, t4, sanitize, flags }: TuneArguments,
) -> Result<Exit, Problem> {
    let strategy = strategy.map(|name| match name {
        StrategyName::Exhaustive => Strategy::Exhaustive,
        StrategyName::Random => Strategy::Random,
        StrategyName::Local => Strategy::Local,
    });
    let sanitize = sanitize.or(Sanitize::On);
    let t4 = t4.map(|path| Destination::new("t4", &path, "{\"schema_version\"")).transpose()?;
    let jobs = [find::one_job(job)?];
    if kernjob_record::Pack::is_archive(&jobs[0]) {
        return Err(Problem::new(format!(
            "{} is a pack, which cannot keep tuned values",
            jobs[0].display()
        ))
        .help("unzip it, and tune the job in it"));
    }
    run::with_suite(Purpose::Tune, &jobs, &flags, |runner, suite, emit| {
        if t4.is_some() && (suite.ids().count() > 1 || runner.options().has_several_devices()) {
            return emit(Event::Invalid(
                Problem::new("a T4 file holds one search, but this run has several")
                    .help("choose one case with `--filter`, and one device"),
            ));
        }
        let found = Mutex::new(None);
        runner.run(suite, &Tune { strategy, budget, samples, seed, sanitize }, &|event| {
            if let Event::Finished(case) = &event {
                found.lock().expect("storing does not panic").clone_from(&case.tuning);
            }
            emit(event);
        });
        if let Some((destination, tuning)) =
            t4.zip(found.into_inner().expect("storing does not panic"))
        {
            destination
                .write(|out| out.write_all(t4_results(&tuning).as_bytes()))
                .unwrap_or_else(|problem| emit(Event::Unavailable(problem)));
        }
    })
}
