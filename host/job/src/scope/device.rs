//! `device.*` and `platform.*` in expressions.

use kernjob_expr::{Table, Value};
use kernjob_protocol::{DeviceInfo, Properties, Property};

/// A device as expressions see it.
#[derive(Clone, Debug)]
pub struct DeviceValues {
    /// `device`.
    pub device: Value,
    /// `platform`.
    pub platform: Value,
}

impl From<&DeviceInfo> for DeviceValues {
    fn from(info: &DeviceInfo) -> Self {
        let table = |properties: &Properties| {
            properties
                .0
                .iter()
                .map(|(name, property)| (name.clone(), value(property)))
                .collect::<Table>()
                .into()
        };
        Self { device: table(&info.device), platform: table(&info.platform) }
    }
}

fn value(property: &Property) -> Value {
    match property {
        Property::Number(number) => (*number).into(),
        Property::Version(version) => (*version).into(),
        Property::Bool(value) => Value::Bool(*value),
        Property::Text(text) => text.as_str().into(),
        Property::List(items) => items.iter().map(value).collect(),
    }
}
