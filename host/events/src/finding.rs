//! What the sanitizer has found at one place, and its words.

use std::ops::Range;

use kernjob_job::manifest::FindingClass as Class;

/// The first of all that went wrong in one way at one place.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Its class.
    pub class: Class,
    /// The kernel that was launched.
    pub kernel: String,
    /// The file and line of its step.
    pub step: String,
    /// The values of the loop variables.
    pub round: String,
    /// The work-item's global id.
    pub item: Vec<u32>,
    /// How often it happened.
    pub count: u64,
    /// What the kernel did.
    pub deed: Deed,
}

/// What a kernel did.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the variants' comments cover their fields")]
pub enum Deed {
    /// It accessed memory. `rival` is the other access of a race.
    Access { verb: Verb, target: Target, rival: Option<Rival> },
    /// It accessed a pixel outside an image.
    Pixel { verb: Verb, image: String, at: Vec<i32> },
    /// It divided an integer by zero.
    Division,
    /// It gave `mul24` or `mad24` a large operand.
    Multiply24,
    /// It went another way than its group, where that decides about a barrier.
    Barrier,
}

/// A kind of access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Verb {
    Reads,
    Writes,
    Updates,
}

/// The memory of an access.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// The buffer or variable. Empty for a pointer into nothing that is known.
    pub name: String,
    /// The element, counted from its start. Empty if it is no array.
    pub index: Vec<i64>,
    /// The elements that the kernel may use.
    pub allowed: Range<i64>,
    /// Whether that is only a part of the buffer.
    pub is_part: bool,
    /// Whether the buffer has a layout, so that the index counts its gaps too.
    pub has_gaps: bool,
    /// Whether it is local memory, and then whether the job gives its size.
    pub local: Option<bool>,
}

/// The other access of a race.
#[derive(Clone, Debug)]
pub struct Rival {
    /// Its kind, if that is known.
    pub verb: Option<Verb>,
    /// Its file and line, if that is known.
    pub place: Option<String>,
    /// Whether the same work-group made it.
    pub is_in_group: bool,
    /// Its work-item's position in that group.
    pub item: Option<u32>,
}

impl Verb {
    /// As in "the kernel reads".
    pub fn word(self) -> &'static str {
        match self {
            Self::Reads => "reads",
            Self::Writes => "writes",
            Self::Updates => "atomically accesses",
        }
    }
}

impl Target {
    fn element(&self) -> String {
        match (&*self.name, &self.index[..]) {
            ("", _) => "memory".to_owned(),
            (name, []) => format!("`{name}`"),
            (name, index) => format!("{name}{index:?}"),
        }
    }

    fn outside(&self) -> String {
        let (Self { name, allowed: Range { start, end }, .. }, element) = (self, self.element());
        let side = match self.index.first() {
            _ if name.is_empty() => {
                return "through a pointer that points into no buffer".to_owned();
            }
            None => return format!("outside {element}"),
            Some(index) if index < start => ", before the start",
            Some(index) if index < end => " and on, past the end",
            Some(_) => ", past the end",
        };
        match end - start {
            _ if self.is_part => {
                format!("{element}{side} of the part that it was given, {name}[{start}..{end}]")
            }
            1 => format!("{element}{side} of `{name}`, which has 1 element"),
            len => format!("{element}{side} of `{name}`, which has {len} elements"),
        }
    }
}

impl Finding {
    pub(crate) fn message(&self) -> String {
        let deed = match &self.deed {
            Deed::Access { verb, target, rival } => {
                let (verb, element) = (verb.word(), target.element());
                match (self.class, rival) {
                    (_, Some(Rival { verb: other, is_in_group, .. })) => {
                        let who = if *is_in_group { "work-item" } else { "work-group" };
                        format!(
                            "{verb} {element} while another {who} {} it",
                            other.map_or("uses", Verb::word)
                        )
                    }
                    (Class::Bounds, _) => format!("{verb} {}", target.outside()),
                    (Class::Alignment, _) => format!(
                        "{verb} {element} through a pointer that is not aligned for its type"
                    ),
                    (Class::Unset, _) => format!(
                        "reads {element} before anything has written it, and a result depends on that"
                    ),
                    _ if verb == "reads" => format!("reads {element}, which is write-only"),
                    _ => format!("{verb} {element}, which is `const` or read-only"),
                }
            }
            Deed::Pixel { verb, image, at } => {
                format!("{} the pixel {at:?}, outside the image `{image}`", verb.word())
            }
            Deed::Division => "divides an integer by zero".to_owned(),
            Deed::Multiply24 => {
                "gives `mul24` or `mad24` an operand that needs more than 24 bits".to_owned()
            }
            Deed::Barrier => "has a barrier that only some work-items of a group reach".to_owned(),
        };
        format!("{}: `{}` {deed}", self.class.word(), self.kernel)
    }

    pub(crate) fn details(&self) -> Vec<String> {
        let Self { item, step, round, count, .. } = self;
        let round = if round.is_empty() { String::new() } else { format!(", with {round}") };
        let times = if *count > 1 { format!("; {count} times in all") } else { String::new() };
        let mut lines = vec![format!("work-item {item:?} in the step at {step}{round}{times}")];
        if let Deed::Access { rival: Some(Rival { place: Some(place), item, .. }), .. } = &self.deed
        {
            let who = item
                .map_or(String::new(), |item| format!(", by work-item {item} of the same group"));
            lines.push(format!("the other access is at {place}{who}"));
        }
        if let Deed::Access { target: Target { name, has_gaps: true, .. }, .. } = &self.deed {
            lines.push(format!(
                "`{name}` has a `layout`, so this index counts its offset and its gaps too"
            ));
        }
        lines
    }

    pub(crate) fn help(&self) -> &'static str {
        match (&self.deed, self.class) {
            (Deed::Access { rival: Some(Rival { is_in_group: false, .. }), .. }, _) => {
                "a barrier cannot fix this, since it orders only one work-group. Use atomics, or two launches"
            }
            (Deed::Access { rival: Some(_), target, .. }, _) if target.local.is_some() => {
                "a `barrier(CLK_LOCAL_MEM_FENCE)` between the two can fix this. If both change one value, use an atomic"
            }
            (Deed::Access { rival: Some(_), .. }, _) => {
                "a `barrier(CLK_GLOBAL_MEM_FENCE)` between the two can fix this within a work-group. If both change one value, use an atomic"
            }
            (Deed::Access { target: Target { local: Some(true), .. }, .. }, Class::Bounds) => {
                "check the index, and the argument: `local` is a size in bytes"
            }
            (Deed::Pixel { .. }, _) => {
                "check the coordinates against the image's size. To read, a sampler that clamps also works"
            }
            (Deed::Division, _) => "test the divisor first",
            (Deed::Multiply24, _) => "use `*`: devices give different results for such operands",
            (_, Class::Bounds) => "check the index against the size, as in `if (i < n)`",
            (_, Class::Alignment) => {
                "check offsets and strides that count bytes. For a vector, `vload` and `vstore` need only the alignment of one scalar"
            }
            (_, Class::Barrier) => {
                "move the barrier out of the condition, and do not return before it"
            }
            (_, Class::Unset) => "write it before it is read. For a buffer, give it an `init`",
            _ => "change the kernel, or the parameter's `const`, or the buffer's `access`",
        }
    }
}
