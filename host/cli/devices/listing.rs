//! The list of devices, as text and as JSON.

use bytesize::ByteSize;
use kernjob_devices::Device;
use kernjob_protocol::{Holder, Properties, Property};
use serde_json::{Map, Value, json};

/// One line for each device, with a star at the one that jobs get by default.
pub fn table(devices: &[&Device], default: Option<usize>) -> String {
    let row = |device: &&Device| {
        let properties = &device.info.device;
        let shown = |name| properties.get(name).map(Property::to_string).unwrap_or_default();
        [
            format!("{}{}", device.id, if default == Some(device.id) { "*" } else { "" }),
            shown("type"),
            device.name(),
            device.info.platform_name().to_owned(),
            shown("version"),
            shown("max_compute_units"),
            ByteSize(properties.number("global_mem_size").unwrap_or(0)).to_string(),
            Holder::list(&device.info.holders),
        ]
    };
    let header = ["ID", "TYPE", "NAME", "PLATFORM", "OPENCL", "UNITS", "MEMORY", "IN USE BY"]
        .map(str::to_owned);
    let rows: Vec<_> = [header].into_iter().chain(devices.iter().map(row)).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &[String; 8]| {
        let cells =
            row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}  ", width(column)));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// Every property of every device, under the name that expressions use.
pub fn verbose(devices: &[&Device]) -> String {
    let section = |device: &&Device| {
        let lines = |prefix: &str, properties: &Properties| -> String {
            let line = |(name, value): &(String, Property)| {
                format!("  {:48} {value}", format!("{prefix}.{name}")).trim_end().to_owned() + "\n"
            };
            properties.0.iter().map(line).collect()
        };
        format!(
            "device {}: {}\n{}{}",
            device.id,
            device.info.name(),
            lines("platform", &device.info.platform),
            lines("device", &device.info.device)
        )
    };
    devices.iter().map(section).collect::<Vec<_>>().join("\n")
}

/// The same as JSON.
pub fn json(devices: &[&Device], default: Option<usize>) -> String {
    let object = |properties: &Properties| {
        properties
            .0
            .iter()
            .map(|(name, property)| (name.clone(), value(property)))
            .collect::<Map<_, _>>()
    };
    let entry = |device: &&Device| json!({ "id": device.id, "default": default == Some(device.id), "machine": device.info.machine, "remote": device.remote(), "in_use_by": Vec::from_iter(device.info.holders.iter().map(Holder::to_string)), "platform": object(&device.info.platform), "device": object(&device.info.device) });
    format!(
        "{:#}\n",
        json!({ "format": 1, "devices": devices.iter().map(entry).collect::<Vec<_>>() })
    )
}

fn value(property: &Property) -> Value {
    match property {
        Property::Number(number) => json!(number),
        Property::Version(version) => json!(version),
        Property::Bool(value) => json!(value),
        Property::Text(text) => json!(text),
        Property::List(items) => items.iter().map(value).collect(),
    }
}
