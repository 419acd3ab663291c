//! What the coordinator and a worker say to each other, and what both know of devices.
//!
//! A [`Transport`] carries the `messages`, as bytes by `wire`, and large arrays through a [`Ring`] of
//! shared memory. A [`DeviceInfo`] describes a device, and [`Quirks`] what sets its driver apart.

mod device;
mod driver_cache;
mod image;
mod messages;
mod quirks;
mod ring;
mod transport;
pub mod wire;

pub use device::{DeviceInfo, Holder, Properties, Property};
pub use image::ImageFormat;
pub use messages::*;
pub use quirks::Quirks;
pub use ring::Ring;
pub use transport::{Transport, WorkerError};
