//! A loaded plugin: calls in, arrays and verdicts out.

use std::time::Instant;

use kernjob_array::{Array, MAX_RANK};
use kernjob_plugin::{Argument, Call, Function, Limits, Output, Plugin, PluginError, Verdict};

use crate::instance::{Compiled, Instance, Setting};
use crate::memo::Memo;
use crate::transfer::Piece;
use crate::{split, unusable, wit};

/// Bounds the verdicts that wait to be merged, whatever size of piece a plugin asks for.
const MAX_PIECES: usize = 1 << 14;

pub(crate) struct WasmPlugin {
    compiled: Compiled,
    limits: Limits,
    functions: Vec<Function>,
    /// By the question's text. A plugin sees nothing else, so it would only say the same again.
    descriptions: Memo<String, Result<wit::Description, PluginError>>,
}

impl WasmPlugin {
    pub(crate) fn new(compiled: Compiled, limits: Limits) -> Result<Self, PluginError> {
        let mut plugin =
            Self { compiled, limits, functions: Vec::new(), descriptions: Memo::default() };
        let listed = Instance::new(&plugin.setting())
            .run(0, None, |guest, store| guest.call_functions(store).map(Ok))?;
        let functions = listed.into_iter().map(Function::try_from);
        plugin.functions = functions.collect::<Result<_, _>>().map_err(unusable)?;
        wit::check_names("function", plugin.functions.iter().map(|function| &function.name))
            .map_err(unusable)?;
        Ok(plugin)
    }

    /// The setting of a call that has no data, and whose output nobody reads.
    fn setting(&self) -> Setting<'_> {
        let (compiled, limits) = (&self.compiled, self.limits);
        Setting {
            compiled,
            limits,
            started: Instant::now(),
            seed: 0,
            inputs: Vec::new(),
            log: None,
        }
    }

    /// The setting of a real call. The id of `actual` follows those of the arguments.
    fn setting_of<'a>(&'a self, call: &Call<'a>, actual: Option<&'a Array>) -> Setting<'a> {
        let arguments = call.arguments.iter().map(|argument| match argument {
            Argument::Array { data, .. } => data.as_deref(),
            _ => None,
        });
        let inputs = arguments.chain([actual]).collect();
        Setting { seed: call.seed, inputs, log: Some(call.log), ..self.setting() }
    }

    fn description(
        &self,
        call: &Call<'_>,
        wanted: &Output,
    ) -> Result<wit::Description, PluginError> {
        let (call, wanted) = (wit::Call { seed: 0, ..call.into() }, wit::Layout::from(wanted));
        self.descriptions.get(format!("{call:?} {wanted:?}"), || {
            let description = Instance::new(&self.setting())
                .run(0, None, |guest, store| guest.call_describe(store, &call, &wanted))?;
            let shape = Output::from(description.output.clone()).shape.unwrap_or_default();
            if shape.len() > MAX_RANK || kernjob_array::count(&shape).is_none() {
                return Err(PluginError::Failed(
                    "the plugin described an output that cannot exist".to_owned(),
                ));
            }
            Ok(description)
        })
    }

    fn timed<T>(&self, call: &Call<'_>, run: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = run();
        tracing::debug!(
            "{} took {} ns",
            self.functions[call.function].name,
            started.elapsed().as_nanos()
        );
        result
    }

    /// How a plugin sees `array`, and how many of its elements make a piece.
    fn prepare(&self, call: &Call<'_>, array: &Array) -> Result<(wit::Array, usize), PluginError> {
        let wanted = Output { scalar: Some(array.scalar()), shape: Some(array.shape().to_vec()) };
        let description = self.description(call, &wanted)?;
        settle(description.output.into(), &wanted)?;
        let len = array.len().max(1);
        let piece = match description.piece as usize {
            0 => len,
            piece => piece.min(len) * len.div_ceil(piece).div_ceil(MAX_PIECES),
        };
        Ok((wit::Array::new(call.arguments.len(), array.scalar(), array.shape()), piece))
    }

    fn fill(&self, call: &Call<'_>, output: &mut Array) -> Result<(), PluginError> {
        let (array, piece) = self.prepare(call, output)?;
        let (setting, call) = (self.setting_of(call, None), call.into());
        let (scalar, piece_bytes) = (output.scalar(), piece * output.scalar().size());
        let pieces = output.bytes_mut().chunks_mut(piece_bytes).enumerate();
        split::run(
            &setting,
            &mut Instance::new(&setting),
            pieces,
            piece_bytes,
            |instance, (index, bytes)| {
                let start = index * piece;
                let span =
                    wit::Span { start: start as u64, count: (bytes.len() / scalar.size()) as u64 };
                let output = Some(Piece { scalar, start, bytes });
                instance.run(start, output, |guest, store| {
                    guest.call_produce(store, &call, &array, span)
                })
            },
        )?;
        Ok(())
    }

    fn judge(&self, call: &Call<'_>, actual: &Array) -> Result<Verdict, PluginError> {
        let (array, piece) = self.prepare(call, actual)?;
        let (setting, call, len) = (self.setting_of(call, Some(actual)), call.into(), actual.len());
        let mut instance = Instance::new(&setting);
        let starts = (0..len.max(1)).step_by(piece);
        let piece_bytes = piece * actual.scalar().size();
        let verdicts =
            split::run(&setting, &mut instance, starts, piece_bytes, |instance, start| {
                let span = wit::Span { start: start as u64, count: piece.min(len - start) as u64 };
                instance
                    .run(start, None, |guest, store| guest.call_verify(store, &call, &array, span))?
                    .checked(len)
            })?;
        let merged =
            verdicts.into_iter().reduce(wit::Verdict::merge).expect("there is always a piece");
        if piece >= len {
            return Ok(merged.into());
        }
        let verdict = instance
            .run(len, None, |guest, store| guest.call_conclude(store, &call, &array, &merged))?;
        Ok(verdict.checked(len)?.into())
    }
}

impl Plugin for WasmPlugin {
    fn functions(&self) -> &[Function] {
        &self.functions
    }

    fn describe(&self, call: &Call<'_>, wanted: &Output) -> Result<Output, PluginError> {
        settle(self.description(call, wanted)?.output.into(), wanted)
    }

    fn produce(&self, call: &Call<'_>, output: &mut Array) -> Result<(), PluginError> {
        self.timed(call, || self.fill(call, output))
    }

    fn verify(&self, call: &Call<'_>, actual: &Array) -> Result<Verdict, PluginError> {
        self.timed(call, || self.judge(call, actual))
    }
}

/// The output of a call, from what its function `told` and what the job `wanted`.
fn settle(told: Output, wanted: &Output) -> Result<Output, PluginError> {
    match (&told.shape, &wanted.shape) {
        (Some(told), Some(wanted)) if !regroups(told, wanted) => Err(PluginError::Refused(
            format!("the result has shape {told:?}, but the buffer has {wanted:?}"),
        )),
        _ => Ok(Output {
            scalar: wanted.scalar.or(told.scalar),
            shape: wanted.shape.clone().or(told.shape),
        }),
    }
}

/// Whether one shape is the other with axes joined: `[6, 8]` and `[48]` or `[6, 2, 4]`, but not `[8, 6]`.
fn regroups(a: &[usize], b: &[usize]) -> bool {
    let blocks = |shape: &[usize]| -> Vec<_> {
        (0..=shape.len()).map(|axis| kernjob_array::count(&shape[axis..])).collect()
    };
    let (a, b) = (blocks(a), blocks(b));
    a[0] == b[0]
        && (a.iter().all(|block| b.contains(block)) || b.iter().all(|block| a.contains(block)))
}
