//! The driver's objects, released when dropped. opencl3's own wrappers panic if a release fails.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl3::command_queue::{enqueue_map_buffer, enqueue_map_image, enqueue_unmap_mem_object};
use cl3::event::{CL_EVENT_COMMAND_EXECUTION_STATUS, get_event_info};
use cl3::memory::*;
use cl3::types::{CL_BLOCKING, cl_buffer_region, cl_command_queue, cl_context, cl_image_desc};
use opencl3::error_codes::CL_INVALID_VALUE;
use rustc_hash::FxHashMap;

use kernjob_protocol::ImageFormat;
use kernjob_protocol::{Access, Flags, Id, Sampler};

/// An OpenCL error code, or the result.
pub(crate) type Status<T> = Result<T, i32>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Program,
    Kernel,
    Buffer,
    /// With its width, height and depth.
    Image([usize; 3]),
    Sampler,
    Event,
}

/// Owns one reference to a live object of the given kind.
pub(crate) struct Object {
    pub kind: Kind,
    pub handle: *mut c_void,
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: this gives up the one reference that `self` owns, with the call for its kind.
        let _ = unsafe {
            match self.kind {
                Kind::Program => cl3::program::release_program(self.handle),
                Kind::Kernel => cl3::kernel::release_kernel(self.handle),
                Kind::Buffer | Kind::Image(_) => release_mem_object(self.handle),
                Kind::Sampler => cl3::sampler::release_sampler(self.handle),
                Kind::Event => cl3::event::release_event(self.handle),
            }
        };
    }
}

impl Object {
    pub(crate) fn buffer(context: cl_context, size: usize) -> Status<Self> {
        // SAFETY: no host pointer is passed.
        let handle = unsafe { create_buffer(context, CL_MEM_READ_WRITE, size, null_mut()) }?;
        Ok(Self { kind: Kind::Buffer, handle })
    }

    /// Makes a buffer or an image of `size` bytes on PoCL, where it is plain memory and huge pages
    /// are far quicker to first touch.
    pub(crate) fn in_huge_pages(
        queue: cl_command_queue,
        size: usize,
        create: impl FnOnce() -> Status<Self>,
    ) -> Status<Self> {
        // PoCL aborts where it cannot allocate.
        memmap2::MmapMut::map_anon(size)
            .map_err(|_| opencl3::error_codes::CL_OUT_OF_HOST_MEMORY)?;
        let (object, mut start, flags) = (create()?, null_mut(), CL_MAP_WRITE_INVALIDATE_REGION);
        // SAFETY: the whole object is mapped and unmapped again, and nothing reads or writes it.
        unsafe {
            let mapped = match object.kind {
                Kind::Image(extent) => {
                    let (origin, [mut row, mut slice]) = ([0; 3], [0; 2]);
                    let (origin, extent) = (origin.as_ptr(), extent.as_ptr());
                    enqueue_map_image(
                        queue,
                        object.handle,
                        CL_BLOCKING,
                        flags,
                        origin,
                        extent,
                        &raw mut row,
                        &raw mut slice,
                        &mut start,
                        0,
                        null(),
                    )
                }
                _ => enqueue_map_buffer(
                    queue,
                    object.handle,
                    CL_BLOCKING,
                    flags,
                    0,
                    size,
                    &mut start,
                    0,
                    null(),
                ),
            };
            let _mapped = Self { kind: Kind::Event, handle: mapped? };
            kernjob_os::linux::advise_huge_pages(start.cast(), size);
            let unmapped = enqueue_unmap_mem_object(queue, object.handle, start, 0, null())?;
            drop(Self { kind: Kind::Event, handle: unmapped });
        }
        Ok(object)
    }

    pub(crate) fn view(&self, origin: usize, size: usize, flags: Flags) -> Status<Self> {
        let region = cl_buffer_region { origin, size };
        // SAFETY: `region` is what this type of sub-buffer takes, and it outlives the call.
        let handle = unsafe {
            create_sub_buffer(
                self.handle,
                mem_flags(flags),
                CL_BUFFER_CREATE_TYPE_REGION,
                (&raw const region).cast(),
            )
        }?;
        Ok(Self { kind: Kind::Buffer, handle })
    }

    pub(crate) fn image(
        context: cl_context,
        format: ImageFormat,
        shape: &[usize],
        flags: Flags,
    ) -> Status<Self> {
        let (image_type, extent) = match *shape {
            [width] => (CL_MEM_OBJECT_IMAGE1D, [width, 1, 1]),
            [height, width] => (CL_MEM_OBJECT_IMAGE2D, [width, height, 1]),
            [depth, height, width] => (CL_MEM_OBJECT_IMAGE3D, [width, height, depth]),
            _ => return Err(CL_INVALID_VALUE),
        };
        let format = format.to_opencl();
        // Drivers differ in the error that they give for a format they lack.
        let is_wanted = |known: &cl_image_format| {
            (known.image_channel_order, known.image_channel_data_type)
                == (format.image_channel_order, format.image_channel_data_type)
        };
        let kernel_flags = mem_flags(Flags { host: Some(Access::ReadWrite), ..flags });
        // cl3 gives an error for an empty list.
        let known = get_supported_image_formats(context, kernel_flags, image_type);
        if !known.unwrap_or_default().iter().any(is_wanted) {
            return Err(opencl3::error_codes::CL_IMAGE_FORMAT_NOT_SUPPORTED);
        }
        let description = cl_image_desc {
            image_type,
            image_width: extent[0],
            image_height: extent[1],
            image_depth: extent[2],
            image_array_size: 0,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null::<c_void>().cast_mut(),
        };
        // SAFETY: both descriptions outlive the call, and no host pointer is passed.
        let handle =
            unsafe { create_image(context, mem_flags(flags), &format, &description, null_mut()) }?;
        Ok(Self { kind: Kind::Image(extent), handle })
    }

    /// How far an event's command has come, or the error that ended it.
    pub(crate) fn progress(&self) -> Status<i32> {
        let status = get_event_info(self.handle, CL_EVENT_COMMAND_EXECUTION_STATUS)?.into();
        if status < 0 { Err(status) } else { Ok(status) }
    }

    pub(crate) fn sampler(context: cl_context, sampler: Sampler) -> Status<Self> {
        let addressing = CL_ADDRESS_NONE + sampler.addressing as u32;
        let filter = CL_FILTER_NEAREST + sampler.filter as u32;
        let handle =
            cl3::sampler::create_sampler(context, sampler.normalized.into(), addressing, filter)?;
        Ok(Self { kind: Kind::Sampler, handle })
    }
}

fn mem_flags(flags: Flags) -> u64 {
    let kernel = match flags.kernel {
        Access::ReadWrite => CL_MEM_READ_WRITE,
        Access::ReadOnly => CL_MEM_READ_ONLY,
        Access::WriteOnly => CL_MEM_WRITE_ONLY,
    };
    kernel
        | match flags.host {
            Some(Access::ReadWrite) => 0,
            Some(Access::ReadOnly) => CL_MEM_HOST_READ_ONLY,
            Some(Access::WriteOnly) => CL_MEM_HOST_WRITE_ONLY,
            None => CL_MEM_HOST_NO_ACCESS,
        }
}

/// The objects by the names that the coordinator gave them.
#[derive(Default)]
pub(crate) struct Objects(pub FxHashMap<Id, Object>);

impl Objects {
    pub(crate) fn get(&self, id: Id) -> Status<&Object> {
        self.0.get(&id).ok_or(CL_INVALID_VALUE)
    }

    /// The handle of `id`, which must be of the given kind.
    pub(crate) fn handle(&self, id: Id, kind: Kind) -> Status<*mut c_void> {
        Some(self.get(id)?)
            .filter(|object| object.kind == kind)
            .map(|object| object.handle)
            .ok_or(CL_INVALID_VALUE)
    }

    pub(crate) fn buffer(&self, id: Id) -> Status<*mut c_void> {
        self.handle(id, Kind::Buffer)
    }

    pub(crate) fn image(&self, id: Id) -> Status<(*mut c_void, [usize; 3])> {
        match *self.get(id)? {
            Object { kind: Kind::Image(extent), handle } => Ok((handle, extent)),
            _ => Err(CL_INVALID_VALUE),
        }
    }
}
