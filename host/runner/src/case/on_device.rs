//! The part of a case that needs a worker.

use std::cell::RefCell;
use std::io::Write;
use std::path::Path;
use std::thread::Scope;

use bytesize::ByteSize;
use kernjob_job::{Buffer, Plan, Problem, file_name_for};

use super::Trial;
use crate::bind::{self, Kernels, limits};
use crate::devices::Lease;
use crate::execute::{Execution, Observation, POISONS};
use crate::judge::{Judge, Unwritten};
use crate::programs::{Loaded, Programs};
use crate::stop::Result;
use crate::suite::spawn;
use crate::{Device, Event, FailureKind, Goal, Stage, explain, outputs};

/// Smaller inputs are made when a step needs them, since a thread would cost more than it saves.
const WORTH_A_THREAD_BYTES: usize = 1 << 20;

/// What the runs of a case left to judge.
type Results<'a> = (Observation, Unwritten<'a>);

impl<'a> Trial<'a> {
    pub(super) fn run_on<'scope>(
        &mut self,
        device: &'a Device,
        plan: &Plan<'_>,
        background: &'scope Scope<'scope, '_>,
    ) -> Result<()>
    where
        'a: 'scope,
    {
        let goal = &self.context.options.goal;
        let runs_steps = matches!(goal, Goal::Test | Goal::Run(_))
            && !(plan.steps.is_empty() && plan.checks.is_empty());
        if let Goal::Run(out) = goal {
            outputs::check_saves(plan, &self.folder_in(out))?;
        }
        self.progress(Stage::Waiting);
        let _memory = self.context.budget.reserve(if runs_steps {
            self.memory_needed(plan, device)?
        } else {
            0
        });
        let results = std::thread::scope(|inputs| {
            let is_large =
                plan.buffers().filter(|buffer| buffer.has_init).map(Buffer::bytes).sum::<usize>()
                    > WORTH_A_THREAD_BYTES;
            if runs_steps
                && is_large
                && plan.buffers().all(|buffer| limits::allocation(buffer, &device.info).is_ok())
            {
                // An error is kept with the buffer, for whoever needs it.
                spawn(inputs, || {
                    _ = plan
                        .buffers()
                        .try_for_each(|buffer| plan.names.initial_contents(buffer.index).map(drop))
                });
            }
            let lease = RefCell::new(device.lease()?);
            let results = self.use_worker(plan, device, &lease, runs_steps);
            self.release(lease.into_inner(), background);
            results
        })?;
        results.map_or(Ok(()), |results| self.judge(plan, results))
    }

    /// The bytes that the case takes of the machine's memory.
    fn memory_needed(&self, plan: &Plan<'_>, device: &Device) -> Result<usize> {
        let is_checked = |buffer: &Buffer| {
            plan.checks.iter().any(|check| check.results_read().contains(&buffer.name.as_str()))
        };
        let total = |copies: &dyn Fn(&Buffer) -> usize| {
            plan.buffers()
                .fold(0usize, |sum, buffer| sum.saturating_add(copies(buffer) * buffer.bytes()))
        };
        let on_host = total(&|buffer| {
            usize::from(buffer.has_init) + usize::from(buffer.save.is_some() || is_checked(buffer))
        });
        let limit = self.context.options.max_memory;
        if on_host > limit {
            plan.buffers().try_for_each(|buffer| limits::allocation(buffer, &device.info))?;
            let message = format!(
                "{} needs {} for its arrays, past the memory limit of {}",
                self.id,
                ByteSize(on_host as u64),
                ByteSize(limit as u64)
            );
            return Err(Problem::new(message).help("raise the limit with `--max-memory`").into());
        }
        Ok(on_host.saturating_add(total(&|buffer| {
            usize::from(is_checked(buffer)) + usize::from(device.info.kind() == "cpu")
        })))
    }

    fn use_worker<'p>(
        &mut self,
        plan: &'p Plan<'p>,
        device: &Device,
        lease: &RefCell<Lease<'_>>,
        runs_steps: bool,
    ) -> Result<Option<Results<'p>>> {
        self.progress(Stage::Building);
        let programs = Programs {
            all: &plan.programs,
            device: &device.info,
            cache: &self.context.options.cache,
            files: &self.case.job.files,
        };
        let loaded = programs.build(&mut lease.borrow_mut())?;
        self.findings
            .warnings
            .extend(loaded.iter().flat_map(|(index, loaded)| programs.warnings(*index, loaded)));
        if let Goal::Build(out) = &self.context.options.goal {
            return self
                .save_binaries(plan, &loaded, &self.folder_in(out), &mut lease.borrow_mut())
                .map(|()| None);
        }
        if !runs_steps {
            let kernels = Kernels { programs, loaded: &loaded, lease };
            let (nodes, _) = bind::steps(plan, &kernels)?;
            match self.context.options.goal {
                Goal::Explain => (self.context.emit)(Event::Explained(
                    self.id.clone(),
                    explain::explain(plan, &nodes, device.info.name()),
                )),
                Goal::Describe => (self.context.emit)(Event::Described(kernels.signatures()?)),
                _ => {}
            }
            return Ok(None);
        }
        let observation = self.attempt(plan, Kernels { programs, loaded: &loaded, lease }, 0);
        self.log.append(&lease.borrow_mut().worker.take_output());
        let mut observation = observation?;
        self.findings.failures.append(&mut observation.violations);
        let mut unwritten = Unwritten::new(plan, &observation)?;
        for attempt in 1..POISONS {
            if unwritten.is_empty() || !lease.borrow().is_clean {
                break;
            }
            // Building again gives a program with variables of its own a fresh start.
            let loaded = programs.build(&mut lease.borrow_mut())?;
            let again =
                self.attempt(plan, Kernels { programs, loaded: &loaded, lease }, attempt)?;
            let has_narrowed = unwritten.narrow(&again, attempt);
            if self.findings.failures.is_empty() {
                self.findings.failures = again.violations;
            }
            if !has_narrowed {
                break;
            }
        }
        Ok(Some((observation, unwritten)))
    }

    fn attempt<'p>(
        &self,
        plan: &'p Plan<'p>,
        kernels: Kernels<'_, '_>,
        attempt: usize,
    ) -> Result<Observation> {
        let (nodes, variables) = bind::steps(plan, &kernels)?;
        self.progress(Stage::Running);
        Execution {
            plan,
            kernels: &kernels,
            nodes: &nodes,
            variables: &variables,
            progress: &|stage| self.progress(stage),
        }
        .run(attempt)
    }

    /// Gives the worker back, unless the case may have damaged it.
    fn release<'scope>(&self, mut lease: Lease<'a>, background: &'scope Scope<'scope, '_>)
    where
        'a: 'scope,
    {
        let is_damaged =
            self.findings.failures.iter().any(|failure| failure.kind == FailureKind::OutOfBounds);
        if is_damaged || !lease.is_clean {
            return;
        }
        let (cache, thread) = (&self.context.options.cache, std::thread::current().id());
        let is_slow = lease.has_new_programs();
        let give_back = move || {
            if lease.tidy(cache).is_ok() {
                lease.give_back(thread);
            }
        };
        if is_slow { spawn(background, give_back) } else { give_back() }
    }

    fn save_binaries(
        &mut self,
        plan: &Plan<'_>,
        loaded: &[(usize, Loaded)],
        folder: &Path,
        lease: &mut Lease<'_>,
    ) -> Result<()> {
        for (index, loaded) in loaded {
            let program = &plan.programs[*index];
            let path = folder.join(format!("{}.bin", file_name_for(&program.name)));
            outputs::check_not_an_input(&path, plan, program.span)?;
            let binary = Some(lease.binary(loaded.id)?).filter(|binary| !binary.is_empty());
            let binary = binary.ok_or_else(|| {
                Problem::new(format!("the driver gives no binary for `{}`", program.name))
            })?;
            let written = std::fs::create_dir_all(folder)
                .and_then(|()| outputs::write_file(&path, |file| file.write_all(&binary)));
            written.map_err(|error| outputs::unwritable(&path, &error))?;
            self.saved.push(path);
        }
        Ok(())
    }

    fn judge<'p>(
        &mut self,
        plan: &'p Plan<'p>,
        (observation, unwritten): Results<'p>,
    ) -> Result<()> {
        self.progress(Stage::Checking);
        self.findings.failures.extend(unwritten.failures());
        let judge = Judge { plan, observation: &observation, evidence: self.evidence_folder() };
        for position in (0..plan.checks.len()).filter(|&position| !unwritten.spoils(position)) {
            judge.check(position, &mut self.findings)?;
        }
        if let Goal::Run(out) = &self.context.options.goal
            && self.findings.failures.is_empty()
            && self.expected_failures.is_empty()
        {
            self.progress(Stage::Saving);
            self.saved = outputs::save(plan, &observation, &self.folder_in(out))?;
        }
        Ok(())
    }

    /// Two jobs of one name, and one case on two devices, each get a folder of their own.
    fn evidence_folder(&self) -> std::path::PathBuf {
        let options = self.context.options;
        let job = self.id.job.to_string_lossy();
        let mut folder = options
            .failures
            .join(file_name_for(job.trim_end_matches(kernjob_job::EXTENSION)))
            .join(file_name_for(&self.id.name));
        if options.has_several_devices() {
            folder.extend(self.device.map(|device| format!("device-{}", device.id)));
        }
        folder
    }
}
