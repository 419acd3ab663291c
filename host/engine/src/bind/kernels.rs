//! The kernels of a case's built programs.

use std::cell::RefCell;

use kernjob_expr::{Result, Span, Table, Value};
use kernjob_protocol::{Id, Kernel};

use crate::programs::Programs;
use crate::stop::Stop;
use kernjob_devices::Lease;
use kernjob_devices::Loaded;

/// The built programs, with the worker that can be asked about them.
pub(crate) struct Kernels<'a, 'w> {
    pub programs: Programs<'a>,
    /// Each with its position in the job.
    pub loaded: &'a [(usize, Loaded)],
    /// Why a program that built on another of the case's devices did not on this one.
    pub unbuilt: Option<&'a Stop>,
    pub lease: &'a RefCell<Lease<'w>>,
}

/// One kernel, with the position of its program in the job and its name in the worker.
#[derive(Clone, Copy)]
pub(crate) struct Found<'a> {
    pub program: usize,
    pub program_id: Id,
    pub kernel: &'a Kernel,
}

impl<'a> Kernels<'a, '_> {
    pub(super) fn all(&self) -> impl Iterator<Item = Found<'a>> + use<'a> {
        self.loaded.iter().flat_map(|(program, loaded)| {
            loaded.built.kernels.iter().map(|kernel| Found {
                program: *program,
                program_id: loaded.id,
                kernel,
            })
        })
    }

    fn qualified(&self, found: &Found<'_>) -> String {
        format!("{}.{}", self.programs.all[found.program].name, found.kernel.name)
    }

    /// The kernel called `name` or `program.name`.
    pub(super) fn find(&self, name: &str, span: Span) -> Result<Found<'a>> {
        let is_qualified = name.contains('.');
        let spelling = |found: &Found<'_>| {
            if is_qualified { self.qualified(found) } else { found.kernel.name.clone() }
        };
        let matching: Vec<_> = self.all().filter(|found| spelling(found) == name).collect();
        match matching[..] {
            [found] => Ok(found),
            [] if let Some(stop) = self.unbuilt => Err(stop.clone().into()),
            [] => Err(span.unknown("kernel", name, self.all().map(|found| spelling(&found)))),
            _ => {
                let choices: Vec<_> = matching.iter().map(|found| self.qualified(found)).collect();
                Err(span
                    .error(format!("several programs have a kernel `{name}`"))
                    .help(format!("write `{}`", choices.join("` or `"))))
            }
        }
    }

    /// `kernel.NAME.*` in expressions; `kernel.PROGRAM.NAME.*` where programs share a name.
    pub(super) fn values(&self) -> Value {
        let mut by_name = Table::new();
        let mut by_program: Vec<(&str, Table)> = Vec::new();
        for found in self.all() {
            let Kernel {
                name,
                work_group_size,
                preferred_work_group_size_multiple,
                local_mem_size,
                ..
            } = found.kernel;
            let properties = [
                ("work_group_size", work_group_size),
                ("preferred_work_group_size_multiple", preferred_work_group_size_multiple),
                ("local_mem_size", local_mem_size),
            ];
            let value = Value::from(Table::from(
                properties.map(|(key, &value)| (key.to_owned(), (value as u64).into())),
            ));
            let program = self.programs.all[found.program].name.as_str();
            if by_program.last().is_none_or(|(last, _)| *last != program) {
                by_program.push((program, Table::new()));
            }
            by_program
                .last_mut()
                .into_iter()
                .for_each(|(_, kernels)| _ = kernels.insert(name.clone(), value.clone()));
            by_name.insert(name.clone(), value);
        }
        by_name.retain(|name, _| {
            by_program.iter().filter(|(_, kernels)| kernels.contains_key(name)).count() == 1
        });
        for (program, kernels) in by_program {
            by_name.entry(program.to_owned()).or_insert(kernels.into());
        }
        by_name.into()
    }
}
