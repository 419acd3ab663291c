//! Carries out requests on one device's in-order queue.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};
use std::time::{Duration, SystemTime};

use cl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use cl3::event::CL_RUNNING;
use cl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_command_queue};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::error_codes::{
    CL_INVALID_BINARY, CL_INVALID_KERNEL_NAME, CL_INVALID_VALUE, CL_INVALID_WORK_DIMENSION,
    DLOPEN_FUNCTION_NOT_AVAILABLE,
};
use rustc_hash::FxHashMap;

use crate::locks::{self, Lock};
use crate::objects::{Kind, Object, Objects, Status};
use crate::programs;
use crate::timing::Stopwatch;
use kernjob_protocol::DeviceInfo;
use kernjob_protocol::Ring;
use kernjob_protocol::{
    Access, Argument, Code, Corner, Id, LockOutcome, NdRange, Piece, Reply, Request,
};

/// NVIDIA's driver fails on a fill that is large, or that starts far into a buffer.
const FILL_BYTES: usize = 256 << 20;
/// Larger writes are waited for, so that their sources do not pile up.
const QUEUED_WRITE_BYTES: usize = 32 << 10;
/// A buffer that holds at least one huge page.
const LARGE_BYTES: usize = 4 << 20;
const MOST_UNFINISHED: usize = 2048;

/// Calls `clEnqueue…` without asking for an event, as opencl3 and cl3 always do: an event can
/// double the cost of a launch.
macro_rules! enqueue {
    ($device:expr, $function:ident($($argument:expr),*)) => {
        enqueue!($device, $function($($argument),*), null_mut())
    };
    ($device:expr, $function:ident($($argument:expr),*), $event:expr) => {{
        let library = cl3::load_library().as_ref().map_err(|_| DLOPEN_FUNCTION_NOT_AVAILABLE)?;
        match library.$function($device.queue, $($argument,)* 0, null(), $event) {
            Some(0) => Status::Ok(()),
            code => Err(code.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE)),
        }
    }};
}

pub(crate) struct OpenDevice {
    context: Context,
    queue: cl_command_queue,
    /// The queue that is not in use: the one with profiling, or the one without.
    other_queue: Option<cl_command_queue>,
    stopwatch: Option<Stopwatch>,
    objects: Objects,
    /// The work-items of each kernel's last launch.
    ranges: FxHashMap<Id, NdRange>,
    ring: Option<Ring>,
    is_in_host_memory: bool,
    lock_key: String,
    lock: Option<Lock>,
    /// The sources of writes that the queue may not have reached yet.
    in_flight: Vec<Vec<u8>>,
    /// The first launch of each size. A driver may tell only through its event that it died.
    started: Vec<Object>,
    /// Launches and copies since the queue was last empty.
    unfinished: usize,
    /// Whether the queue has been flushed since then.
    is_flushed: bool,
}

fn new_queue(context: &Context, properties: u64) -> Status<cl_command_queue> {
    // SAFETY: the device is the context's.
    unsafe {
        cl3::command_queue::create_command_queue(
            context.get(),
            context.default_device(),
            properties,
        )
    }
}

impl OpenDevice {
    pub(crate) fn open(device: Device, info: &DeviceInfo, ring: Option<Ring>) -> Status<Self> {
        let context = Context::from_device(&device).map_err(|error| error.0)?;
        let (queue, lock_key) = (new_queue(&context, 0)?, info.lock_key.clone());
        let (objects, in_flight) = (Objects::default(), Vec::new());
        Ok(Self {
            context,
            queue,
            other_queue: None,
            stopwatch: None,
            objects,
            ranges: FxHashMap::default(),
            ring,
            is_in_host_memory: info.quirks().has_plain_memory,
            lock_key,
            lock: None,
            in_flight,
            started: Vec::new(),
            unfinished: 0,
            is_flushed: false,
        })
    }

    pub(crate) fn carry_out(&mut self, request: Request) -> Status<Reply> {
        let context = self.context.get();
        match request {
            Request::Open { .. } => {}
            Request::Build { id, code } => {
                let built = programs::build(&self.context, &code).map(|(program, built)| {
                    self.keep(id, program);
                    built
                });
                return Ok(Reply::Built(built));
            }
            Request::Binary(id) => {
                return Ok(Reply::Bytes(
                    programs::binary(self.objects.handle(id, Kind::Program)?).into(),
                ));
            }
            Request::Renew(id, options) => {
                let binary = programs::binary(self.objects.handle(id, Kind::Program)?);
                let built = programs::build(&self.context, &Code::Binary(binary.into(), options));
                self.keep(id, built.map_err(|_| CL_INVALID_BINARY)?.0);
            }
            Request::Allocate { id, size } => {
                self.allocate(id, size, || Object::buffer(context, size))?
            }
            Request::View { id, root, offset, size, flags } => {
                self.keep(id, self.objects.get(root)?.view(offset, size, flags)?)
            }
            Request::Image { id, format, shape, size, flags } => {
                // An image that the host may not write cannot be mapped.
                let size = if flags.host == Some(Access::ReadWrite) { size } else { 0 };
                self.allocate(id, size, || Object::image(context, format, &shape, flags))?
            }
            Request::Sampler { id, sampler } => self.keep(id, Object::sampler(context, sampler)?),
            Request::Kernel { id, program, name } => {
                let name = CString::new(name).map_err(|_| CL_INVALID_KERNEL_NAME)?;
                let handle = cl3::kernel::create_kernel(
                    self.objects.handle(program, Kind::Program)?,
                    &name,
                )?;
                self.keep(id, Object { kind: Kind::Kernel, handle });
            }
            Request::Argument { kernel, index, value } => {
                self.set_argument(kernel, index, &value)?
            }
            Request::Launch { kernel, range } => {
                self.ranges.insert(kernel, range);
                self.launch(kernel)?
            }
            Request::Relaunch(kernel) => self.launch(kernel)?,
            Request::Start { kernel, range, until_running } => {
                self.ranges.insert(kernel, range);
                self.start(kernel, until_running)?
            }
            Request::Write { buffer, offset, bytes } if bytes.len() > QUEUED_WRITE_BYTES => {
                self.write(buffer, offset, bytes.as_slice(), CL_BLOCKING)?;
            }
            Request::Write { buffer, offset, bytes } => {
                self.write(buffer, offset, bytes.as_slice(), CL_NON_BLOCKING)?;
                self.in_flight.push(bytes.into_vec());
                self.keep_queue_short()?;
            }
            Request::Read { buffer, offset, len } => {
                let mut bytes = vec![0; len];
                self.read(buffer, offset, bytes.as_mut_slice())?;
                return Ok(Reply::Bytes(bytes.into()));
            }
            Request::WriteFromRing(Piece { buffer, offset, len, slot }) => {
                let bytes: *const [u8] =
                    self.ring.as_mut().ok_or(CL_INVALID_VALUE)?.slot(slot, len);
                self.write(buffer, offset, bytes, CL_BLOCKING)?;
            }
            Request::ReadToRing(Piece { buffer, offset, len, slot }) => {
                let bytes: *mut [u8] = self.ring.as_mut().ok_or(CL_INVALID_VALUE)?.slot(slot, len);
                self.read(buffer, offset, bytes)?;
            }
            Request::Fill { buffer, offset, len, byte } => self.fill(buffer, offset, len, byte)?,
            Request::Copy { from, to, extent } => {
                self.copy(from, to, extent).and_then(|()| self.keep_queue_short())?
            }
            Request::BufferToImage { buffer, image } => {
                let (buffer, (image, extent)) =
                    (self.objects.buffer(buffer)?, self.objects.image(image)?);
                enqueue!(
                    self,
                    clEnqueueCopyBufferToImage(buffer, image, 0, [0; 3].as_ptr(), extent.as_ptr())
                )?;
            }
            Request::ImageToBuffer { image, buffer } => {
                let (buffer, (image, extent)) =
                    (self.objects.buffer(buffer)?, self.objects.image(image)?);
                enqueue!(
                    self,
                    clEnqueueCopyImageToBuffer(image, buffer, [0; 3].as_ptr(), extent.as_ptr(), 0)
                )?;
            }
            Request::Finish => self.finish()?,
            Request::Flush => self.flush()?,
            Request::Lock { exclusive, wait } => {
                return Ok(Reply::Lock(self.take_lock(exclusive, wait)));
            }
            Request::Unlock => {
                self.lock.iter().try_for_each(Lock::release).map_err(|_| CL_INVALID_VALUE)?
            }
            Request::StartTiming => _ = self.time(Some(Stopwatch::default()))?,
            Request::Timings => {
                return Ok(Reply::Timings(self.time(None)?.unwrap_or_default().timings));
            }
            Request::Mark => eprint!("{}", char::from(kernjob_protocol::wire::MARK)),
            Request::Release(id) => drop(self.objects.0.remove(&id)),
            Request::Reset => {
                self.finish()?;
                self.ranges.clear();
                let mut freed: Vec<_> =
                    self.objects.0.extract_if(|_, object| object.kind != Kind::Program).collect();
                // Newest first, so that a view goes before its buffer.
                freed.sort_by_key(|(id, _)| std::cmp::Reverse(id.0));
            }
        }
        Ok(Reply::Done)
    }

    fn keep(&mut self, id: Id, object: Object) {
        self.objects.0.insert(id, object);
    }

    fn allocate(
        &mut self,
        id: Id,
        size: usize,
        create: impl FnOnce() -> Status<Object>,
    ) -> Status<()> {
        let is_large = self.is_in_host_memory && size >= LARGE_BYTES;
        let object =
            if is_large { Object::in_huge_pages(self.queue, size, create) } else { create() };
        object.map(|object| self.keep(id, object))
    }

    fn flush(&mut self) -> Status<()> {
        self.is_flushed = true;
        cl3::command_queue::flush(self.queue)
    }

    fn finish(&mut self) -> Status<()> {
        // Rusticl waits only for commands that are not flushed yet, so it gets one more.
        if std::mem::take(&mut self.is_flushed) {
            enqueue!(self, clEnqueueMarkerWithWaitList())?;
        }
        cl3::command_queue::finish(self.queue)?;
        self.in_flight.clear();
        self.unfinished = 0;
        self.started.drain(..).try_for_each(|event| event.progress().map(drop))?;
        self.stopwatch.iter_mut().try_for_each(Stopwatch::collect)?;
        // SAFETY: a null stream means all of them. Some drivers print through C's buffered output.
        unsafe { libc::fflush(null_mut()) };
        Ok(())
    }

    /// `bytes` must stay in place until the queue has reached the write.
    fn write(&self, buffer: Id, offset: usize, bytes: *const [u8], blocking: u32) -> Status<()> {
        enqueue!(
            self,
            clEnqueueWriteBuffer(
                self.objects.buffer(buffer)?,
                blocking,
                offset,
                bytes.len(),
                bytes.cast()
            )
        )
    }

    fn read(&self, buffer: Id, offset: usize, bytes: *mut [u8]) -> Status<()> {
        enqueue!(
            self,
            clEnqueueReadBuffer(
                self.objects.buffer(buffer)?,
                CL_BLOCKING,
                offset,
                bytes.len(),
                bytes.cast()
            )
        )
    }

    /// Fills the first piece, and copies that to the others.
    fn fill(&self, buffer: Id, offset: usize, len: usize, byte: u8) -> Status<()> {
        let (buffer, pattern) = (self.objects.buffer(buffer)?, (&raw const byte).cast());
        enqueue!(self, clEnqueueFillBuffer(buffer, pattern, 1, offset, FILL_BYTES.min(len)))?;
        (FILL_BYTES..len).step_by(FILL_BYTES).try_for_each(|start| {
            enqueue!(
                self,
                clEnqueueCopyBuffer(
                    buffer,
                    buffer,
                    offset,
                    offset + start,
                    FILL_BYTES.min(len - start)
                )
            )
        })
    }

    fn copy(&self, from: Corner, to: Corner, extent: [usize; 3]) -> Status<()> {
        let (source, target) = (self.objects.buffer(from.buffer)?, self.objects.buffer(to.buffer)?);
        if let [len, 1, 1] = extent {
            return enqueue!(
                self,
                clEnqueueCopyBuffer(source, target, from.offset, to.offset, len)
            );
        }
        let origins = [[from.offset, 0, 0], [to.offset, 0, 0]];
        let ([from_row, from_slice], [to_row, to_slice]) = (from.pitches, to.pitches);
        enqueue!(
            self,
            clEnqueueCopyBufferRect(
                source,
                target,
                origins[0].as_ptr(),
                origins[1].as_ptr(),
                extent.as_ptr(),
                from_row,
                from_slice,
                to_row,
                to_slice
            )
        )
    }

    fn set_argument(&self, kernel: Id, index: u32, value: &Argument) -> Status<()> {
        let (size, pointer) = match value {
            Argument::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Argument::Object(id) => {
                (size_of::<*mut c_void>(), (&raw const self.objects.get(*id)?.handle).cast())
            }
            Argument::Null => (size_of::<*mut c_void>(), null()),
            Argument::Local(bytes) => (*bytes, null()),
        };
        // SAFETY: `pointer` is null or points at `size` bytes that outlive the call.
        unsafe {
            cl3::kernel::set_kernel_arg(
                self.objects.handle(kernel, Kind::Kernel)?,
                index,
                size,
                pointer,
            )
        }
    }

    /// Keeps the driver's queue, and so its memory, from growing with the length of a loop.
    fn keep_queue_short(&mut self) -> Status<()> {
        self.unfinished += 1;
        if self.unfinished >= MOST_UNFINISHED { self.finish() } else { Ok(()) }
    }

    fn launch(&mut self, kernel: Id) -> Status<()> {
        if self.stopwatch.is_some() {
            return self.start(kernel, false);
        }
        self.enqueue_kernel(kernel, null_mut())?;
        self.keep_queue_short()
    }

    /// Launches with an event.
    fn start(&mut self, kernel: Id, until_running: bool) -> Status<()> {
        let (mut handle, enqueued) = (null_mut(), SystemTime::now());
        self.enqueue_kernel(kernel, &raw mut handle)?;
        let event = Object { kind: Kind::Event, handle };
        let mut pause = Duration::from_micros(10);
        while until_running && event.progress()? > CL_RUNNING {
            self.flush()?;
            std::thread::sleep(pause);
            pause = (pause * 3 / 2).min(Duration::from_millis(1));
        }
        match &mut self.stopwatch {
            Some(stopwatch) => stopwatch.watch(kernel, enqueued, event),
            None => self.started.push(event),
        }
        self.keep_queue_short()
    }

    /// Starts or stops timing, and gives the stopwatch that ran until now.
    fn time(&mut self, stopwatch: Option<Stopwatch>) -> Status<Option<Stopwatch>> {
        self.finish()?;
        if stopwatch.is_some() != self.stopwatch.is_some() {
            let other = self
                .other_queue
                .map_or_else(|| new_queue(&self.context, CL_QUEUE_PROFILING_ENABLE), Ok)?;
            self.other_queue = Some(std::mem::replace(&mut self.queue, other));
        }
        Ok(std::mem::replace(&mut self.stopwatch, stopwatch))
    }

    fn take_lock(&mut self, exclusive: bool, wait: bool) -> LockOutcome {
        let lock = self.lock.take().map_or_else(|| Lock::open(&self.lock_key), Ok);
        match lock.and_then(|lock| self.lock.insert(lock).take(exclusive, wait)) {
            Ok(true) => LockOutcome::Taken,
            Ok(false) => LockOutcome::Busy(locks::holders(&self.lock_key)),
            Err(error) => LockOutcome::Unusable(format!("{}: {error}", locks::FOLDER.display())),
        }
    }

    fn enqueue_kernel(&self, kernel: Id, event: *mut *mut c_void) -> Status<()> {
        let range = self.ranges.get(&kernel).ok_or(CL_INVALID_VALUE)?;
        let rank = range.global.len();
        let optional = |sizes: &Option<Vec<usize>>| match sizes {
            None => Ok(null()),
            Some(sizes) if sizes.len() == rank => Ok(sizes.as_ptr()),
            Some(_) => Err(CL_INVALID_WORK_DIMENSION),
        };
        let (kernel, offset, local) = (
            self.objects.handle(kernel, Kind::Kernel)?,
            optional(&range.offset)?,
            optional(&range.local)?,
        );
        enqueue!(
            self,
            clEnqueueNDRangeKernel(kernel, rank as u32, offset, range.global.as_ptr(), local),
            event
        )
    }
}
