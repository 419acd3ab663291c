//! Finds a misspelt extension, which would skip its case on every machine.

use kernjob_expr::{Error, Result, nearest};
use kernjob_protocol::DeviceInfo;

use crate::Names;

const PREFIX: &str = "cl_khr_";

/// The extensions in Khronos's registry, without [`PREFIX`].
const KHRONOS: &str = "
    3d_image_writes async_work_group_copy_fence byte_addressable_store command_buffer
    command_buffer_multi_device command_buffer_mutable_dispatch
    command_buffer_mutable_memory_commands create_command_queue d3d10_sharing d3d11_sharing
    depth_images device_enqueue_local_arg_types device_uuid dx9_media_sharing egl_event
    egl_image expect_assume extended_async_copies extended_bit_ops extended_versioning
    external_memory external_memory_android_hardware_buffer external_memory_dma_buf
    external_memory_dx external_memory_opaque_fd external_memory_win32 external_semaphore
    external_semaphore_dx_fence external_semaphore_opaque_fd external_semaphore_sync_fd
    external_semaphore_win32 fp16 fp64 gl_depth_images gl_event gl_msaa_sharing gl_sharing
    global_int32_base_atomics global_int32_extended_atomics icd icd_unloadable il_program
    image2d_from_buffer initialize_memory int64_base_atomics int64_extended_atomics
    integer_dot_product kernel_clock local_int32_base_atomics local_int32_extended_atomics
    mipmap_image mipmap_image_writes pci_bus_info priority_hints select_fprounding_mode
    semaphore spir spirv_extended_debug_info spirv_linkonce_odr spirv_no_integer_wrap_decoration
    spirv_queries srgb_image_writes subgroup_ballot subgroup_clustered_reduce
    subgroup_extended_types subgroup_named_barrier subgroup_non_uniform_arithmetic
    subgroup_non_uniform_vote subgroup_rotate subgroup_shuffle subgroup_shuffle_relative
    subgroups suggested_local_work_size terminate_context throttle_hints unified_svm
    work_group_uniform_arithmetic";

impl Names<'_> {
    /// Refuses a name that looks like Khronos's, if neither Khronos nor one of `devices` has it.
    pub fn check_extensions(&self, devices: &[&DeviceInfo]) -> Result<()> {
        let tables = self.case.manifest().devices.values();
        for extension in tables.flat_map(|wanted| &wanted.value.extensions.0) {
            let name = match extension.render(self) {
                Err(Error::Deferred) => continue,
                name => name?,
            };
            if is_misspelt(&name)
                && !devices.iter().any(|info| info.device.has("extensions", &name))
            {
                let newer = format!(
                    "if it is newer than this kernjob, write `where = \"has(device.extensions, '{name}')\"`"
                );
                let meant = nearest(short(&name), KHRONOS.split_whitespace());
                let error = extension.span.error(format!("Khronos has no extension `{name}`"));
                return Err(error
                    .help(newer)
                    .did_you_mean(meant.map(|it| format!("{PREFIX}{it}"))));
            }
        }
        Ok(())
    }
}

/// The name without what may be meant as [`PREFIX`].
fn short(name: &str) -> &str {
    let starts = [PREFIX, "cl_khr", "cl_krh_", "cl_kh_", "cl-khr-", "khr_"];
    let after = |start: &str| {
        name.split_at_checked(start.len()).filter(|(head, _)| head.eq_ignore_ascii_case(start))
    };
    starts.into_iter().find_map(after).map_or(name, |(_, rest)| rest)
}

fn is_misspelt(name: &str) -> bool {
    let is_known = |short: &str| KHRONOS.split_whitespace().any(|known| known == short);
    !name.strip_prefix(PREFIX).is_some_and(is_known) && (short(name) != name || is_known(name))
}
