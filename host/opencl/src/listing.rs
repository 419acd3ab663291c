//! Finds the platforms and devices, and what else of this machine bears on them.

use cl3::ext::{CL_DEVICE_PCI_BUS_INFO_KHR, CL_DEVICE_TOPOLOGY_AMD, CL_DEVICE_UUID_KHR};
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::get_platforms;

use crate::{locks, properties};
use kernjob_protocol::Listing;
use kernjob_protocol::{DeviceInfo, Properties};

/// How the variables that steer drivers' compilers begin.
const DRIVER_PREFIXES: [&str; 15] = [
    "POCL_",
    "RUSTICL_",
    "CLOVER_",
    "CLC_",
    "MESA_",
    "GALLIVM_",
    "LP_",
    "CUDA_",
    "__NV",
    "AMD_",
    "GPU_",
    "HSA_",
    "IGC_",
    "NEO",
    "CL_CONFIG_",
];
/// What is in the names of variables that only say where files lie or which devices appear.
const IRRELEVANT: [&str; 8] =
    ["CACHE", "DIR", "PATH", "HOME", "ROOT", "VERSION", "VISIBLE", "ORDINAL"];

/// The listing, and the handle of each device in it.
pub(crate) fn list() -> (Listing, Vec<Device>) {
    let variables = driver_variables();
    let machine = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let mut listing = Listing::default();
    let mut handles = Vec::new();
    let platforms = get_platforms().unwrap_or_else(|ClError(code)| {
        listing.failures.extend(match code {
            CL_PLATFORM_NOT_FOUND_KHR => None,
            DLOPEN_RUNTIME_LOAD_FAILED => {
                Some("the OpenCL loader, libOpenCL, is not installed".to_owned())
            }
            _ => Some(format!("the OpenCL loader gave {}", ClError(code))),
        });
        Vec::new()
    });
    listing.platforms = platforms.len();
    for handle in platforms {
        let platform = properties::of_platform(handle);
        let ids = handle.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_else(|error| {
            listing.failures.push(format!("the platform {} gave {error}", platform.text("name")));
            Vec::new()
        });
        if ids.is_empty() {
            let info = DeviceInfo { platform: platform.clone(), ..DeviceInfo::default() };
            listing.failures.extend(info.cache_fault());
        }
        for (position, handle) in ids.into_iter().map(Device::new).enumerate() {
            let device = properties::of_device(handle);
            let lock_key = lock_key(handle, &platform, &device, position);
            let (platform, variables, machine, holders) =
                (platform.clone(), variables.clone(), machine.clone(), locks::holders(&lock_key));
            listing.devices.push(DeviceInfo {
                platform,
                device,
                position,
                variables,
                machine,
                lock_key,
                holders,
            });
            handles.push(handle);
        }
    }
    (listing, handles)
}

fn driver_variables() -> Vec<(String, String)> {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    let matters = |name: &str| {
        DRIVER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            && (name.contains("OVERRIDE") || !IRRELEVANT.iter().any(|word| name.contains(word)))
            && !["TOKEN", "SECRET", "KEY", "PASSWORD"].iter().any(|word| name.contains(word))
    };
    let mut variables: Vec<_> = std::env::vars_os()
        .map(|(name, value)| (text(name), text(value)))
        .filter(|(name, _)| matters(name))
        .collect();
    variables.sort();
    variables
}

/// A name for the hardware on which every process agrees: its UUID, its PCI address, or else its place.
fn lock_key(handle: Device, platform: &Properties, device: &Properties, position: usize) -> String {
    let ask = |extension, property| {
        let bytes =
            device.has("extensions", extension).then(|| handle.get_data(property).ok())??;
        bytes.iter().any(|&byte| byte != 0).then_some(bytes)
    };
    let key = |kind: &str, bytes: Vec<u8>| format!("{kind}-{:.32}", hex::encode(bytes));
    // Written as Khronos's query gives it, so that two drivers of one card agree.
    let amd_address = || match ask("cl_amd_device_attribute_query", CL_DEVICE_TOPOLOGY_AMD)?[..] {
        [1, 0, 0, 0, .., bus, slot, function] => {
            Some([0, bus, slot, function].map(|part| u32::from(part).to_ne_bytes()).concat())
        }
        _ => None,
    };
    let address = || ask("cl_khr_pci_bus_info", CL_DEVICE_PCI_BUS_INFO_KHR).or_else(amd_address);
    let place = || {
        let names = format!("{}-{}", platform.text("name"), device.text("name"))
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        format!("{names:.180}-{position}")
    };
    (ask("cl_khr_device_uuid", CL_DEVICE_UUID_KHR).map(|uuid| key("uuid", uuid)))
        .or_else(|| address().map(|address| key("pci", address)))
        .unwrap_or_else(place)
}
