//! The `host` interface: elements on their way between the host's arrays and a plugin's memory.

use std::ops::Range;
use std::ptr::NonNull;

use kernjob_array::{Array, Native, Number, Scalar, with_native};
use kernjob_plugin::PluginError;
use wasmtime::component::{Linker, WasmList};
use wasmtime::{Result, StoreContextMut, bail, ensure};

use crate::instance::State;
use crate::limits::InstanceUsage;
use crate::wit;

/// The arrays that an instance can reach. They are lent to it for one export's run, by pointer,
/// because the data of a store cannot borrow.
#[derive(Default)]
pub(crate) struct Arrays {
    /// By id. None of them can be read while a call is described.
    inputs: Vec<Option<NonNull<Array>>>,
    output: Option<Target>,
    /// The last read, if it needed converting.
    converted: Vec<u8>,
}

// SAFETY: the pointers stand for a `&Array` and a `&mut [u8]`, which are both `Send`.
unsafe impl Send for Arrays {}

/// The part of an output that one run must write.
pub(crate) struct Piece<'a> {
    pub(crate) scalar: Scalar,
    pub(crate) start: usize,
    pub(crate) bytes: &'a mut [u8],
}

struct Target {
    scalar: Scalar,
    elements: Range<usize>,
    bytes: NonNull<[u8]>,
    /// A bit for each element.
    written: Vec<u64>,
}

pub(crate) fn link(linker: &mut Linker<State>) -> Result<()> {
    linker.instance(&format!("kernjob:plugin/types@{}", wit::VERSION))?;
    // By hand, because generated bindings would copy every element twice.
    let mut host = linker.instance(&format!("kernjob:plugin/host@{}", wit::VERSION))?;
    host.func_wrap(
        "read",
        |mut store: StoreContextMut<'_, State>,
         (id, span, scalar): (u32, wit::Span, wit::Scalar)| {
            let State { arrays, usage, .. } = store.data_mut();
            let bytes = NonNull::from(arrays.read(id, span, scalar.into(), usage)?);
            // SAFETY: the bytes are copied to the plugin before it can call the host again or return,
            // and only that could change or free them.
            let bytes: &'static [u8] = unsafe { bytes.as_ref() };
            Ok((bytes,))
        },
    )?;
    host.func_wrap(
        "write",
        |mut store: StoreContextMut<'_, State>,
         (start, scalar, list): (u64, wit::Scalar, WasmList<u8>)| {
            let Some(mut target) = store.data_mut().arrays.output.take() else {
                bail!("the plugin wrote elements, but this call has no output");
            };
            let result = target.write(start, scalar.into(), list.as_le_slice(&store));
            store.data_mut().arrays.output = Some(target);
            result
        },
    )?;
    host.func_wrap("abort", |_, (message,): (String,)| -> Result<()> {
        bail!(PluginError::Failed(format!("the plugin {}", wit::printable(&message))))
    })
}

/// Lends arrays to the plugin in `store` while `run` lasts, and checks that it wrote all of `output`.
pub(crate) fn lend<T>(
    store: &mut wasmtime::Store<State>,
    inputs: &[Option<&Array>],
    output: Option<Piece<'_>>,
    run: impl FnOnce(&mut wasmtime::Store<State>) -> Result<T>,
) -> Result<T> {
    let arrays = &mut store.data_mut().arrays;
    arrays.inputs = inputs.iter().map(|input| input.map(NonNull::from)).collect();
    arrays.output = output.map(Target::new);
    let result = run(store);
    let arrays = &mut store.data_mut().arrays;
    arrays.inputs.clear();
    let output = arrays.output.take();
    let value = result?;
    if let Some(index) = output.and_then(|output| output.first_unwritten()) {
        bail!("the plugin left element {index} of its output unwritten");
    }
    Ok(value)
}

impl Arrays {
    fn read(
        &mut self,
        id: u32,
        span: wit::Span,
        scalar: Scalar,
        usage: &InstanceUsage,
    ) -> Result<&[u8]> {
        let Some(Some(array)) = self.inputs.get(id as usize) else {
            bail!("the plugin read an array that it was not given, or that has no elements yet");
        };
        // SAFETY: `lend` borrows the array for as long as the pointer is here.
        let array = unsafe { array.as_ref() };
        let (start, end) = (span.start as usize, span.start.saturating_add(span.count) as usize);
        let len = array.len();
        ensure!(end <= len, "the plugin read elements {start}..{end}, outside an array of {len}");
        let size = (end - start) * scalar.size();
        usage.check_memory(size as u64)?;
        ensure!(u32::try_from(size).is_ok(), "the plugin read more than 4 GiB at once");

        let bytes = &array.bytes()[start * array.scalar().size()..end * array.scalar().size()];
        if scalar == array.scalar() {
            return Ok(bytes);
        }
        self.converted.resize(size, 0);
        convert(array.scalar(), bytes, scalar, &mut self.converted, start)?;
        Ok(&self.converted)
    }
}

impl Target {
    fn new(Piece { scalar, start, bytes }: Piece<'_>) -> Self {
        let len = bytes.len() / scalar.size();
        let written = vec![0; len.div_ceil(64)];
        Self { scalar, elements: start..start + len, bytes: bytes.into(), written }
    }

    fn write(&mut self, start: u64, scalar: Scalar, bytes: &[u8]) -> Result<()> {
        ensure!(
            bytes.len().is_multiple_of(scalar.size()),
            "the plugin wrote bytes that are not a whole number of {scalar} values"
        );
        let start = start as usize;
        let end = start.saturating_add(bytes.len() / scalar.size());
        let own = &self.elements;
        ensure!(
            own.start <= start && end <= own.end,
            "the plugin wrote elements {start}..{end}, outside its output's {own:?}"
        );
        let (from, to) = (start - own.start, end - own.start);
        // SAFETY: `lend` borrows the bytes exclusively for as long as this target exists.
        let output = unsafe { self.bytes.as_mut() };
        let output = &mut output[from * self.scalar.size()..to * self.scalar.size()];
        if scalar == self.scalar {
            output.copy_from_slice(bytes);
        } else {
            convert(scalar, bytes, self.scalar, output, start)?;
        }
        let below = |end: usize, word: usize| {
            !u64::MAX.unbounded_shl(end.saturating_sub(word * 64).min(64) as u32)
        };
        for word in from / 64..to.div_ceil(64) {
            self.written[word] |= below(to, word) & !below(from, word);
        }
        Ok(())
    }

    fn first_unwritten(&self) -> Option<usize> {
        let word = self.written.iter().position(|&word| word != u64::MAX)?;
        let index = self.elements.start + word * 64 + self.written[word].trailing_ones() as usize;
        self.elements.contains(&index).then_some(index)
    }
}

/// Converts the elements from the flat index `start` on, or refuses the first that does not fit.
fn convert(from: Scalar, source: &[u8], to: Scalar, target: &mut [u8], start: usize) -> Result<()> {
    match with_native!(from, S => with_native!(to, T => first_misfit::<S, T>(source, target))) {
        None => Ok(()),
        Some((offset, value)) => {
            let (value, index) = (value.show_as(from), start + offset);
            bail!(PluginError::Refused(format!(
                "the value {value} of element {index} does not fit in {to}"
            )))
        }
    }
}

fn first_misfit<S: Native, T: Native>(source: &[u8], target: &mut [u8]) -> Option<(usize, Number)> {
    // Nothing aligns bytes in a plugin's memory.
    let values = || {
        source
            .chunks_exact(size_of::<S>())
            .map(|bytes| bytemuck::pod_read_unaligned::<S>(bytes).widen())
    };
    // Without an early exit, this loop becomes vector instructions.
    let mut all_fit = true;
    for (value, target) in values().zip(target.chunks_exact_mut(size_of::<T>())) {
        all_fit &= T::fit(value).is_some();
        target.copy_from_slice(bytemuck::bytes_of(&T::cast(value)));
    }
    if all_fit { None } else { values().enumerate().find(|&(_, value)| T::fit(value).is_none()) }
}
