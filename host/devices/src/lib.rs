//! Finds devices, here and on other machines, and lends out workers for them.
//!
//! A [`Discovery`] gives the [`Devices`], among which `selection` chooses. Each [`Device`] has a `pool`
//! of workers and a `lock`. A worker is a `process`, and keeps what it has built in a `program_cache`.

mod device;
mod discovery;
mod lock;
mod pool;
mod process;
mod program_cache;
mod selection;

pub use device::{Device, Driver, Seat};
pub use discovery::Discovery;
pub use pool::{BUILD_LIMIT, Lease};
pub use process::WORKER_VARIABLE;
pub use program_cache::{Loaded, ProgramCache};
pub use selection::Devices;
