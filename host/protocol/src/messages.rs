//! Requests and replies.
//!
//! Most requests have no reply, so a loop of launches streams without waiting. The first that fails
//! is answered with [`Reply::Fault`], and ends the worker.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use opencl3::error_codes::{self as codes, ClError};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{DeviceInfo, Holder, ImageFormat};

/// Names an object in the worker. The coordinator picks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Id(pub u64);

/// What the coordinator asks for. A worker starts by sending [`Reply::Drivers`] and
/// [`Reply::Listing`] unasked.
#[derive(Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the variants' comments cover their fields")]
pub enum Request {
    /// Makes a context on the listing's `device`, and maps the shared memory at `ring`.
    Open { device: usize, ring: Option<PathBuf> },
    /// Replies [`Reply::Built`].
    Build { id: Id, code: Code },
    /// Replies [`Reply::Bytes`] with a program's binary.
    Binary(Id),
    /// Makes a program anew from its binary, with these options, which resets its variables.
    Renew(Id, String),
    /// A buffer without restrictions, through which all transfers go.
    Allocate { id: Id, size: usize },
    /// A sub-buffer of `root`: what a kernel is handed.
    View { id: Id, root: Id, offset: usize, size: usize, flags: Flags },
    /// An image of the given `shape`, slowest axis first, and of `size` bytes.
    Image { id: Id, format: ImageFormat, shape: Vec<usize>, size: usize, flags: Flags },
    /// A sampler.
    Sampler { id: Id, sampler: Sampler },
    /// An instance of a kernel, with arguments of its own.
    Kernel { id: Id, program: Id, name: String },
    /// Sets an argument for the following launches.
    Argument { kernel: Id, index: u32, value: Argument },
    /// Enqueues a kernel.
    Launch { kernel: Id, range: NdRange },
    /// Enqueues a kernel with the range of its last launch.
    Relaunch(Id),
    /// Enqueues a kernel and replies [`Reply::Done`]: at once, or when it runs. PoCL compiles until then.
    Start { kernel: Id, range: NdRange, until_running: bool },
    /// Writes bytes to a buffer.
    Write { buffer: Id, offset: usize, bytes: ByteBuf },
    /// Replies [`Reply::Bytes`] with a part of a buffer.
    Read { buffer: Id, offset: usize, len: usize },
    /// Writes to a buffer from a slot of the ring. Replies [`Reply::Done`].
    WriteFromRing(Piece),
    /// Reads a buffer into a slot of the ring. Replies [`Reply::Done`].
    ReadToRing(Piece),
    /// Sets a part of a buffer to one byte.
    Fill { buffer: Id, offset: usize, len: usize, byte: u8 },
    /// Copies a box of `extent` (bytes, rows, slices) between buffers.
    Copy { from: Corner, to: Corner, extent: [usize; 3] },
    /// Copies all of an image from the start of a buffer.
    BufferToImage { buffer: Id, image: Id },
    /// Copies all of an image to the start of a buffer.
    ImageToBuffer { image: Id, buffer: Id },
    /// Waits for everything so far. Replies [`Reply::Done`].
    Finish,
    /// Has the device begin what is enqueued.
    Flush,
    /// Takes the device's lock, and replies [`Reply::Lock`].
    Lock { exclusive: bool, wait: bool },
    /// Lets go of the device's lock.
    Unlock,
    /// Times the launches from now until [`Self::Timings`].
    StartTiming,
    /// Waits for everything so far. Replies [`Reply::Timings`].
    Timings,
    /// Prints a mark after all the output so far.
    Mark,
    /// Frees an object.
    Release(Id),
    /// Frees every object but the programs.
    Reset,
}

impl Request {
    /// Whether the worker answers it when all goes well.
    pub fn has_reply(&self) -> bool {
        matches!(
            self,
            Self::Build { .. }
                | Self::Binary(_)
                | Self::Start { .. }
                | Self::Read { .. }
                | Self::WriteFromRing(_)
                | Self::ReadToRing(_)
                | Self::Lock { .. }
                | Self::Timings
                | Self::Finish
        )
    }

    /// What a failure of it is about.
    pub fn activity(&self) -> Activity {
        match *self {
            Self::Allocate { id, .. }
            | Self::View { id, .. }
            | Self::Image { id, .. }
            | Self::Sampler { id, .. } => Activity::Allocating(id),
            Self::Kernel { id: kernel, .. }
            | Self::Argument { kernel, .. }
            | Self::Launch { kernel, .. }
            | Self::Relaunch(kernel)
            | Self::Start { kernel, .. } => Activity::Launching(kernel),
            _ => Activity::Running,
        }
    }
}

/// What a worker answers.
#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// The drivers that are registered on its machine, before it loads any.
    Drivers(Vec<String>),
    /// The platforms and devices that it found.
    Listing(Listing),
    /// The outcome of a build; on failure, the compiler's log.
    Built(Result<Built, String>),
    /// The bytes asked for.
    Bytes(ByteBuf),
    /// Whether the lock is taken.
    Lock(LockOutcome),
    /// The launches that were timed, in order.
    Timings(Vec<Timing>),
    /// The request is carried out.
    Done,
    /// This request or an earlier one failed.
    Fault(Fault),
}

/// What came of asking for a lock.
#[derive(Debug, Serialize, Deserialize)]
pub enum LockOutcome {
    /// The worker holds it.
    Taken,
    /// These hold it.
    Busy(Vec<Holder>),
    /// Why the folder of locks cannot be used.
    Unusable(String),
}

/// When one launch ran on the device.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Timing {
    /// The kernel.
    pub kernel: Id,
    /// Its start by the clock of the worker's machine.
    pub start: SystemTime,
    /// How long it ran.
    pub time: Duration,
}

/// What the installed drivers offer.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Listing {
    /// How many platforms answered, with devices or without.
    pub platforms: usize,
    /// The devices.
    pub devices: Vec<DeviceInfo>,
    /// The platforms that gave an error, with the error.
    pub failures: Vec<String>,
}

/// What a program is made from.
#[derive(Debug, Serialize, Deserialize)]
pub enum Code {
    /// One unit is built; several are compiled apart and linked.
    Source(Vec<Unit>),
    /// A SPIR-V module, and the build options.
    Spirv(ByteBuf, String),
    /// A device's binary, and the build options.
    Binary(ByteBuf, String),
}

/// One translation unit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    /// The source.
    pub text: String,
    /// The compiler's options.
    pub options: String,
    /// The folders on the include path, absolute. serde refuses a `PathBuf` that is not UTF-8.
    pub include: Vec<OsString>,
    /// For a worker on another machine, the headers with their absolute paths.
    pub headers: Option<Vec<(OsString, ByteBuf)>>,
}

/// A program that built.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Built {
    /// The compiler's warnings.
    pub log: String,
    /// Its kernels.
    pub kernels: Vec<Kernel>,
    /// Whether it may have variables that outlive a launch.
    pub has_state: bool,
}

/// What the driver tells of a kernel.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Kernel {
    /// Its name.
    pub name: String,
    /// Its name in the driver.
    pub symbol: String,
    /// One entry for each parameter; empty entries where the program carries no signature.
    pub parameters: Vec<Option<Parameter>>,
    /// The largest work-group that it is sure to run with.
    pub work_group_size: usize,
    /// The multiple that its work-groups should have.
    pub preferred_work_group_size_multiple: usize,
    /// Its `reqd_work_group_size`.
    pub required_work_group_size: Option<[usize; 3]>,
    /// The bytes of local memory that it declares.
    pub local_mem_size: usize,
}

/// A kernel's parameter as it is declared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its type without qualifiers, typedefs unresolved.
    pub type_name: String,
    /// Where it points, if it is a pointer or an image.
    pub space: Option<Space>,
    /// Whether it points to `const`.
    pub is_const: bool,
    /// What the kernel may do with it, if it is an image.
    pub access: Option<Access>,
}

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names are OpenCL's")]
pub enum Space {
    Global,
    Constant,
    Local,
}

/// What one side may do with a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names are OpenCL's")]
pub enum Access {
    #[default]
    ReadWrite,
    ReadOnly,
    WriteOnly,
}

/// The `CL_MEM_*` flags of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flags {
    /// What kernels may do.
    pub kernel: Access,
    /// What the host may do, if anything.
    pub host: Option<Access>,
}

/// How a kernel reads an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampler {
    /// Whether coordinates run from 0 to 1.
    pub normalized: bool,
    /// A position in [`Self::ADDRESSING`].
    pub addressing: usize,
    /// A position in [`Self::FILTERS`].
    pub filter: usize,
}

impl Sampler {
    /// The addressing modes, in the order of their OpenCL constants.
    pub const ADDRESSING: [&str; 5] =
        ["none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"];
    /// The filter modes, in the order of their OpenCL constants.
    pub const FILTERS: [&str; 2] = ["nearest", "linear"];
}

/// The value of a kernel's argument.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Argument {
    /// A scalar, vector or struct.
    Bytes(ByteBuf),
    /// A view, an image or a sampler.
    Object(Id),
    /// A null pointer.
    Null,
    /// This many bytes of local memory.
    Local(usize),
}

/// The work-items of a launch, fastest axis first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NdRange {
    /// How many there are.
    pub global: Vec<usize>,
    /// The size of a work-group, unless the driver is to choose.
    pub local: Option<Vec<usize>>,
    /// The first one's id.
    pub offset: Option<Vec<usize>>,
}

/// A part of a buffer that passes through the ring.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Piece {
    /// The buffer.
    pub buffer: Id,
    /// Where the part starts in it.
    pub offset: usize,
    /// Its size in bytes.
    pub len: usize,
    /// The slot that holds it.
    pub slot: usize,
}

/// Where a box starts in a buffer.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Corner {
    /// The buffer.
    pub buffer: Id,
    /// The offset of its first byte.
    pub offset: usize,
    /// The bytes from one row to the next, and from one slice to the next.
    pub pitches: [usize; 2],
}

/// An error that the driver gave.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    /// What the worker was doing.
    pub during: Activity,
    /// OpenCL's error code.
    pub code: i32,
}

/// The kinds of request whose failures mean different things.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Activity {
    /// Making the context.
    Opening,
    /// Making a buffer, an image or a sampler.
    Allocating(Id),
    /// Making a kernel, setting its arguments or enqueueing it.
    Launching(Id),
    /// Moving data or waiting, which is where a running kernel's faults appear.
    Running,
}

impl Fault {
    /// Whether the device or the host ran out of memory.
    pub fn is_out_of_memory(&self) -> bool {
        matches!(self.code, codes::CL_MEM_OBJECT_ALLOCATION_FAILURE | codes::CL_OUT_OF_HOST_MEMORY)
    }

    /// Whether this is how drivers report that a kernel has faulted, at whichever call comes next.
    pub fn is_device_lost(&self) -> bool {
        matches!(self.code, codes::CL_OUT_OF_RESOURCES | codes::CL_INVALID_COMMAND_QUEUE | -9999)
    }

    /// Whether the device lacks an image format.
    pub fn is_unsupported_format(&self) -> bool {
        self.code == codes::CL_IMAGE_FORMAT_NOT_SUPPORTED
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", ClError(self.code), self.code)
    }
}
