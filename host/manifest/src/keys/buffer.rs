//! `[buffers]` and `[types]`.

use crate::read::{keywords, table};
use crate::{Expression, Source, Text};

table! {
    /// A buffer or an image. One that no step uses stays on the host.
    pub struct Buffer {
        /// An OpenCL scalar or vector type such as "float3", or a struct or typedef from the program or from `[types]`.
        r#type: Option<Text>,
        /// A size, or a list of sizes with the slowest axis first.
        shape: Option<Expression>,
        /// Where its elements lie on the device, if they have gaps or another order.
        layout: Option<Layout>,
        /// The initial contents. Without them the buffer starts as poison.
        init: Option<Source>,
        /// What kernels may do with it. The default is "read-write".
        access: Option<Access>,
        /// The `CL_MEM_HOST_*` flag that it is made with. The default is "read-write".
        host_access: Option<HostAccess>,
        /// Makes it an image, with `shape` as `[height, width]` and `type` as the stored pixel.
        image: Option<Image>,
        /// The name of the file that `kernjob run` saves the result in.
        save: Option<Text>,
    }
}

keywords! {
    /// What kernels may do with a buffer.
    pub enum Access {
        /// Read and write it.
        ReadWrite = "read-write",
        /// Only read it. A change fails the case.
        ReadOnly = "read-only",
        /// Only write it.
        WriteOnly = "write-only",
    }
}

keywords! {
    /// What a host program could do with a buffer.
    pub enum HostAccess {
        /// Read and write it.
        ReadWrite = "read-write",
        /// Only read it.
        ReadOnly = "read-only",
        /// Only write it.
        WriteOnly = "write-only",
        /// Neither.
        None = "none",
    }
}

table! {
    /// Where a buffer's elements lie on the device, counted in elements.
    pub struct Layout {
        /// Where the first lies. The default is 0.
        offset: Option<Expression>,
        /// The distance between neighbours on each axis, slowest first. The default leaves no gap.
        strides: Option<Expression>,
    }
}

table! {
    /// The format of an image, under OpenCL's names in lower case.
    pub struct Image {
        /// The channel order, such as "r", "rg", "rgba" or "bgra".
        order: Option<Text>,
        /// The channel type, such as "unorm_int8", "signed_int32", "half_float" or "float".
        channel: Option<Text>,
    }
}

table! {
    /// A struct. Its size and offsets are checked against the device compiler's.
    pub struct StructType {
        /// The fields as OpenCL C declares them, such as "float3 pos" or "uint id[2]".
        fields: Vec<Text>,
        /// Whether it is declared with `__attribute__((packed))`.
        packed: bool,
    }
}
