//! Proposes a kernel's sizes, its range of work-items, and the shapes of its buffers.

use kernjob_array::Element;
use kernjob_engine::{Parameter, Signature, Takes, Type};
use kernjob_import::kernels::{Kernel, Sum, Symbol, Use};

/// Primes, so that no group or vector divides them: for buffers of one, two, and more axes.
const SIDES: [[usize; 4]; 3] = [[1009, 1013, 1019, 1021], [67, 37, 53, 43], [19, 17, 23, 29]];
const GROUPS: [&[usize]; 3] = [&[64], &[8, 8], &[4, 4, 4]];
const AXIS_WORDS: [&[&str]; 3] =
    [&["width", "cols", "columns", "w", "nx"], &["height", "rows", "h", "ny"], &["depth", "nz"]];
const SIZE_WORDS: [&str; 12] =
    ["n", "m", "k", "size", "count", "len", "length", "num", "dim", "ne", "elements", "total"];

/// What an integer parameter seems to be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Size,
    /// The distance between two rows.
    Pitch,
    /// The bytes between neighbours on this axis, counted from the fastest.
    ByteStride(usize),
    Offset,
    Other,
}

pub(super) struct Sizes<'a> {
    signature: &'a Signature,
    kernel: &'a Kernel,
    pub roles: Vec<Role>,
    /// The name of the size along each axis of work-items.
    pub axes: Vec<String>,
    /// The size of a work-group, where it matters.
    pub group: Option<Vec<usize>>,
}

/// The sizes of a buffer, slowest first.
pub(super) struct Shape {
    pub sizes: Vec<String>,
    /// Whether each index shows just this shape.
    pub is_sure: bool,
}

impl<'a> Sizes<'a> {
    pub(super) fn new(signature: &'a Signature, kernel: &'a Kernel) -> Self {
        let (parameters, required) = (&signature.parameters, signature.required_work_group_size);
        let required_rank = required.and_then(|sizes| sizes.iter().rposition(|&size| size > 1));
        let rank = kernel.rank.max(required_rank.unwrap_or(0) + 1);
        let roles: Vec<_> = (0..parameters.len()).map(|at| role(signature, kernel, at)).collect();
        let axis = |axis: usize| {
            let sizes = || parameters.iter().zip(&roles).filter(|(_, role)| **role == Role::Size);
            let words: &[&str] = if rank == 1 { &SIZE_WORDS } else { AXIS_WORDS[axis] };
            let named = sizes().map(|(size, _)| size).find(|size| has_word(&size.name, words));
            // As in BLAS, a matrix has `m` rows and `n` columns.
            let letter = |size: &&Parameter| size.name.eq_ignore_ascii_case(["n", "m", "k"][axis]);
            let named = named.or(sizes().map(|(size, _)| size).find(letter));
            let limit = kernel.usage.limits[axis].filter(|&at| roles[at] == Role::Size);
            limit.map(|at| &parameters[at]).or(named).map(|size| size.name.clone()).unwrap_or_else(
                || {
                    let mut name = words[0].to_owned();
                    while parameters.iter().any(|parameter| parameter.name == name) {
                        name.push('_');
                    }
                    name
                },
            )
        };
        let axes = (0..rank).map(axis).collect();
        let group = required.map(|sizes| sizes[..rank].to_vec());
        let group = group.or(kernel.usage.has_groups.then(|| GROUPS[rank - 1].to_vec()));
        Self { signature, kernel, roles, axes, group }
    }

    /// Whether the kernel stops the work-items that are past the size of `axis`.
    pub(super) fn is_limited(&self, axis: usize) -> bool {
        self.kernel.usage.limits[axis].is_some_and(|at| self.roles[at] == Role::Size)
    }

    pub(super) fn global(&self) -> Vec<String> {
        let size = |(axis, size): (usize, &String)| match self.is_limited(axis) {
            true => format!("round_up({size}, {})", self.group_size(axis)),
            false => size.clone(),
        };
        self.axes.iter().enumerate().map(size).collect()
    }

    fn group_size(&self, axis: usize) -> usize {
        self.group.as_deref().unwrap_or(GROUPS[self.axes.len() - 1])[axis]
    }

    /// Whether the sizes must be whole numbers of work-groups.
    pub(super) fn needs_whole_groups(&self) -> bool {
        self.group.is_some() && !(0..self.axes.len()).all(|axis| self.is_limited(axis))
    }

    /// The value of the size numbered `nth`, where a buffer has up to `rank` axes.
    pub(super) fn value(&self, nth: usize, rank: usize) -> usize {
        let odd = SIDES[rank.clamp(self.axes.len(), 3) - 1][nth % 4];
        let group = self.group.iter().flatten().filter(|_| self.needs_whole_groups());
        group.fold(odd, |size, &group| size.next_multiple_of(group))
    }

    /// The names of all sizes.
    pub(super) fn names(&self) -> Vec<String> {
        let own = self.signature.parameters.iter().zip(&self.roles);
        let own = own.filter(|(_, role)| **role == Role::Size).map(|(size, _)| &size.name);
        let mut names = Vec::new();
        for name in self.axes.iter().chain(own) {
            if !names.contains(name) {
                names.push(name.clone());
            }
        }
        names
    }

    /// One element for each work-item.
    fn of_work_items(&self) -> Vec<String> {
        self.axes.iter().rev().cloned().collect()
    }

    /// The elements in a row of the buffer that the parameter at `pitch` steps through.
    pub(super) fn row(&self, pitch: usize) -> String {
        let steps = |used: &Use| {
            used.accesses.iter().flatten().any(|index| index.has(Symbol::Parameter(pitch)))
        };
        let shape =
            self.kernel.usage.parameters.iter().position(steps).map(|at| self.shape(at).sizes);
        shape
            .filter(|sizes| sizes.len() > 1)
            .map_or(self.axes[0].clone(), |sizes| sizes[1..].join(" * "))
    }

    /// The shape of the buffer for the parameter at `position`.
    pub(super) fn shape(&self, position: usize) -> Shape {
        let used = &self.kernel.usage.parameters[position];
        let axes = self.roles.iter().filter_map(|role| {
            if let Role::ByteStride(axis) = role { Some(axis + 1) } else { None }
        });
        if let Some(rank) = axes.max() {
            return Shape { sizes: vec![self.axes[0].clone(); rank], is_sure: false };
        }
        let shapes: Vec<_> =
            used.accesses.iter().map(|index| self.shape_for(index.as_ref()?)).collect();
        let weight = |sizes: &[String]| {
            (sizes.len(), sizes.iter().any(|size| size.parse::<usize>().is_err()))
        };
        let largest = shapes.iter().flatten().max_by_key(|shape| weight(&shape.sizes));
        let mut sizes = largest.map_or(Vec::new(), |shape| shape.sizes.clone());
        if shapes.is_empty() || shapes.iter().any(Option::is_none) {
            let mut usual = self.of_work_items();
            // An input that is too large does no harm.
            if let ([_], [first, second, ..], true) =
                (&usual[..], &self.names()[..], used.writes.is_empty())
            {
                usual = vec![first.clone(), second.clone()];
            }
            sizes = std::cmp::max_by_key(usual, sizes, |sizes| weight(sizes));
        }
        let agrees = |shape: &Option<Shape>| {
            shape.as_ref().is_some_and(|shape| shape.is_sure && shape.sizes == sizes)
        };
        Shape { is_sure: !shapes.is_empty() && shapes.iter().all(agrees), sizes }
    }

    /// The shape that `index` runs through, as `[rows, n]` for `row * n + column`.
    fn shape_for(&self, index: &Sum) -> Option<Shape> {
        let name = |at: usize| self.signature.parameters[at].name.clone();
        let (mut axes, mut start) = (Vec::new(), 0_i64);
        'terms: for (scale, symbols) in &index.0 {
            let (mut extent, mut stride) = (None, Vec::new());
            for &symbol in symbols {
                let size = match symbol {
                    Symbol::Parameter(at) => {
                        match self.roles[at] {
                            Role::Offset => continue 'terms,
                            Role::Other => {}
                            Role::Size | Role::Pitch | Role::ByteStride(_) => stride.push(name(at)),
                        }
                        continue;
                    }
                    Symbol::GlobalSize(axis) => {
                        stride.push(self.global().get(axis)?.clone());
                        continue;
                    }
                    Symbol::Counter(at) => name(at),
                    Symbol::Id(axis) => self.axes.get(axis)?.clone(),
                    Symbol::Group(axis) if *scale == 1 => {
                        format!("ceil_div({}, {})", self.axes.get(axis)?, self.group_size(axis))
                    }
                    _ => return None,
                };
                extent.replace(size).is_none().then_some(())?;
            }
            match extent {
                Some(extent) if *scale > 0 => axes.push((stride, *scale, extent)),
                None if stride.is_empty() => start = start.checked_add(*scale)?,
                _ => return None,
            }
        }
        axes.sort_by_key(|(stride, scale, _)| std::cmp::Reverse((stride.len(), *scale)));
        let mut sizes: Vec<_> = axes.iter().map(|(.., extent)| extent.clone()).collect();
        let Some((last_stride, last_scale, _)) = axes.last() else {
            return Some(Shape {
                sizes: vec![start.max(0).saturating_add(1).to_string()],
                is_sure: start >= 0,
            });
        };
        sizes.extend(last_stride.iter().cloned());
        let is_dense = axes.iter().enumerate().all(|(at, (stride, scale, _))| {
            let inner = &sizes[at + 1..];
            scale == last_scale
                && stride.len() == inner.len()
                && inner.iter().all(|size| stride.contains(size))
        });
        sizes.extend((*last_scale > 1).then(|| last_scale.to_string()));
        Some(Shape { sizes, is_sure: is_dense && (0..*last_scale).contains(&start) })
    }
}

fn role(signature: &Signature, kernel: &Kernel, position: usize) -> Role {
    let parameter = &signature.parameters[position];
    let is_integer = matches!(parameter.takes, Takes::Value(Type::Numeric(Element::Numeric(scalar, 1))) if !scalar.is_float() && scalar.size() > 1);
    let has = |words: &[&str]| has_word(&parameter.name, words);
    let indices = || kernel.usage.parameters.iter().flat_map(|used| &used.accesses).flatten();
    let is_running = |symbol: &Symbol| matches!(symbol, Symbol::Id(_) | Symbol::Counter(_));
    let parts_rows = indices().any(|index| {
        let running: Vec<_> =
            index.0.iter().filter(|(_, symbols)| symbols.iter().any(is_running)).collect();
        running.len() > 1
            && running.iter().any(|(_, symbols)| symbols.contains(&Symbol::Parameter(position)))
    });
    let is_pitch = has(&["pitch", "stride", "step", "ld", "lda", "ldb", "ldc"]);
    let last_digit = parameter.name.chars().last().and_then(|last| last.to_digit(10));
    if !is_integer {
        Role::Other
    } else if let Some(axis @ ..4) = last_digit.filter(|_| has(&["nb"])) {
        // As ggml names them: `nb01`, `d_nb3`.
        Role::ByteStride(axis as usize)
    } else if kernel.usage.limits.contains(&Some(position))
        || indices().any(|index| index.has(Symbol::Counter(position)))
    {
        Role::Size
    } else if has(&["offset", "off", "ofs", "start", "first", "begin", "base"]) {
        Role::Offset
    } else if is_pitch && (parts_rows || kernel.rank > 1) {
        Role::Pitch
    } else if is_pitch || has(&["inc", "incx", "incy", "iterations", "iters", "steps", "rounds"]) {
        Role::Other
    } else if parts_rows || has(&SIZE_WORDS) || AXIS_WORDS.into_iter().any(has) {
        Role::Size
    } else {
        Role::Other
    }
}

/// Whether one of `words` is a part of `name`, as `rows` is of `src_rows`, `numRows` and `rows2`.
fn has_word(name: &str, words: &[&str]) -> bool {
    let mut spaced = String::new();
    for (before, letter) in " ".chars().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(letter.to_ascii_lowercase());
    }
    spaced.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
}
