//! Image formats under the names that jobs use.

use serde::{Deserialize, Serialize};

use cl3::ext::CL_sBGRA;
use opencl3::memory::*;

/// Each channel order with the number of values that a pixel stores.
const ORDERS: [(&str, u32, usize); 19] = [
    ("r", CL_R, 1),
    ("a", CL_A, 1),
    ("rg", CL_RG, 2),
    ("ra", CL_RA, 2),
    ("rgb", CL_RGB, 3),
    ("rgba", CL_RGBA, 4),
    ("bgra", CL_BGRA, 4),
    ("argb", CL_ARGB, 4),
    ("abgr", CL_ABGR, 4),
    ("intensity", CL_INTENSITY, 1),
    ("luminance", CL_LUMINANCE, 1),
    ("depth", CL_DEPTH, 1),
    ("rx", CL_Rx, 2),
    ("rgx", CL_RGx, 3),
    ("rgbx", CL_RGBx, 4),
    ("srgb", CL_sRGB, 3),
    ("srgbx", CL_sRGBx, 4),
    ("srgba", CL_sRGBA, 4),
    ("sbgra", CL_sBGRA, 4),
];

/// Each channel type with the scalar that stores it, and whether one scalar packs the whole pixel.
const CHANNELS: [(&str, u32, &str, bool); 16] = [
    ("snorm_int8", CL_SNORM_INT8, "char", false),
    ("snorm_int16", CL_SNORM_INT16, "short", false),
    ("unorm_int8", CL_UNORM_INT8, "uchar", false),
    ("unorm_int16", CL_UNORM_INT16, "ushort", false),
    ("signed_int8", CL_SIGNED_INT8, "char", false),
    ("signed_int16", CL_SIGNED_INT16, "short", false),
    ("signed_int32", CL_SIGNED_INT32, "int", false),
    ("unsigned_int8", CL_UNSIGNED_INT8, "uchar", false),
    ("unsigned_int16", CL_UNSIGNED_INT16, "ushort", false),
    ("unsigned_int32", CL_UNSIGNED_INT32, "uint", false),
    ("half_float", CL_HALF_FLOAT, "half", false),
    ("float", CL_FLOAT, "float", false),
    ("unorm_short_565", CL_UNORM_SHORT_565, "ushort", true),
    ("unorm_short_555", CL_UNORM_SHORT_555, "ushort", true),
    ("unorm_int_101010", CL_UNORM_INT_101010, "uint", true),
    ("unorm_int_101010_2", CL_UNORM_INT_101010_2, "uint", true),
];

/// A channel order and a channel type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageFormat {
    /// A position in [`Self::orders`].
    pub order: usize,
    /// A position in [`Self::channels`].
    pub channel: usize,
}

impl ImageFormat {
    /// The names of the channel orders.
    pub fn orders() -> Vec<&'static str> {
        ORDERS.iter().map(|order| order.0).collect()
    }

    /// The names of the channel types.
    pub fn channels() -> Vec<&'static str> {
        CHANNELS.iter().map(|channel| channel.0).collect()
    }

    /// The name of the OpenCL type that stores one pixel.
    pub fn pixel_type(self) -> String {
        match (CHANNELS[self.channel], ORDERS[self.order].2) {
            ((_, _, scalar, true), _) | ((_, _, scalar, _), 1) => scalar.to_owned(),
            ((_, _, scalar, _), lanes) => format!("{scalar}{lanes}"),
        }
    }

    /// As the driver takes it.
    pub fn to_opencl(self) -> cl_image_format {
        cl_image_format {
            image_channel_order: ORDERS[self.order].1,
            image_channel_data_type: CHANNELS[self.channel].1,
        }
    }
}

impl std::fmt::Display for ImageFormat {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", ORDERS[self.order].0, CHANNELS[self.channel].0)
    }
}
