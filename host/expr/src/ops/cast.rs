//! Casts: `uint(x)`, `convert_uchar_sat_rte(x)` and `as_float(x)`.

use kernjob_array::{Native, Number, Scalar, with_native};

use super::{Op, Refusal, Wide, from_lane, to_lane, widened};

const NO_INTEGER: Refusal = Refusal {
    message: "a NaN, an infinity or a float beyond 64 bits has no integer value",
    help: Some("use a saturating cast, such as `convert_int_sat(x)`"),
};

/// The cast called `name` for a value declared as `from`.
pub(super) fn named(name: &str, from: Scalar) -> Option<Op> {
    if let Some(to) = name.strip_prefix("as_") {
        return reinterpret(from, Scalar::from_name(to)?);
    }
    let Some(name) = name.strip_prefix("convert_") else {
        return Some(cast(from, Scalar::from_name(name)?));
    };
    let (to, suffixes) = name.split_at(name.find('_').unwrap_or(name.len()));
    let to = Scalar::from_name(to)?;
    if suffixes.is_empty() {
        return Some(cast(from, to));
    }
    let (saturates, rounding) =
        suffixes.strip_prefix("_sat").map_or((false, suffixes), |rest| (true, rest));
    let round = match rounding {
        "" | "_rtz" => libm::trunc,
        "_rte" => libm::rint,
        "_rtp" => libm::ceil,
        "_rtn" => libm::floor,
        _ => return None,
    };
    (!to.is_float()).then(|| to_integer(from, to, round, saturates))
}

/// `to(x)`: integers wrap and floats round.
pub(crate) fn cast(from: Scalar, to: Scalar) -> Op {
    fn between<A: Wide>(to: Scalar) -> Op {
        with_native!(to, T => Op::total(|[x]: [A; 1]| to_lane(T::cast(x.widen()).widen())))
    }
    match widened(from) {
        Scalar::Double if !to.is_float() => to_integer(from, to, |x| x, false),
        Scalar::Double => between::<f64>(to),
        Scalar::Long => between::<i64>(to),
        _ => between::<u64>(to),
    }
    .declared(to)
}

/// The conversion of an operand to the wide type `wide`, unless its lanes serve as they are.
pub(crate) fn widen_to(from: Scalar, wide: Scalar) -> Option<Op> {
    (wide == Scalar::Double && !from.is_float()).then(|| cast(from, wide))
}

fn to_integer(from: Scalar, to: Scalar, round: fn(f64) -> f64, saturates: bool) -> Op {
    let magnitude = 1i128 << (8 * to.size() - usize::from(!to.is_unsigned()));
    let (min, max) = (if to.is_unsigned() { 0 } else { -magnitude }, magnitude - 1);
    let wrap = with_native!(to, T => (|lane| to_lane(T::cast(Number::Uint(lane)).widen())) as fn(u64) -> u64);
    let op = Op::partial(move |[lane]: [u64; 1]| {
        let whole = match from_lane(lane, from) {
            Number::Float(x) if saturates || x.abs() < 2f64.powi(64) => round(x) as i128,
            Number::Float(_) => return Err(NO_INTEGER),
            Number::Int(x) => x.into(),
            Number::Uint(x) => x.into(),
        };
        Ok(wrap(if saturates { whole.clamp(min, max) } else { whole } as u64))
    });
    Op { operands: widened(from), result: to, ..op }
}

/// `as_to(x)`. Arithmetic widens integers, so an integer of any width gives its low bits.
fn reinterpret(from: Scalar, to: Scalar) -> Option<Op> {
    if from.is_float() && from.size() != to.size() {
        return None;
    }
    let bits: fn(u64) -> u64 = match from {
        Scalar::Half => {
            |lane| kernjob_array::f16::cast(f64::from_lane(lane).widen()).to_bits().into()
        }
        Scalar::Bfloat16 => {
            |lane| kernjob_array::bf16::cast(f64::from_lane(lane).widen()).to_bits().into()
        }
        Scalar::Float => |lane| (f64::from_lane(lane) as f32).to_bits().into(),
        _ => |lane| lane,
    };
    let value: fn(u64) -> u64 = with_native!(to, T => |bits| {
        to_lane(bytemuck::pod_read_unaligned::<T>(&bits.to_le_bytes()[..size_of::<T>()]).widen())
    });
    Some(Op {
        operands: widened(from),
        result: to,
        ..Op::total(move |[lane]: [u64; 1]| value(bits(lane)))
    })
}
