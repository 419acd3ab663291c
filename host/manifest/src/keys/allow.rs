//! `[[allow]]`.

use crate::Text;
use crate::read::{keywords, table};

table! {
    /// A finding of the sanitizer that is no fault, in one `kernel` or `at` one line.
    pub struct Allow {
        /// The class of finding.
        finding: Option<FindingClass>,
        /// The kernel in whose launches it is allowed.
        kernel: Option<Text>,
        /// The line at which it is allowed, such as "scan.cl:12".
        at: Option<Text>,
        /// Why it is no fault.
        reason: Option<Text>,
    }
}

keywords! {
    /// What the sanitizer finds.
    pub enum FindingClass {
        /// A read or a write outside a buffer, an array or an image.
        Bounds = "bounds",
        /// An access through a pointer that is not aligned for its type.
        Alignment = "alignment",
        /// Two work-items use the same memory in no fixed order, and one writes it.
        Race = "race",
        /// A barrier that only some work-items reach.
        Barrier = "barrier",
        /// A result depends on memory that nothing wrote.
        Unset = "unset",
        /// A write to read-only memory, or a read of write-only memory.
        Access = "access",
        /// An integer division by zero, or an operand of `mul24` or `mad24` past 24 bits.
        Arithmetic = "arithmetic",
    }
}
