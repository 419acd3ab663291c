//! What a device says about itself.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The value of one property.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Property {
    /// A count, size or limit.
    Number(u64),
    /// A version such as 1.2.
    Version(f64),
    /// Yes or no.
    Bool(bool),
    /// Text, or the name of an enumerated value.
    Text(String),
    /// Several values, or the names of the bits that are set.
    List(Vec<Property>),
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Version(version) => write!(f, "{version:.1}"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Text(text) => f.write_str(text),
            Self::List(items) => {
                f.write_str(&items.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// Properties under their OpenCL names in lower case, without the prefix.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Properties(pub Vec<(String, Property)>);

impl Properties {
    /// The property `name`, if the driver has it.
    pub fn get(&self, name: &str) -> Option<&Property> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, property)| property)
    }

    /// A textual property; empty if absent.
    pub fn text(&self, name: &str) -> &str {
        match self.get(name) {
            Some(Property::Text(text)) => text,
            _ => "",
        }
    }

    /// A numeric property.
    pub fn number(&self, name: &str) -> Option<u64> {
        match self.get(name)? {
            Property::Number(number) => Some(*number),
            _ => None,
        }
    }

    /// A version; later than any if absent.
    pub fn version(&self, name: &str) -> f64 {
        if let Some(&Property::Version(version)) = self.get(name) { version } else { f64::INFINITY }
    }

    /// Whether the driver answers no.
    pub fn denies(&self, name: &str) -> bool {
        self.get(name) == Some(&Property::Bool(false))
    }

    /// The items of a list; none if absent.
    pub fn list(&self, name: &str) -> &[Property] {
        match self.get(name) {
            Some(Property::List(items)) => items,
            _ => &[],
        }
    }

    /// Whether the list `name` holds the text `item`.
    pub fn has(&self, name: &str, item: &str) -> bool {
        self.list(name).iter().any(|known| matches!(known, Property::Text(text) if text == item))
    }
}

/// A process that holds a device's lock.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Holder {
    /// Its user, and the id and command of the run that started it, unless those are hidden.
    pub run: Option<(String, u32, String)>,
    /// Whether it holds the lock alone.
    pub is_exclusive: bool,
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.run {
            Some((user, pid, command)) => write!(f, "{user} (pid {pid}: {command:.60})")?,
            None => f.write_str("another process")?,
        }
        f.write_str(if self.is_exclusive { ", exclusive" } else { ", shared" })
    }
}

impl Holder {
    /// All of `holders` on one line.
    pub fn list(holders: &[Self]) -> String {
        holders.iter().map(Self::to_string).collect::<Vec<_>>().join("; ")
    }
}

/// A device and its platform.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceInfo {
    /// The platform's properties.
    pub platform: Properties,
    /// The device's properties.
    pub device: Properties,
    /// Its position among the platform's devices. Platforms have no stable order.
    pub position: usize,
    /// The variables that steer drivers, as they are set where the device is.
    pub variables: Vec<(String, String)>,
    /// The name of the machine that it is in.
    pub machine: String,
    /// The name of its lock on that machine.
    pub lock_key: String,
    /// Who held that lock when it was listed.
    pub holders: Vec<Holder>,
}

impl DeviceInfo {
    /// The device's name.
    pub fn name(&self) -> &str {
        self.device.text("name")
    }

    /// The platform's name.
    pub fn platform_name(&self) -> &str {
        self.platform.text("name")
    }

    /// `gpu`, `cpu`, `accelerator` or `custom`.
    pub fn kind(&self) -> &str {
        self.device.text("type")
    }

    /// Why no job can run on it, if that is so.
    pub fn defect(&self) -> Option<&'static str> {
        let defects = [
            (self.device.version("version") < 1.2, "the device has less than OpenCL 1.2"),
            (self.device.denies("endian_little"), "the device is big-endian"),
            (self.device.denies("available"), "the device is not available"),
        ];
        defects.into_iter().find_map(|(applies, defect)| applies.then_some(defect))
    }

    /// A limit of the device; none if it does not tell.
    pub fn limit(&self, name: &str) -> usize {
        self.device.number(name).map_or(usize::MAX, |limit| limit as usize)
    }

    /// The bytes to which the start of a sub-buffer must be aligned. OpenCL gives it in bits.
    pub fn alignment(&self) -> usize {
        (self.device.number("mem_base_addr_align").unwrap_or(0) as usize / 8).max(1)
    }

    /// What tells it from every other device, in any process.
    pub fn identity(&self) -> (&str, &str, usize, &str) {
        (self.platform_name(), self.platform.text("version_text"), self.position, self.name())
    }
}
