//! The built-in functions that matter to the sanitizer, known by their names.

/// What a built-in function does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    /// `vload…` or `vstore…`. `stride` is in scalars, and is also their alignment if it `is_aligned`.
    Vector {
        writes: bool,
        lanes: usize,
        stride: usize,
        is_half: bool,
        is_aligned: bool,
    },
    Atomic,
    /// It writes a second result through its last argument, as `sincos` does.
    SecondResult,
    /// A sub-group's block read or write.
    Block {
        writes: bool,
    },
    Copy,
    WaitForCopies,
    Barrier,
    SubGroupBarrier,
    /// Every work-item of the group must call it, but it orders no access.
    Collective,
    Fence,
    Image {
        writes: bool,
    },
    Multiply24,
    /// Its result differs between work-items whatever its arguments are.
    Varying,
    Other,
}

impl Builtin {
    pub(crate) fn named(name: &str) -> Self {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        match name {
            "barrier" | "work_group_barrier" => Self::Barrier,
            "sub_group_barrier" => Self::SubGroupBarrier,
            "async_work_group_copy" | "async_work_group_strided_copy" => Self::Copy,
            "wait_group_events" => Self::WaitForCopies,
            "mul24" | "mad24" => Self::Multiply24,
            "fract" | "modf" | "sincos" | "frexp" | "lgamma_r" | "remquo" => Self::SecondResult,
            _ if name.ends_with("_fence") => Self::Fence,
            _ if starts(&["vload", "vstore"]) => Self::vector(name),
            _ if starts(&["atomic_", "atom_"]) => Self::Atomic,
            _ if starts(&["intel_sub_group_block_"]) => {
                Self::Block { writes: name.contains("write") }
            }
            _ if starts(&["work_group_"]) => Self::Collective,
            _ if starts(&["read_image", "write_image"]) => {
                Self::Image { writes: starts(&["write"]) }
            }
            _ if name.contains("sub_group") || name.ends_with("_id") && name != "get_group_id" => {
                Self::Varying
            }
            _ => Self::Other,
        }
    }

    fn vector(name: &str) -> Self {
        let digits: String = name.chars().filter(char::is_ascii_digit).collect();
        let (lanes, is_aligned) = (digits.parse().unwrap_or(1usize), name.contains("a_half"));
        let stride = if is_aligned { lanes.next_power_of_two() } else { lanes };
        Self::Vector {
            writes: name.starts_with("vstore"),
            lanes,
            stride,
            is_half: name.contains("half"),
            is_aligned,
        }
    }

    /// Whether every work-item of a group must reach it.
    pub(crate) fn needs_the_group(self) -> bool {
        matches!(self, Self::Barrier | Self::Collective | Self::Copy | Self::WaitForCopies)
    }
}
