//! Finds the platforms and devices.

use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::get_platforms;

use super::properties;
use crate::DeviceInfo;
use crate::protocol::Listing;

/// The listing, and the handle of each device in it.
pub(super) fn list() -> (Listing, Vec<Device>) {
    let mut listing = Listing::default();
    let mut handles = Vec::new();
    let platforms = get_platforms().unwrap_or_else(|ClError(code)| {
        if !matches!(code, CL_PLATFORM_NOT_FOUND_KHR | DLOPEN_RUNTIME_LOAD_FAILED) {
            listing.failures.push(format!("the OpenCL loader gave {}", ClError(code)));
        }
        Vec::new()
    });
    listing.platforms = platforms.len();
    for handle in platforms {
        let platform = properties::of_platform(handle);
        let ids = handle.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_else(|error| {
            listing.failures.push(format!("the platform {} gave {error}", platform.text("name")));
            Vec::new()
        });
        for (position, device) in ids.into_iter().map(Device::new).enumerate() {
            listing.devices.push(DeviceInfo {
                platform: platform.clone(),
                device: properties::of_device(device),
                position,
            });
            handles.push(device);
        }
    }
    (listing, handles)
}
