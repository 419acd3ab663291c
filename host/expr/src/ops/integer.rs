//! C's integer operators and OpenCL's integer functions.

use kernjob_array::Scalar;

use super::{DIVIDE_AS_FLOAT, Op, Overflow, REMAINDER_DROPPED, Refusal, Wide, common, widened};

const OVERFLOW: Refusal = Refusal { message: "this overflows 64 bits", help: None };
const BY_ZERO: Refusal = Refusal { message: "division by zero", help: None };
const INEXACT: Refusal = Refusal { message: REMAINDER_DROPPED, help: Some(DIVIDE_AS_FLOAT) };

/// Evaluates `$body` with `$T` as `i64` or `u64`.
macro_rules! with_integer {
    ($wide:expr, $T:ident => $body:expr) => {
        if $wide == Scalar::Ulong {
            type $T = u64;
            $body
        } else {
            type $T = i64;
            $body
        }
    };
}

/// An operation whose `f` gives a wrapped result and whether it wrapped.
fn wrapping<T: Wide, const N: usize>(
    overflow: Overflow,
    f: impl Fn([T; N]) -> (T, bool) + Send + Sync + 'static,
) -> Op {
    match overflow {
        Overflow::Wraps => Op::total(move |operands| f(operands).0),
        Overflow::Fails => Op::partial(move |operands| unwrapped(f(operands), overflow)),
    }
}

/// Like [`wrapping`], for an `f` that divides by its second operand.
fn dividing<T: Wide>(
    overflow: Overflow,
    f: impl Fn(T, T) -> (T, bool) + Send + Sync + 'static,
) -> Op {
    Op::partial(
        move |[a, b]: [T; 2]| {
            if b == T::zeroed() { Err(BY_ZERO) } else { unwrapped(f(a, b), overflow) }
        },
    )
}

fn unwrapped<T>((value, wrapped): (T, bool), overflow: Overflow) -> Result<T, Refusal> {
    if wrapped && overflow == Overflow::Fails { Err(OVERFLOW) } else { Ok(value) }
}

/// `/` in the wide type `wide`, refusing a remainder.
pub(crate) fn exact_division(wide: Scalar) -> Op {
    with_integer!(wide, T => Op::partial(|[a, b]: [T; 2]| match b {
        0 => Err(BY_ZERO),
        _ if a.wrapping_rem(b) != 0 => Err(INEXACT),
        _ => Ok(a.wrapping_div(b)),
    }))
}

pub(super) fn find(name: &str, types: &[Scalar], overflow: Overflow) -> Option<Op> {
    // A shift has the type of its left side.
    let wide = if let "<<" | ">>" = name { widened(*types.first()?) } else { common(types) };
    let ceil_div = |a: i128, b: i128| a / b + i128::from(a % b != 0 && (a < 0) == (b < 0));
    with_integer!(wide, T => {
        let narrow = |exact: i128| (exact as T, T::try_from(exact).is_err());
        Some(match (name, types.len()) {
            ("-", 1) => wrapping(overflow, |[a]: [T; 1]| a.overflowing_neg()),
            ("~", 1) => Op::total(|[a]: [T; 1]| !a),
            ("abs", 1) => wrapping(overflow, move |[a]: [T; 1]| narrow(i128::from(a).abs())),
            ("+", 2) => wrapping(overflow, |[a, b]: [T; 2]| a.overflowing_add(b)),
            ("-", 2) => wrapping(overflow, |[a, b]: [T; 2]| a.overflowing_sub(b)),
            ("*" | "mul24", 2) => wrapping(overflow, |[a, b]: [T; 2]| a.overflowing_mul(b)),
            ("/", 2) => dividing(overflow, T::overflowing_div),
            ("%", 2) => dividing(overflow, |a: T, b| (a.wrapping_rem(b), false)),
            ("&", 2) => Op::total(|[a, b]: [T; 2]| a & b),
            ("|", 2) => Op::total(|[a, b]: [T; 2]| a | b),
            ("^", 2) => Op::total(|[a, b]: [T; 2]| a ^ b),
            ("<<", 2) => wrapping(overflow, |[a, b]: [T; 2]| {
                let shifted = a.wrapping_shl(b as u32);
                (shifted, !(0..64).contains(&b) || shifted >> b != a)
            }),
            (">>", 2) => wrapping(overflow, |[a, b]: [T; 2]| (a.wrapping_shr(b as u32), !(0..64).contains(&b))),
            ("ceil_div", 2) => dividing(overflow, move |a: T, b| narrow(ceil_div(a.into(), b.into()))),
            ("round_up", 2) => dividing(overflow, move |a: T, b| narrow(ceil_div(a.into(), b.into()) * i128::from(b))),
            ("abs_diff", 2) => wrapping(overflow, move |[a, b]: [T; 2]| narrow(a.abs_diff(b).into())),
            ("hadd", 2) => Op::total(|[a, b]: [T; 2]| (a & b) + ((a ^ b) >> 1)),
            ("rhadd", 2) => Op::total(|[a, b]: [T; 2]| (a | b) - ((a ^ b) >> 1)),
            ("mad24", 3) => wrapping(overflow, move |[a, b, c]: [T; 3]| {
                narrow(i128::from(a).wrapping_mul(b.into()).wrapping_add(c.into()))
            }),
            ("bitselect", 3) => Op::total(|[a, b, c]: [T; 3]| a & !c | b & c),
            _ => return at_declared_width(name, types),
        })
    })
}

/// The width and sign of a declared integer type.
#[derive(Clone, Copy)]
struct Width {
    bits: u32,
    signed: bool,
}

impl Width {
    fn of(scalar: Scalar) -> Self {
        Self { bits: 8 * scalar.size() as u32, signed: !scalar.is_unsigned() }
    }

    /// The low bits of a lane.
    fn pattern(self, lane: u64) -> u64 {
        lane & u64::MAX >> (64 - self.bits)
    }

    /// The value that the low bits of a lane have in this type.
    fn value(self, lane: u64) -> i128 {
        let unused = 64 - self.bits;
        if self.signed {
            ((lane << unused) as i64 >> unused).into()
        } else {
            self.pattern(lane).into()
        }
    }

    fn saturate(self, exact: i128) -> u64 {
        let max = (1i128 << (self.bits - u32::from(self.signed))) - 1;
        exact.clamp(if self.signed { -max - 1 } else { 0 }, max) as u64
    }

    fn high_product(self, a: u64, b: u64) -> u64 {
        (self.value(a).wrapping_mul(self.value(b)) >> self.bits) as u64
    }
}

/// The functions that depend on the declared type of their first operand.
fn at_declared_width(name: &str, types: &[Scalar]) -> Option<Op> {
    let mut result = *types.first()?;
    let width = Width::of(result);
    // Arithmetic and parameters give `long`, where the kernel would have kept the narrower type.
    if result == Scalar::Long && types.iter().any(|other| other.size() < result.size()) {
        return None;
    }
    let f: fn(Width, [u64; 3]) -> u64 = match (name, types.len()) {
        ("clz", 1) => |w, [a, ..]| (w.pattern(a).leading_zeros() - (64 - w.bits)).into(),
        ("ctz", 1) => |w, [a, ..]| a.trailing_zeros().min(w.bits).into(),
        ("popcount", 1) => |w, [a, ..]| w.pattern(a).count_ones().into(),
        ("rotate", 2) => |w, [a, b, _]| {
            let shifted = u128::from(w.pattern(a)) << (b % u64::from(w.bits));
            (shifted | shifted >> w.bits) as u64
        },
        ("mul_hi", 2) => |w, [a, b, _]| w.high_product(a, b),
        ("mad_hi", 3) => |w, [a, b, c]| w.high_product(a, b).wrapping_add(c),
        ("add_sat", 2) => |w, [a, b, _]| w.saturate(w.value(a) + w.value(b)),
        ("sub_sat", 2) => |w, [a, b, _]| w.saturate(w.value(a) - w.value(b)),
        ("mad_sat", 3) => |w, [a, b, c]| {
            w.saturate(w.value(a).saturating_mul(w.value(b)).saturating_add(w.value(c)))
        },
        ("upsample", 2) => {
            let is_twice = |wider: &Scalar| {
                wider.size() == 2 * result.size() && wider.is_unsigned() == result.is_unsigned()
            };
            result = Scalar::ALL.into_iter().filter(|scalar| !scalar.is_float()).find(is_twice)?;
            |w, [high, low, _]| high << w.bits | w.pattern(low)
        }
        _ => return None,
    };
    let result_width = Width::of(result);
    let lane = move |operands| result_width.value(f(width, operands)) as u64;
    let op = match types.len() {
        1 => Op::total(move |[a]: [u64; 1]| lane([a, 0, 0])),
        2 => Op::total(move |[a, b]: [u64; 2]| lane([a, b, 0])),
        _ => Op::total(lane),
    };
    Some(op.declared(result))
}
