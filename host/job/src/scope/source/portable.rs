//! Plugins know no `bfloat16`: they get and give floats.

use std::sync::Arc;

use kernjob_array::{Array, Conversion, bf16};
use kernjob_plugin::{Argument, Call, Function, Output, Plugin, PluginError, Role, Verdict};

/// A plugin that takes every scalar type.
pub(super) struct Portable(pub Arc<dyn Plugin>);

impl Plugin for Portable {
    fn functions(&self) -> &[Function] {
        self.0.functions()
    }

    fn describe(&self, call: &Call<'_>, wanted: &Output) -> Result<Output, PluginError> {
        let asked = Output { scalar: wanted.scalar.map(|it| it.portable()), ..wanted.clone() };
        let told = self.0.describe(&Call { arguments: &arguments(call)?, ..*call }, &asked)?;
        Ok(if asked == *wanted { told } else { Output { scalar: wanted.scalar, ..told } })
    }

    fn produce(&self, call: &Call<'_>, output: &mut Array) -> Result<(), PluginError> {
        let call = &Call { arguments: &arguments(call)?, ..*call };
        let Some(mut floats) = widened(output)? else { return self.0.produce(call, output) };
        self.0.produce(call, &mut floats)?;
        if self.functions()[call.function].role == Role::Generator {
            let pairs = output.as_mut_slice().iter_mut().zip(floats.as_slice());
            pairs.for_each(|(to, &from)| *to = round_down(from));
        } else {
            *output = floats.convert(output.scalar(), Conversion::Round).map_err(refused)?;
        }
        Ok(())
    }

    fn verify(&self, call: &Call<'_>, actual: &Array) -> Result<Verdict, PluginError> {
        let call = &Call { arguments: &arguments(call)?, ..*call };
        self.0.verify(call, widened(actual)?.as_ref().unwrap_or(actual))
    }
}

fn arguments(call: &Call<'_>) -> Result<Vec<Argument>, PluginError> {
    let mut arguments = call.arguments.to_vec();
    for argument in &mut arguments {
        let Argument::Array { scalar, data, .. } = argument else { continue };
        *scalar = scalar.portable();
        if let Some(floats) = data.as_deref().map(widened).transpose()?.flatten() {
            *data = Some(Arc::new(floats));
        }
    }
    Ok(arguments)
}

/// Nothing if `array` serves as it is.
fn widened(array: &Array) -> Result<Option<Array>, PluginError> {
    let wider = Some(array.scalar().portable()).filter(|&scalar| scalar != array.scalar());
    wider.map(|scalar| array.convert(scalar, Conversion::Exact).map_err(refused)).transpose()
}

fn refused(error: kernjob_array::ArrayError) -> PluginError {
    PluginError::Refused(error.to_string())
}

/// Keeps a random value below the end of its range, and a finite one finite.
fn round_down(value: f32) -> bf16 {
    let near = bf16::from_f32(value);
    let cut = bf16::from_bits((value.to_bits() >> 16) as u16);
    match value {
        _ if !value.is_finite() => near,
        _ if cut.to_f32() <= value || cut == bf16::MIN => cut,
        _ => bf16::from_bits(cut.to_bits() + 1),
    }
}
