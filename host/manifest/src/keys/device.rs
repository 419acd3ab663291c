//! `[devices.NAME]`.

use crate::read::{keywords, table};
use crate::{Expression, OneOrMany, Text};

table! {
    /// What a device must offer.
    pub struct Device {
        /// The type of device.
        r#type: Option<DeviceType>,
        /// A part of the platform's name, in any letter case.
        platform: Option<Text>,
        /// A part of the device's name, in any letter case.
        name: Option<Text>,
        /// A part of the vendor's name, in any letter case.
        vendor: Option<Text>,
        /// Extensions that it must have, such as "cl_khr_fp64".
        extensions: OneOrMany<Text>,
        /// A condition on `device.*` and `platform.*`.
        r#where: Option<Expression>,
        /// How the device is shared with other runs of kernjob. The default is "shared".
        lock: Option<Lock>,
    }
}

keywords! {
    /// The types of device.
    pub enum DeviceType {
        /// A graphics processor.
        Gpu = "gpu",
        /// The host's processor.
        Cpu = "cpu",
        /// A dedicated accelerator.
        Accelerator = "accelerator",
        /// Whichever is best.
        Default = "default",
    }
}

keywords! {
    /// The ways to share a device.
    pub enum Lock {
        /// Beside other shared users.
        Shared = "shared",
        /// Alone.
        Exclusive = "exclusive",
        /// Without regard to others.
        None = "none",
    }
}
