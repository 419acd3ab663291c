//! Operators and functions on blocks of widened numbers.
//!
//! A lane holds the bits of a `long`, `ulong` or `double`. Which one is known from the tree.

mod cast;
mod float;
mod integer;

use std::rc::Rc;

use kernjob_array::{Native, Number, Scalar};

pub(crate) use cast::{cast, widen_to};
pub(crate) use integer::exact_division;

pub(crate) const REMAINDER_DROPPED: &str =
    "this integer division drops a remainder, and the result is used as a float";
pub(crate) const DIVIDE_AS_FLOAT: &str = "make one side a float, as in `1.0 / n`; or write `float(a / b)` to drop the remainder on purpose";

/// What integer overflow does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    /// It wraps, as in a kernel.
    Wraps,
    /// It is an error, as it is for a single value.
    Fails,
}

/// One of the three types that arithmetic is done in.
pub(crate) trait Wide: Native {
    fn from_lane(lane: u64) -> Self {
        bytemuck::cast(lane)
    }

    fn to_lane(self) -> u64 {
        bytemuck::cast(self)
    }
}

impl Wide for i64 {}
impl Wide for u64 {}
impl Wide for f64 {}

/// The type that values declared as `scalar` widen to.
pub(crate) fn widened(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Ulong => Scalar::Ulong,
        _ if scalar.is_float() => Scalar::Double,
        _ => Scalar::Long,
    }
}

/// The type that operands of these types meet in.
pub(crate) fn common(types: &[Scalar]) -> Scalar {
    let has = |wide: &Scalar| types.iter().any(|&scalar| widened(scalar) == *wide);
    [Scalar::Double, Scalar::Ulong].into_iter().find(has).unwrap_or(Scalar::Long)
}

#[inline]
pub(crate) fn to_lane(number: Number) -> u64 {
    match number {
        Number::Int(value) => value.to_lane(),
        Number::Uint(value) => value,
        Number::Float(value) => value.to_lane(),
    }
}

#[inline]
pub(crate) fn from_lane(lane: u64, declared: Scalar) -> Number {
    match widened(declared) {
        Scalar::Long => i64::from_lane(lane).widen(),
        Scalar::Ulong => lane.widen(),
        _ => f64::from_lane(lane).widen(),
    }
}

/// Why an operation has no result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Refusal {
    pub message: &'static str,
    pub help: Option<&'static str>,
}

type Apply = dyn Fn(&[&[u64]]) -> Result<Rc<[u64]>, Refusal> + Send + Sync;

/// An operation for particular operand types.
pub(crate) struct Op {
    /// The wide type that every operand is converted to first.
    pub operands: Scalar,
    /// The declared type of the result.
    pub result: Scalar,
    pub can_fail: bool,
    /// Takes one equally long block for each operand.
    pub apply: Box<Apply>,
}

/// Runs `f` over the lanes of `N` blocks.
#[inline]
fn each<A: Wide, R, const N: usize>(
    blocks: &[&[u64]],
    f: impl Fn([A; N]) -> R,
) -> impl Iterator<Item = R> {
    let len = blocks[0].len();
    let blocks: [&[u64]; N] = std::array::from_fn(|operand| &blocks[operand][..len]);
    (0..len).map(move |lane| {
        f(std::array::from_fn(|operand| {
            // SAFETY: every block was cut to `len` above. The checks would stop vectorisation.
            A::from_lane(unsafe { *blocks[operand].get_unchecked(lane) })
        }))
    })
}

impl Op {
    /// An operation that has a result for all operands.
    fn total<A: Wide, R: Wide, const N: usize>(
        f: impl Fn([A; N]) -> R + Send + Sync + 'static,
    ) -> Self {
        let apply =
            move |blocks: &[&[u64]]| Ok(each(blocks, |operands| f(operands).to_lane()).collect());
        Self { operands: A::SCALAR, result: R::SCALAR, can_fail: false, apply: Box::new(apply) }
    }

    /// An operation that may refuse its operands.
    fn partial<A: Wide, R: Wide, const N: usize>(
        f: impl Fn([A; N]) -> Result<R, Refusal> + Send + Sync + 'static,
    ) -> Self {
        let apply = move |blocks: &[&[u64]]| {
            let mut refused = None;
            let mut keep_refusal = |refusal| {
                refused.get_or_insert(refusal);
                0
            };
            let lanes = each(blocks, &f)
                .map(|result| result.map_or_else(&mut keep_refusal, R::to_lane))
                .collect();
            refused.map_or(Ok(lanes), Err)
        };
        Self { operands: A::SCALAR, result: R::SCALAR, can_fail: true, apply: Box::new(apply) }
    }

    fn declared(self, result: Scalar) -> Self {
        Self { result, ..self }
    }

    /// The operator or function `name` for operands declared as `types`.
    pub(crate) fn find(name: &str, types: &[Scalar], overflow: Overflow) -> Option<Self> {
        if let &[from] = types
            && let Some(op) = cast::named(name, from)
        {
            return Some(op);
        }
        let arity = types.len();
        match common(types) {
            Scalar::Double => ordering::<f64>(name, arity),
            Scalar::Long => {
                ordering::<i64>(name, arity).or_else(|| integer::find(name, types, overflow))
            }
            _ => ordering::<u64>(name, arity).or_else(|| integer::find(name, types, overflow)),
        }
        .or_else(|| float::find(name, types))
    }

    /// Whether `name` is a function for any operands.
    pub(crate) fn exists(name: &str) -> bool {
        let takes =
            |scalar, arity| Self::find(name, &[scalar; 3][..arity], Overflow::Wraps).is_some();
        [Scalar::Long, Scalar::Int, Scalar::Short, Scalar::Char]
            .into_iter()
            .any(|scalar| (1..=3).any(|arity| takes(scalar, arity)))
    }
}

/// What needs no more than an order. As in OpenCL, `min` and `max` pass over a NaN.
fn ordering<T: Wide>(name: &str, arity: usize) -> Option<Op> {
    let min = |a: T, b: T| if b < a || a.partial_cmp(&a).is_none() { b } else { a };
    let max = |a: T, b: T| if b > a || a.partial_cmp(&a).is_none() { b } else { a };
    Some(match (name, arity) {
        ("+", 1) => Op::total(|[a]: [T; 1]| a),
        ("!", 1) => Op::total(|[a]: [T; 1]| i64::from(a == T::zeroed())),
        ("==", 2) => Op::total(|[a, b]: [T; 2]| i64::from(a == b)),
        ("!=", 2) => Op::total(|[a, b]: [T; 2]| i64::from(a != b)),
        ("<", 2) => Op::total(|[a, b]: [T; 2]| i64::from(a < b)),
        ("<=", 2) => Op::total(|[a, b]: [T; 2]| i64::from(a <= b)),
        (">", 2) => Op::total(|[a, b]: [T; 2]| i64::from(a > b)),
        (">=", 2) => Op::total(|[a, b]: [T; 2]| i64::from(a >= b)),
        ("min", 2) => Op::total(move |[a, b]: [T; 2]| min(a, b)),
        ("max", 2) => Op::total(move |[a, b]: [T; 2]| max(a, b)),
        ("clamp", 3) => Op::total(move |[x, low, high]: [T; 3]| min(max(x, low), high)),
        ("select", 3) => Op::total(|[a, b, c]: [T; 3]| if c == T::zeroed() { a } else { b }),
        _ => return None,
    })
}
