//! What the names of a case mean.
//!
//! This is recursive by nature: a buffer's `source` may read any of the case's `names`, and so other
//! buffers. [`Names`] resolves each definition once, and refuses one that needs itself.

mod buffer;
mod device;
mod frame;
mod layout;
mod names;
mod program_types;
mod shared;
pub(crate) mod source;
mod types;

pub use buffer::Buffer;
pub use device::DeviceValues;
pub use frame::{Frame, Results};
pub use names::{Host, Names};
pub use program_types::ProgramTypes;
pub use shared::Shared;
