//! The worker process that owns an OpenCL device, and its protocol.
//!
//! [`serve`] is the whole of a worker: a thin interpreter of [`protocol::Request`]s that validates
//! little and judges nothing. [`Worker`] is the coordinator's end, and never loads a driver.
//!
//! A `command` starts a `worker`, and `link` talks to it over a `stream`. Arrays `transfer` in pieces,
//! through a `ring` of shared memory. `device` and `image` are what both sides know of those.

mod command;
mod device;
mod driver_cache;
mod image;
mod link;
pub mod protocol;
mod quirks;
mod ring;
mod stream;
mod transfer;
mod worker;

pub use command::{WORKER_VARIABLE, WorkerCommand};
pub use device::{DeviceInfo, Properties, Property};
pub use image::ImageFormat;
pub use link::{Worker, WorkerError};
pub use quirks::Quirks;
pub use worker::serve;
