//! A bound case as text.

use kernjob_array::{Array, Element};
use kernjob_devices::Device;
use kernjob_events::{ExplainedStep, Explanation};
use kernjob_expr::{Binding as Named, Scope, Span};
use kernjob_job::manifest::Action;
use kernjob_job::{Code, Plan, Program};
use kernjob_protocol::Sampler;

use crate::bind::{Binding, Bound, Node, Work};

pub(crate) fn describe(plan: &Plan<'_>, nodes: &[Node<'_>], devices: &[&Device]) -> Explanation {
    let describer = Describer(plan);
    let value = |name: String| match plan.names.lookup(&name) {
        Ok(Some(Named::Value(value))) => Some((name, shortened(&value.to_string()))),
        _ => None,
    };
    let buffers = plan.buffers().zip(plan.names.case.manifest().buffers.values()).map(
        |(buffer, declared)| {
            let image =
                buffer.image.map(|format| format!(" as an image of {format}")).unwrap_or_default();
            let layout = buffer.layout.iter().map(|layout| {
                format!(" at {} with the strides {:?}", layout.offset, layout.strides)
            });
            let image = image + &String::from_iter(layout);
            let init = declared
                .value
                .init
                .as_ref()
                .map_or("poison".to_owned(), |init| describer.written(init.span()));
            (
                buffer.name.clone(),
                format!(
                    "{}{image}, {}, starts as {init}",
                    buffer.describe(),
                    bytesize::ByteSize(buffer.bytes() as u64)
                ),
            )
        },
    );
    let mut steps = Vec::new();
    describer.steps(nodes, 0, &mut steps);
    Explanation {
        device: devices.iter().map(|device| device.name()).collect::<Vec<_>>().join(" and "),
        values: plan.names.names().into_iter().filter_map(value).collect(),
        programs: plan
            .programs
            .iter()
            .map(|program| (program.name.clone(), built(program)))
            .collect(),
        buffers: buffers.collect(),
        steps,
    }
}

/// What `program` is made from, with the macros and options that the compiler gets.
fn built(program: &Program) -> String {
    let from = match &program.code {
        Code::Source(files) => files.iter().map(|file| &*file.name).collect::<Vec<_>>().join(" + "),
        Code::Spirv(_) => "SPIR-V".to_owned(),
        Code::Binary(_) => "a binary".to_owned(),
    };
    let macros = program.defines.iter().map(|(name, value)| format!("-D{name}={value}"));
    let options: Vec<_> = macros.chain(program.options.iter().cloned()).collect();
    if options.is_empty() { from } else { format!("{from}, with {}", options.join(" ")) }
}

fn shortened(text: &str) -> String {
    const MOST: usize = 72;
    let words = text.split_whitespace().take(MOST).collect::<Vec<_>>().join(" ");
    if words.chars().count() > MOST {
        words.chars().take(MOST - 1).chain(['…']).collect()
    } else {
        words
    }
}

struct Describer<'a>(&'a Plan<'a>);

impl Describer<'_> {
    /// The job's own words at `span`.
    fn written(&self, span: Span) -> String {
        let place = self.0.names.case.job.files.excerpt(span);
        shortened(place.text[place.range].trim_matches('"'))
    }

    fn steps(&self, nodes: &[Node<'_>], depth: usize, steps: &mut Vec<ExplainedStep>) {
        for Node { step, is_conditional, work, .. } in nodes {
            let binding = if let Work::Launch(site) = work { site.fixed.as_deref() } else { None };
            let mut summary = match &step.action {
                Action::Launch(launch) => binding.map_or_else(
                    || format!("launch {}", self.written(launch.kernel.span)),
                    |binding| self.launch(binding),
                ),
                Action::Loop(repeat) => {
                    let variables = repeat.variables.iter().map(|(name, values)| {
                        format!("for {name} in {}", self.written(values.value.span))
                    });
                    variables
                        .chain(
                            repeat
                                .until
                                .as_ref()
                                .map(|until| format!("until {}", self.written(until.span))),
                        )
                        .collect::<Vec<_>>()
                        .join(", ")
                }
                Action::Set(buffer, source) => {
                    format!("set {} to {}", self.written(buffer.span), self.written(source.span()))
                }
                Action::Swap([a, b]) => {
                    format!("swap {} and {}", self.written(a.span), self.written(b.span))
                }
                Action::Copy(copy) => format!("copy {}", self.written(copy.span)),
            };
            summary.extend(
                step.when
                    .as_ref()
                    .filter(|_| *is_conditional)
                    .map(|when| format!(", when {}", self.written(when.span))),
            );
            summary.extend(
                step.device.as_ref().map(|device| format!(", on {}", self.written(device.span))),
            );
            let summary =
                step.name.iter().map(|name| format!("{}: ", name.value)).chain([summary]).collect();
            steps.push(ExplainedStep {
                depth,
                summary,
                arguments: binding.map(|binding| self.arguments(binding)).unwrap_or_default(),
            });
            if let Work::Loop(_, body) = work {
                self.steps(body, depth + 1, steps);
            }
        }
    }

    fn launch(&self, binding: &Binding<'_>) -> String {
        let launch = binding.launch;
        let sizes = match &binding.fixed_range {
            Some(range) => [Some(&range.global), range.local.as_ref(), range.offset.as_ref()]
                .map(|sizes| sizes.map(|sizes| format!("{sizes:?}"))),
            None => [Some(&launch.global), launch.local.as_ref(), launch.offset.as_ref()]
                .map(|sizes| sizes.map(|sizes| self.written(sizes.span))),
        };
        let sizes = ["global", "local", "offset"]
            .iter()
            .zip(sizes)
            .filter_map(|(name, sizes)| Some(format!(", {name} {}", sizes?)));
        format!("launch {}{}", binding.found.kernel.name, sizes.collect::<String>())
    }

    fn arguments(&self, binding: &Binding<'_>) -> Vec<(String, String)> {
        let describe = |argument: &crate::bind::BoundArgument<'_>| match &argument.fixed {
            Some(bound) => self.bound(bound),
            None if argument.is_implied() => {
                format!("{}, as the steps run", argument.parameter().name)
            }
            None => format!("{}, as the steps run", self.written(argument.span())),
        };
        binding
            .arguments
            .iter()
            .map(|argument| (argument.parameter().declared.clone(), describe(argument)))
            .collect()
    }

    fn bound(&self, bound: &Bound) -> String {
        match bound {
            Bound::Bytes(element, bytes) => value(element, bytes),
            Bound::Buffer(index, None) => format!("buffer {}", self.0.buffer(*index).name),
            Bound::Buffer(index, Some(bytes)) => {
                let buffer = self.0.buffer(*index);
                format!(
                    "buffer {}[{}:{}]",
                    buffer.name,
                    bytes.start / buffer.element.size(),
                    bytes.end / buffer.element.size()
                )
            }
            Bound::Null => "null".to_owned(),
            Bound::Local(bytes) => format!("{bytes} bytes of local memory"),
            Bound::Sampler(Sampler { normalized, addressing, filter }) => {
                format!(
                    "sampler: normalized = {normalized}, {}, {}",
                    Sampler::ADDRESSING[*addressing],
                    Sampler::FILTERS[*filter]
                )
            }
        }
    }
}

/// A value as the kernel receives it.
fn value(element: &Element, bytes: &[u8]) -> String {
    let leaves = element.leaves().into_iter().filter_map(|leaf| {
        let mut array = Array::zeroed(leaf.scalar, &leaf.dims).ok()?;
        leaf.unpack(&mut array, 0, bytes, bytes.len());
        let numbers = (0..array.len())
            .map(|flat| array.get(flat).show_as(leaf.scalar))
            .collect::<Vec<_>>()
            .join(", ");
        let numbers = if leaf.dims.is_empty() { numbers } else { format!("[{numbers}]") };
        Some(if leaf.path.is_empty() { numbers } else { format!("{} = {numbers}", leaf.path) })
    });
    shortened(&leaves.collect::<Vec<_>>().join(", "))
}
