//! OpenCL C's named constants. A job's own names come first.

use std::f64::consts;

use crate::Value;

/// The value of a built-in name.
pub fn constant(name: &str) -> Option<Value> {
    let float = match name {
        "nan" | "NAN" => f64::NAN,
        "inf" | "INFINITY" | "HUGE_VAL" | "HUGE_VALF" => f64::INFINITY,
        "FLT_MAX" | "MAXFLOAT" => f32::MAX.into(),
        "FLT_MIN" => f32::MIN_POSITIVE.into(),
        "FLT_EPSILON" => f32::EPSILON.into(),
        "DBL_MAX" => f64::MAX,
        "DBL_MIN" => f64::MIN_POSITIVE,
        "DBL_EPSILON" => f64::EPSILON,
        "HALF_MAX" => kernjob_array::f16::MAX.into(),
        "HALF_MIN" => kernjob_array::f16::MIN_POSITIVE.into(),
        "HALF_EPSILON" => kernjob_array::f16::EPSILON.into(),
        "ULONG_MAX" => return Some(u64::MAX.into()),
        _ => match name.strip_suffix("_F") {
            Some(name) => (mathematical(name)? as f32).into(),
            None => {
                return mathematical(name)
                    .map(Value::from)
                    .or_else(|| integer(name).map(Value::from));
            }
        },
    };
    Some(float.into())
}

fn mathematical(name: &str) -> Option<f64> {
    Some(match name {
        "M_E" => consts::E,
        "M_LOG2E" => consts::LOG2_E,
        "M_LOG10E" => consts::LOG10_E,
        "M_LN2" => consts::LN_2,
        "M_LN10" => consts::LN_10,
        "M_PI" => consts::PI,
        "M_PI_2" => consts::FRAC_PI_2,
        "M_PI_4" => consts::FRAC_PI_4,
        "M_1_PI" => consts::FRAC_1_PI,
        "M_2_PI" => consts::FRAC_2_PI,
        "M_2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "M_SQRT2" => consts::SQRT_2,
        "M_SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return None,
    })
}

fn integer(name: &str) -> Option<i64> {
    Some(match name {
        "CHAR_MIN" | "SCHAR_MIN" => i8::MIN.into(),
        "CHAR_MAX" | "SCHAR_MAX" => i8::MAX.into(),
        "UCHAR_MAX" => u8::MAX.into(),
        "SHRT_MIN" => i16::MIN.into(),
        "SHRT_MAX" => i16::MAX.into(),
        "USHRT_MAX" => u16::MAX.into(),
        "INT_MIN" => i32::MIN.into(),
        "INT_MAX" => i32::MAX.into(),
        "UINT_MAX" => u32::MAX.into(),
        "LONG_MIN" => i64::MIN,
        "LONG_MAX" => i64::MAX,
        _ => return None,
    })
}
