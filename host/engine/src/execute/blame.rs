//! Says what a lost worker means for the case that it was running.

use kernjob_events::{Cause, Failure};
use kernjob_job::manifest::Action;
use kernjob_job::{Buffer, Problem};
use kernjob_protocol::{Activity, Fault, NdRange};
use kernjob_protocol::{DeviceInfo, WorkerError};

use super::Execution;
use super::launcher::{Instance, Launcher};
use super::memory::Memory;
use crate::limits;
use crate::stop::Stop;

pub(super) fn explain(
    error: &WorkerError,
    role: usize,
    launcher: &Launcher<'_>,
    memory: &Memory<'_, '_>,
    execution: &Execution<'_, '_>,
) -> Stop {
    let files = &execution.plan.names.case.job.files;
    let device = &execution.kernels[role].programs.device.info;
    if let WorkerError::Driver(fault) = error {
        if fault.is_out_of_memory() {
            let message = format!(
                "{} ran out of memory: {fault}",
                execution.kernels[role].programs.device.name()
            );
            return Problem::new(message)
                .help("use smaller buffers, or stop other programs on the device")
                .into();
        }
        match fault.during {
            Activity::Launching(id) => {
                // NVIDIA reports a fault of an earlier kernel at the next launch.
                let instance = launcher.instances.iter().find(|instance| instance.id == id);
                if let Some(stop) =
                    instance.and_then(|instance| refused_launch(fault, instance, device, execution))
                {
                    return stop;
                }
            }
            Activity::Allocating(id) => {
                let mut allocations =
                    memory.slots.iter().filter_map(|slot| slot.allocations[role].as_ref());
                let buffer = allocations
                    .find(|allocation| allocation.root == id || allocation.object == id)
                    .map(|allocation| allocation.buffer);
                if let Some(Buffer { name, image: Some(format), .. }) = buffer
                    && fault.is_unsupported_format()
                {
                    return Stop::Skipped(format!(
                        "the device has no {format} images like `{name}`"
                    ));
                }
                let (name, fault) = (buffer.map(|buffer| buffer.name.clone()), fault.clone());
                let failure = Failure::from(Cause::BufferRefused { buffer: name, fault });
                let places =
                    buffer.iter().map(|buffer| (files.excerpt(buffer.span), String::new()));
                return Failure { places: places.collect(), ..failure }.into();
            }
            Activity::Opening | Activity::Running => {}
        }
    }
    let latest = launcher.instances.iter().map(|instance| instance.launched_at).max();
    let suspects: Vec<_> = launcher
        .instances
        .iter()
        .filter(|instance| Some(instance.launched_at) == latest && instance.range.is_some())
        .collect();
    let kernels =
        suspects.iter().map(|instance| instance.binding.found.kernel.name.clone()).collect();
    let failure = Failure::from(match error {
        WorkerError::TimedOut => Cause::Timeout { kernels, limit: execution.plan.timeout },
        _ => Cause::Crash { kernels, error: error.clone() },
    });
    let outermost = execution
        .plan
        .steps
        .iter()
        .find(|step| matches!(step.action, Action::Loop(_)))
        .filter(|_| suspects.is_empty());
    let failure =
        outermost.iter().fold(failure, |failure, step| failure.at(files.excerpt(step.span), ""));
    suspects
        .iter()
        .fold(failure, |failure, instance| {
            failure.at(files.excerpt(instance.binding.launch.kernel.span), "was running")
        })
        .into()
}

/// Nothing if the fault is more likely that of a kernel before.
fn refused_launch(
    fault: &Fault,
    instance: &Instance<'_>,
    device: &DeviceInfo,
    execution: &Execution<'_, '_>,
) -> Option<Stop> {
    let (kernel, launch) = (instance.binding.found.kernel, instance.binding.launch);
    let files = &execution.plan.names.case.job.files;
    let refused = |is_uneven| Cause::LaunchRefused {
        kernel: kernel.name.clone(),
        fault: fault.clone(),
        is_uneven,
    };
    let range = instance.range.as_ref();
    if let Some(NdRange { global, local: Some(local), .. }) =
        range.filter(|_| !fault.is_device_lost())
        && global.iter().zip(local).any(|(global, local)| global % local != 0)
    {
        let label = format!("{global:?} is not a multiple of the work-group {local:?}");
        return Some(refused(true).at(files.excerpt(launch.global.span), label).into());
    }
    let new_range = range.filter(|_| instance.is_first_of_its_size);
    if let Some(Err(skip)) = new_range.map(|range| limits::refused_launch(kernel, range, device)) {
        return Some(skip);
    }
    (instance.is_first_of_its_size || !fault.is_device_lost())
        .then(|| refused(false).at(files.excerpt(launch.kernel.span), "").into())
}
