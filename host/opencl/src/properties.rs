//! The one table of platform and device properties, OpenCL 1.0 to 3.0.

use cl3::ext::{CL_DEVICE_BOARD_NAME_AMD, CL_DEVICE_HALF_FP_CONFIG, CL_DEVICE_QUEUE_PROPERTIES};
use cl3::platform::*;
use opencl3::device::*;
use opencl3::platform::Platform;

use Encoding::*;
use kernjob_protocol::{Properties, Property};

/// How a property's bytes are read.
#[derive(Clone, Copy)]
enum Encoding {
    Number,
    Bool,
    Text,
    /// Names between spaces or semicolons.
    Words,
    Sizes,
    /// Text such as `OpenCL 1.2 vendor`: a number, and the whole text under `NAME_text`.
    Version,
    PackedVersion,
    NameVersions,
    /// The name of each bit, lowest first.
    Bits(&'static [&'static str]),
    /// The name of each value, from zero.
    Choice(&'static [&'static str]),
    Type,
    Partitions,
}

const FP_CONFIG: &[&str] = &[
    "denorm",
    "inf_nan",
    "round_to_nearest",
    "round_to_zero",
    "round_to_inf",
    "fma",
    "soft_float",
    "correctly_rounded_divide_sqrt",
];
const SVM: &[&str] = &["coarse_grain_buffer", "fine_grain_buffer", "fine_grain_system", "atomics"];
const ATOMICS: &[&str] = &[
    "order_relaxed",
    "order_acq_rel",
    "order_seq_cst",
    "scope_work_item",
    "scope_work_group",
    "scope_device",
    "scope_all_devices",
];
const QUEUE: &[&str] =
    &["out_of_order_exec_mode_enable", "profiling_enable", "on_device", "on_device_default"];
const AFFINITY: &[&str] =
    &["numa", "l4_cache", "l3_cache", "l2_cache", "l1_cache", "next_partitionable"];

type Table = &'static [(&'static str, u32, Encoding)];

macro_rules! table {
    ($($constant:ident: $encoding:expr,)*) => {
        &[$((stringify!($constant), $constant, $encoding)),*]
    };
}

const PLATFORM: Table = table! {
    CL_PLATFORM_NAME: Text,
    CL_PLATFORM_VENDOR: Text,
    CL_PLATFORM_VERSION: Version,
    CL_PLATFORM_NUMERIC_VERSION: PackedVersion,
    CL_PLATFORM_PROFILE: Text,
    CL_PLATFORM_HOST_TIMER_RESOLUTION: Number,
    CL_PLATFORM_EXTENSIONS: Words,
    CL_PLATFORM_EXTENSIONS_WITH_VERSION: NameVersions,
};

const DEVICE: Table = table! {
    CL_DEVICE_NAME: Text,
    CL_DEVICE_BOARD_NAME_AMD: Text,
    CL_DEVICE_VENDOR: Text,
    CL_DEVICE_VENDOR_ID: Number,
    CL_DEVICE_TYPE: Type,
    CL_DEVICE_VERSION: Version,
    CL_DEVICE_OPENCL_C_VERSION: Version,
    CL_DEVICE_NUMERIC_VERSION: PackedVersion,
    CL_DEVICE_OPENCL_C_ALL_VERSIONS: NameVersions,
    CL_DEVICE_OPENCL_C_FEATURES: NameVersions,
    CL_DRIVER_VERSION: Text,
    CL_DEVICE_PROFILE: Text,
    CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: Text,
    CL_DEVICE_AVAILABLE: Bool,
    CL_DEVICE_COMPILER_AVAILABLE: Bool,
    CL_DEVICE_LINKER_AVAILABLE: Bool,
    CL_DEVICE_ENDIAN_LITTLE: Bool,
    CL_DEVICE_ADDRESS_BITS: Number,
    CL_DEVICE_MAX_COMPUTE_UNITS: Number,
    CL_DEVICE_MAX_CLOCK_FREQUENCY: Number,
    CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: Number,
    CL_DEVICE_MAX_WORK_ITEM_SIZES: Sizes,
    CL_DEVICE_MAX_WORK_GROUP_SIZE: Number,
    CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: Number,
    CL_DEVICE_MAX_NUM_SUB_GROUPS: Number,
    CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS: Bool,
    CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: Bool,
    CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT: Bool,
    CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT: Bool,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR: Number,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT: Number,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT: Number,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG: Number,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF: Number,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT: Number,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE: Number,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR: Number,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT: Number,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_INT: Number,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG: Number,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: Number,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: Number,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: Number,
    CL_DEVICE_HALF_FP_CONFIG: Bits(FP_CONFIG),
    CL_DEVICE_SINGLE_FP_CONFIG: Bits(FP_CONFIG),
    CL_DEVICE_DOUBLE_FP_CONFIG: Bits(FP_CONFIG),
    CL_DEVICE_GLOBAL_MEM_SIZE: Number,
    CL_DEVICE_MAX_MEM_ALLOC_SIZE: Number,
    CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: Choice(&["none", "read_only_cache", "read_write_cache"]),
    CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: Number,
    CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: Number,
    CL_DEVICE_LOCAL_MEM_TYPE: Choice(&["none", "local", "global"]),
    CL_DEVICE_LOCAL_MEM_SIZE: Number,
    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: Number,
    CL_DEVICE_MAX_CONSTANT_ARGS: Number,
    CL_DEVICE_MAX_PARAMETER_SIZE: Number,
    CL_DEVICE_MEM_BASE_ADDR_ALIGN: Number,
    CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: Number,
    CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE: Number,
    CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: Number,
    CL_DEVICE_ERROR_CORRECTION_SUPPORT: Bool,
    CL_DEVICE_HOST_UNIFIED_MEMORY: Bool,
    CL_DEVICE_SVM_CAPABILITIES: Bits(SVM),
    CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: Bits(ATOMICS),
    CL_DEVICE_ATOMIC_FENCE_CAPABILITIES: Bits(ATOMICS),
    CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT: Number,
    CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT: Number,
    CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: Number,
    CL_DEVICE_IMAGE_SUPPORT: Bool,
    CL_DEVICE_MAX_READ_IMAGE_ARGS: Number,
    CL_DEVICE_MAX_WRITE_IMAGE_ARGS: Number,
    CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS: Number,
    CL_DEVICE_MAX_SAMPLERS: Number,
    CL_DEVICE_IMAGE2D_MAX_WIDTH: Number,
    CL_DEVICE_IMAGE2D_MAX_HEIGHT: Number,
    CL_DEVICE_IMAGE3D_MAX_WIDTH: Number,
    CL_DEVICE_IMAGE3D_MAX_HEIGHT: Number,
    CL_DEVICE_IMAGE3D_MAX_DEPTH: Number,
    CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: Number,
    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: Number,
    CL_DEVICE_IMAGE_PITCH_ALIGNMENT: Number,
    CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: Number,
    CL_DEVICE_PIPE_SUPPORT: Bool,
    CL_DEVICE_MAX_PIPE_ARGS: Number,
    CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS: Number,
    CL_DEVICE_PIPE_MAX_PACKET_SIZE: Number,
    CL_DEVICE_EXECUTION_CAPABILITIES: Bits(&["kernel", "native_kernel"]),
    CL_DEVICE_QUEUE_PROPERTIES: Bits(QUEUE),
    CL_DEVICE_QUEUE_ON_HOST_PROPERTIES: Bits(QUEUE),
    CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES: Bits(QUEUE),
    CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES: Bits(&["supported", "replaceable_default"]),
    CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE: Number,
    CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE: Number,
    CL_DEVICE_MAX_ON_DEVICE_QUEUES: Number,
    CL_DEVICE_MAX_ON_DEVICE_EVENTS: Number,
    CL_DEVICE_PROFILING_TIMER_RESOLUTION: Number,
    CL_DEVICE_PRINTF_BUFFER_SIZE: Number,
    CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: Bool,
    CL_DEVICE_PARTITION_MAX_SUB_DEVICES: Number,
    CL_DEVICE_PARTITION_PROPERTIES: Partitions,
    CL_DEVICE_PARTITION_TYPE: Partitions,
    CL_DEVICE_PARTITION_AFFINITY_DOMAIN: Bits(AFFINITY),
    CL_DEVICE_REFERENCE_COUNT: Number,
    CL_DEVICE_IL_VERSION: Words,
    CL_DEVICE_ILS_WITH_VERSION: NameVersions,
    CL_DEVICE_BUILT_IN_KERNELS: Words,
    CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: NameVersions,
    CL_DEVICE_EXTENSIONS: Words,
    CL_DEVICE_EXTENSIONS_WITH_VERSION: NameVersions,
};

pub(crate) fn of_platform(platform: Platform) -> Properties {
    query(PLATFORM, "CL_PLATFORM_", |code| platform.get_data(code).ok())
}

pub(crate) fn of_device(device: Device) -> Properties {
    query(DEVICE, "CL_DEVICE_", |code| device.get_data(code).ok())
}

/// The properties in `table` that the driver answers for.
fn query(table: Table, prefix: &str, ask: impl Fn(u32) -> Option<Vec<u8>>) -> Properties {
    let mut properties = Vec::new();
    for &(constant, code, encoding) in table {
        let Some(bytes) = ask(code) else { continue };
        let name = constant.strip_prefix(prefix).unwrap_or(&constant["CL_".len()..]).to_lowercase();
        let whole_text =
            matches!(encoding, Version).then(|| (format!("{name}_text"), Text.decode(&bytes)));
        properties.push((name, encoding.decode(&bytes)));
        properties.extend(whole_text);
    }
    Properties(properties)
}

impl Encoding {
    fn decode(self, bytes: &[u8]) -> Property {
        let word = |name: &str| Property::Text(name.to_owned());
        let words = bytes.chunks(size_of::<usize>()).map(integer);
        match self {
            Number => Property::Number(integer(bytes)),
            Bool => Property::Bool(integer(bytes) != 0),
            Text => Property::Text(text(bytes)),
            Words => Property::List(
                text(bytes).split([' ', ';']).filter(|name| !name.is_empty()).map(word).collect(),
            ),
            Sizes => Property::List(words.map(Property::Number).collect()),
            Version => Property::Version(
                text(bytes).split(' ').find_map(|part| part.parse().ok()).unwrap_or(0.0),
            ),
            PackedVersion => {
                let [major, minor, _] = unpack_version(bytes);
                Property::Version((10 * major + minor) as f64 / 10.0)
            }
            NameVersions => Property::List(
                bytes.chunks_exact(size_of::<cl_name_version>()).map(name_version).collect(),
            ),
            Bits(names) => {
                let set = (0..64).filter(|bit| integer(bytes) >> bit & 1 == 1);
                Property::List(
                    set.map(|bit| {
                        names
                            .get(bit)
                            .map_or(Property::Text(format!("bit_{bit}")), |name| word(name))
                    })
                    .collect(),
                )
            }
            Choice(names) => names
                .get(integer(bytes) as usize)
                .map_or_else(|| Number.decode(bytes), |name| word(name)),
            Type => {
                let types = [
                    (CL_DEVICE_TYPE_GPU, "gpu"),
                    (CL_DEVICE_TYPE_CPU, "cpu"),
                    (CL_DEVICE_TYPE_ACCELERATOR, "accelerator"),
                ];
                word(
                    types
                        .iter()
                        .find(|(bit, _)| integer(bytes) & bit != 0)
                        .map_or("custom", |(_, name)| name),
                )
            }
            Partitions => {
                Property::List(words.take_while(|&kind| kind != 0).map(partition).collect())
            }
        }
    }
}

/// An integer of 32 or 64 bits.
pub(crate) fn integer(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(long) => u64::from_ne_bytes(*long),
        None => bytes.first_chunk().map_or(0, |int| u32::from_ne_bytes(*int).into()),
    }
}

/// A C string.
pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default())
        .trim()
        .to_owned()
}

fn unpack_version(bytes: &[u8]) -> [u64; 3] {
    let packed = integer(bytes);
    [packed >> 22, packed >> 12 & 0x3ff, packed & 0xfff]
}

fn name_version(entry: &[u8]) -> Property {
    let (version, name) = entry.split_at(4);
    let [major, minor, patch] = unpack_version(version);
    Property::Text(format!("{} {major}.{minor}.{patch}", text(name)))
}

fn partition(kind: u64) -> Property {
    match kind as isize {
        CL_DEVICE_PARTITION_EQUALLY => Property::Text("equally".to_owned()),
        CL_DEVICE_PARTITION_BY_COUNTS => Property::Text("by_counts".to_owned()),
        CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN => Property::Text("by_affinity_domain".to_owned()),
        _ => Property::Number(kind),
    }
}
