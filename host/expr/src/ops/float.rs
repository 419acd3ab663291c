//! OpenCL's math functions, in double precision. `libm` gives the same bits on every machine.

use std::f64::consts::PI;

use kernjob_array::{Native, Scalar, bf16, f16};

use super::Op;

pub(super) fn find(name: &str, types: &[Scalar]) -> Option<Op> {
    let first = *types.first()?;
    match types.len() {
        2 if name == "nextafter" => {
            Some(Op::total(move |[x, y]: [f64; 2]| next_after(first, x, y)))
        }
        1 if name == "fract" => {
            let below_one = next_after(first, 1.0, 0.0);
            Some(Op::total(move |[x]: [f64; 1]| match x {
                _ if x == 0.0 || x.is_infinite() => 0f64.copysign(x),
                _ => (x - libm::floor(x)).clamp(0.0, below_one),
            }))
        }
        1 => inlined_unary(name)
            .or_else(|| unary(name).map(|f| Op::total(move |[x]: [f64; 1]| f(x)))),
        2 => inlined_binary(name)
            .or_else(|| binary(name).map(|f| Op::total(move |[x, y]: [f64; 2]| f(x, y)))),
        3 => ternary(name),
        _ => None,
    }
}

/// The functions that are cheap enough to gain from a loop of their own.
fn inlined_unary(name: &str) -> Option<Op> {
    Some(match name {
        "-" => Op::total(|[x]: [f64; 1]| -x),
        "fabs" | "abs" => Op::total(|[x]: [f64; 1]| x.abs()),
        "sqrt" => Op::total(|[x]: [f64; 1]| x.sqrt()),
        "rsqrt" => Op::total(|[x]: [f64; 1]| 1.0 / x.sqrt()),
        "isnan" => Op::total(|[x]: [f64; 1]| i64::from(x.is_nan())),
        "isinf" => Op::total(|[x]: [f64; 1]| i64::from(x.is_infinite())),
        "isfinite" => Op::total(|[x]: [f64; 1]| i64::from(x.is_finite())),
        "signbit" => Op::total(|[x]: [f64; 1]| i64::from(x.is_sign_negative())),
        "ilogb" => Op::total(|[x]: [f64; 1]| i64::from(libm::ilogb(x))),
        _ => return None,
    })
}

fn inlined_binary(name: &str) -> Option<Op> {
    Some(match name {
        "+" => Op::total(|[x, y]: [f64; 2]| x + y),
        "-" => Op::total(|[x, y]: [f64; 2]| x - y),
        "*" => Op::total(|[x, y]: [f64; 2]| x * y),
        "/" => Op::total(|[x, y]: [f64; 2]| x / y),
        _ => return None,
    })
}

fn unary(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "acos" => libm::acos,
        "acosh" => libm::acosh,
        "acospi" => |x| libm::acos(x) / PI,
        "asin" => libm::asin,
        "asinh" => libm::asinh,
        "asinpi" => |x| libm::asin(x) / PI,
        "atan" => libm::atan,
        "atanh" => libm::atanh,
        "atanpi" => |x| libm::atan(x) / PI,
        "cbrt" => libm::cbrt,
        "ceil" => libm::ceil,
        "cos" => libm::cos,
        "cosh" => libm::cosh,
        "cospi" => cospi,
        "degrees" => f64::to_degrees,
        "erf" => libm::erf,
        "erfc" => libm::erfc,
        "exp" => libm::exp,
        "exp2" => libm::exp2,
        "exp10" => libm::exp10,
        "expm1" => libm::expm1,
        "floor" => libm::floor,

        "lgamma" => libm::lgamma,
        "log" => libm::log,
        "log2" => libm::log2,
        "log10" => libm::log10,
        "log1p" => libm::log1p,
        "logb" => {
            |x| if x.is_finite() && x != 0.0 { libm::ilogb(x).into() } else { libm::log2(x.abs()) }
        }
        "radians" => f64::to_radians,
        "rint" => libm::rint,
        "round" => libm::round,
        "sign" => |x| match x {
            0.0 => x,
            _ if x.is_nan() => 0.0,
            _ => x.signum(),
        },
        "sin" => libm::sin,
        "sinh" => libm::sinh,
        "sinpi" => sinpi,
        "tan" => libm::tan,
        "tanh" => libm::tanh,
        "tanpi" => |x| sinpi(x) / cospi(x),
        "tgamma" => libm::tgamma,
        "trunc" => libm::trunc,
        _ => return None,
    })
}

fn binary(name: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match name {
        "atan2" => libm::atan2,
        "atan2pi" => |y, x| libm::atan2(y, x) / PI,
        "copysign" => libm::copysign,
        "fdim" => libm::fdim,
        "fmax" => libm::fmax,
        "fmin" => libm::fmin,
        "fmod" => libm::fmod,
        "hypot" => libm::hypot,
        "ldexp" => |x, n| libm::scalbn(x, n as i32),
        "maxmag" => |x, y| by_magnitude(x, y).map_or(libm::fmax(x, y), |(_, larger)| larger),
        "minmag" => |x, y| by_magnitude(x, y).map_or(libm::fmin(x, y), |(smaller, _)| smaller),

        "pow" | "pown" => libm::pow,
        "powr" => |x, y| if (y * libm::log(x)).is_nan() { f64::NAN } else { libm::pow(x.abs(), y) },
        "remainder" => libm::remainder,
        "rootn" => |x, n| match libm::fmod(n, 2.0).abs() {
            1.0 => libm::pow(x.abs(), 1.0 / n).copysign(x),
            _ if n == 0.0 || x < 0.0 => f64::NAN,
            _ => libm::pow(x, 1.0 / n),
        },
        "step" => |edge, x| if x < edge { 0.0 } else { 1.0 },
        _ => return None,
    })
}

fn ternary(name: &str) -> Option<Op> {
    Some(match name {
        "fma" => Op::total(|[a, b, c]: [f64; 3]| libm::fma(a, b, c)),
        "mad" => Op::total(|[a, b, c]: [f64; 3]| a * b + c),
        "mix" => Op::total(|[x, y, a]: [f64; 3]| x + (y - x) * a),
        "smoothstep" => Op::total(|[low, high, x]: [f64; 3]| {
            let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        }),
        _ => return None,
    })
}

/// The neighbour of `x` towards `y` among the values of `scalar`.
fn next_after(scalar: Scalar, x: f64, y: f64) -> f64 {
    match scalar {
        Scalar::Float => libm::nextafterf(x as f32, y as f32).into(),
        Scalar::Half => next_of_16_bits::<f16>(x, y),
        Scalar::Bfloat16 => next_of_16_bits::<bf16>(x, y),
        _ => libm::nextafter(x, y),
    }
}

fn next_of_16_bits<T: Native>(x: f64, y: f64) -> f64 {
    libm::nextafter(x, y).partial_cmp(&x).map_or(f64::NAN, |direction| {
        let step = direction as i16;
        let bits = match bytemuck::cast::<T, u16>(T::cast(x.widen())) {
            _ if x == 0.0 => u16::from(y.is_sign_negative()) << 15 | step.unsigned_abs(),
            bits => bits.wrapping_add_signed(if x < 0.0 { -step } else { step }),
        };
        bytemuck::cast::<u16, T>(bits).widen().to_f64()
    })
}

/// The smaller and the larger in magnitude, if they differ in it.
fn by_magnitude(x: f64, y: f64) -> Option<(f64, f64)> {
    let order = x.abs().partial_cmp(&y.abs()).filter(|order| order.is_ne())?;
    Some(if order.is_lt() { (x, y) } else { (y, x) })
}

/// Reduces the argument exactly first, so that whole numbers give zero.
fn sinpi(x: f64) -> f64 {
    let turn = libm::remainder(x, 2.0);
    libm::sin(PI * turn.abs().min(1.0 - turn.abs())).copysign(turn)
}

fn cospi(x: f64) -> f64 {
    libm::sin(PI * (0.5 - libm::remainder(x, 2.0).abs()))
}
