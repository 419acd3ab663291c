//! The language through its public interface.

use std::sync::Arc;
use std::time::{Duration, Instant};

use kernjob_array::{Array, Element, Region, Scalar};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::*;

/// `n`, `list`, the 40 by 70 doubles `m`, and the row offsets `row`.
struct Fixture;

fn m(r: usize, c: usize) -> f64 {
    1.0 / (1 + r * 70 + c) as f64
}

impl Scope for Fixture {
    fn lookup(&self, name: &str) -> Result<Option<Binding>> {
        Ok(match name {
            "n" | "in" | "step" => Some(Binding::Value(7i64.into())),
            "list" => Some(Binding::Value([3i64, 1, 2].map(Value::from).into_iter().collect())),
            "m" => Some(Binding::Buffer(Element::Numeric(Scalar::Double, 1), vec![40, 70])),
            "row" => Some(Binding::Buffer(Element::Numeric(Scalar::Uint, 1), vec![4])),
            _ => None,
        })
    }

    fn names(&self) -> Vec<String> {
        vec!["list".to_owned()]
    }

    fn fetch(&self, array: &ArrayRef) -> Result<Arc<Array>> {
        Ok(Arc::new(match array.name.buffer.as_str() {
            "m" => Array::from_slice(&(0..2800).map(|at| m(at / 70, at % 70)).collect::<Vec<_>>())
                .unwrap(),
            _ => Array::from_slice(&[0u32, 3000, 3000, 3002]).unwrap(),
        }))
    }
}

fn message(error: Error) -> String {
    match error {
        Error::Invalid(diagnostic) => diagnostic.message,
        other => format!("{other:?}"),
    }
}

fn shown(text: &str) -> String {
    let value = Expr::parse(text, Origin::At(0)).and_then(|expr| evaluate(&expr, &Fixture));
    value.map_or_else(message, |value| value.to_string())
}

fn fill(text: &str, scalar: Scalar, region: &Region) -> Result<Array, String> {
    let formula = Formula::compile(
        &Expr::parse(text, Origin::At(0)).map_err(message)?,
        scalar,
        region,
        &Fixture,
    );
    let deadline = Instant::now() + Duration::from_secs(60);
    formula.and_then(|formula| formula.bind(&Fixture, deadline)?.to_array()).map_err(message)
}

fn longs(text: &str, len: usize) -> Vec<i64> {
    fill(text, Scalar::Long, &Region::whole(&[len])).unwrap().as_slice().to_vec()
}

#[test]
fn values_follow_opencl_c() {
    for (text, expected) in [
        ("1 + 2 * 3 << 1 | 1", "15"),
        ("-7 / 2", "-3"),
        ("-7 % 2", "-1"),
        ("n / 2.0", "3.5"),
        ("(n > 3 ? 1 : 0.5) / 2", "0.5"),
        ("0 && 1 / 0", "0"),
        ("2 || 1 / 0", "1"),
        ("let d = n - 2; d * d", "25"),
        ("step(in, step)", "1.0"),
        ("uint(-1)", "4294967295"),
        ("int(-2.9)", "-2"),
        ("float(0.1) == 0.1f", "1"),
        ("0x1.8p1", "3.0"),
        ("0xffffffffffffffff", "18446744073709551615"),
        ("round_up(n, 4) + ceil_div(-n, 2)", "5"),
        ("rotate(uchar(0x81), 1)", "3"),
        ("rotate(char(0x40), -7)", "-128"),
        ("clz(uint(1)) + clz(1)", "94"),
        ("mul_hi(0xffffffffu, 0xffffffffu)", "4294967294"),
        ("mul_hi(ULONG_MAX, ULONG_MAX)", "18446744073709551614"),
        ("add_sat(char(100), 100)", "127"),
        ("upsample(char(-1), uchar(2))", "-254"),
        ("hadd(LONG_MAX, LONG_MAX) == LONG_MAX", "1"),
        ("convert_uchar_sat_rte(2.5) + convert_uchar_sat(300)", "257"),
        ("as_uint(1.0f)", "1065353216"),
        ("float(3 / 2) + 0.5 * int(5 / 2) + 0.5 * (4 / 2) + pown(2.0, 5 / 2)", "7.0"),
        ("as_float(0x40000000)", "2.0"),
        ("sinpi(3) + cospi(0.5) + fmax(nan, 2) + rootn(-8, 3)", "0.0"),
        (
            "isnan(powr(0, 0)) + isnan(powr(1, inf)) + isnan(powr(-1, 2)) + isnan(rootn(-inf, 2))",
            "4",
        ),
        ("powr(-0.0, -1) > powr(0, 2)", "1"),
        ("float(fract(float(-1e-10))) < 1 && signbit(fract(-0.0))", "1"),
        ("nextafter(half(1), 2) - nextafter(half(-1), 0)", "2.00048828125"),
        ("nextafter(half(0), -1) == -pow(2, -24)", "1"),
        ("sizeof(float3) + sizeof('half') + len(m)", "2818"),
        ("has(list, 2.0) + has(range(0, 10, 3), 9) + has(range(5), 5)", "2"),
        ("matches('cl_khr_fp64', 'fp\\d+$') && 'a' != 'b'", "1"),
        ("n > 9 ? 'big' : 'small'", "small"),
        ("sum(i in range(1, 5), i) + product(w in list, w)", "16"),
        ("argmin(i in range(3), list[i])", "1"),
        ("max(i in range(3, 0, -1), row[i])", "3002"),
        ("m[0][1]", "0.5"),
        ("min(4, n, 2, 9, 3) + max(1, 2.5, -n)", "4.5"),
    ] {
        assert_eq!(shown(text), expected, "{text}");
    }
}

#[test]
fn mistakes_are_named() {
    let deep = format!("{}1{}", "(".repeat(200), ")".repeat(200));
    for (text, expected) in [
        ("LONG_MAX + 1", "overflows 64 bits"),
        ("1 << 64", "overflows 64 bits"),
        ("product(i in range(1, 30), i)", "overflows 64 bits"),
        ("n % 0", "division by zero"),
        ("1.5 * (3 / 2)", "drops a remainder"),
        ("-(1 / 2) + 1.5", "drops a remainder"),
        ("pow(8, 1 / 3)", "drops a remainder"),
        ("true ? 1 / 2 : 0.5", "drops a remainder"),
        ("2.0 ^ 2", "`^` does not take (double, long)"),
        ("lsit[0]", "unknown name `lsit`"),
        ("row[-1]", "index -1 is out of range"),
        ("m[1]", "takes 2 indices, not 1"),
        ("m + 1", "`m` is a buffer"),
        ("min(i in range(0), i)", "this range is empty"),
        ("int(nan)", "has no integer value"),
        ("2 * uniform(0, 1)", "not a function that a formula can call"),
        ("(uint)n", "casts are written as calls"),
        ("1 +", "expected a value, found the end"),
        (&deep, "deeper than the limit of 128"),
        (&"1+".repeat(20_000), "deeper than the limit of 128"),
        (&" ".repeat(70_000), "limit of 64 KiB"),
    ] {
        assert!(shown(text).contains(expected), "{text}: {}", shown(text));
    }
}

#[test]
fn formulas_wrap_but_stores_do_not() {
    assert_eq!(longs("[i] => LONG_MAX + i", 2), [i64::MAX, i64::MIN]);
    let region = Region::whole(&[300]);
    let error = |text, scalar| fill(text, scalar, &region).unwrap_err();
    assert_eq!(error("[i] => i", Scalar::Uchar), "256 does not fit in uchar, at element [256]");
    assert_eq!(error("[i] => i * 0.5", Scalar::Int), "0.5 does not fit in int, at element [1]");
    assert!(error("[i] => 1e38 * i", Scalar::Float).starts_with("4e38 does not fit in float"));
    assert!(error("[i] => i / 2", Scalar::Float).contains("drops a remainder"));
    assert!(error("1 / n", Scalar::Float).contains("drops a remainder"));
    assert!(error("m", Scalar::Double).contains("has shape [40, 70]"));
    assert!(fill("[i] => float(i / 2)", Scalar::Float, &region).is_ok());
}

#[test]
fn branches_run_only_where_taken() {
    assert_eq!(longs("[i] => i > 0 && i < 4 ? row[i] - row[i - 1] : -1", 5), [-1, 3000, 0, 2, -1]);
    assert_eq!(longs("[i] => i > 9 ? 1 / 0 + list[5] : list[i]", 3), [3, 1, 2]);
}

#[test]
fn ragged_reductions_take_every_term() {
    assert_eq!(longs("[r] => sum(p in range(row[r], row[r + 1]), p)", 3), [2999 * 1500, 0, 6001]);
}

#[test]
fn indices_count_from_the_whole_array() {
    let region = Region::new(&[40, 70], &[1..3, 68..70]);
    let array = fill("[r, c] => m[r - 1, c] + m", Scalar::Double, &region).unwrap();
    let expected = [(1, 68), (1, 69), (2, 68), (2, 69)].map(|(r, c)| m(r - 1, c) + m(r, c));
    assert_eq!(array.as_slice::<f64>(), expected);
}

#[test]
fn sums_have_the_same_bits_on_any_number_of_cores() {
    let text =
        "[a, b] => sum(p in range(70), m[a, p] * m[b % 40, p]) / sum(p in range(40), m[p, 0])";
    let total = (0..40).fold(0.0, |sum, p| sum + m(p, 0));
    for (cores, columns) in [(1, 3), (1, 100), (3, 100), (64, 100)] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(cores).build().unwrap();
        let array =
            pool.install(|| fill(text, Scalar::Double, &Region::whole(&[40, columns]))).unwrap();
        for (at, &actual) in array.as_slice::<f64>().iter().enumerate() {
            let expected =
                (0..70).fold(0.0, |sum, p| sum + m(at / columns, p) * m(at % columns % 40, p));
            assert_eq!(actual, expected / total);
        }
    }
}

#[test]
fn an_endless_formula_meets_its_deadline() {
    let expr = Expr::parse("sum(i in range(LONG_MAX), i)", Origin::At(0)).unwrap();
    let formula = Formula::compile(&expr, Scalar::Long, &Region::whole(&[4]), &Fixture).unwrap();
    let evaluator = formula.bind(&Fixture, Instant::now() + Duration::from_millis(20)).unwrap();
    assert!(matches!(evaluator.to_array(), Err(Error::TimedOut(_))));
}

#[test]
fn templates_keep_floats_and_braces() {
    let render = |text| Template::parse(text, Origin::At(0), Span::default())?.render(&Fixture);
    assert_eq!(render("a{n * 2.0}{{x}}{matches('aa', 'a{2}')}").unwrap(), "a14.0{x}1");
    assert!(render("{n").is_err());
}

/// `text` with the calls of the `defined` functions written out.
fn expanded(defined: &[(&str, &str)], text: &str) -> Result<Expr> {
    let parse = |&(name, text): &(&str, &str)| {
        Ok((name.to_owned(), Function::parse(name, Span::default(), text, Origin::At(0))?))
    };
    let defined = defined.iter().map(parse).collect::<Result<_>>()?;
    Functions::new(defined, Written::default())?.expand(Expr::parse(text, Origin::At(0))?)
}

fn shown_with(defined: &[(&str, &str)], text: &str) -> String {
    let value = expanded(defined, text).and_then(|expr| evaluate(&expr, &Fixture));
    value.map_or_else(message, |value| value.to_string())
}

#[test]
fn a_function_and_its_caller_keep_their_own_names() {
    let defined = [
        ("scaled", "(x) => n * x"),
        ("total", "(x) => sum(i in range(3), x * i)"),
        ("both", "(n, i) => let x = 100; scaled(n) + total(i) + x"),
        ("line", "(a, r) => a[r]"),
        ("pick", "(c, a, b) => c ? a : b"),
    ];
    for (text, expected) in [
        ("scaled(1 + 1)", "14"),
        ("let n = 2; scaled(n)", "14"),
        ("sum(i in range(3), total(i))", "9"),
        ("total(total(1))", "9"),
        ("let x = 1; both(x, x + 1)", "113"),
        ("line(m, 0)[1]", "0.5"),
        ("pick(0, 1 / 0, 5)", "5"),
    ] {
        assert_eq!(shown_with(&defined, text), expected, "{text}");
    }
}

#[test]
fn mistakes_in_functions_are_named() {
    let nested = |depth| format!("{}1{}", "f(".repeat(depth), ")".repeat(depth));
    for (name, definition, text, expected) in [
        ("f", "(x) => g(x)", "1", "`f` calls itself: f -> g -> f"),
        ("f", "(x) => x", "f(1, 2)", "`f` takes 1 argument, not 2"),
        ("f", "(x) => x", "f(x = 1)", "by position"),
        ("f", "(x, x) => x", "1", "`x` is named twice"),
        ("f", "x + 1", "1", "expected `(`"),
        ("sqrt", "(x) => x", "1", "built-in function already"),
        ("f", "(x) => x * x", &nested(40), "limit of 20,000"),
        ("f", "(x) => - - - - x", &nested(40), "limit of 128"),
    ] {
        let shown = shown_with(&[(name, definition), ("g", "(x) => f(x)")], text);
        assert!(shown.contains(expected), "{definition}: {shown}");
    }
}

/// An integer expression in `i`, with its value for each `i` below 100; none where it divides by zero.
fn arithmetic() -> impl Strategy<Value = (String, Vec<Option<i64>>)> {
    let leaf = prop_oneof![
        (-9i64..9).prop_map(|value| (format!("({value})"), vec![Some(value); 100])),
        Just(("i".to_owned(), (0..100).map(Some).collect())),
    ];
    let symbols = ["+", "-", "*", "/", "%", "<", "&", "^", "&&", "||", "?"];
    leaf.prop_recursive(5, 32, 2, move |inner| {
        (inner.clone(), prop::sample::select(symbols.to_vec()), inner).prop_map(
            |((left, a), symbol, (right, b))| {
                let value = |a: Option<i64>, b: Option<i64>| match (symbol, a?) {
                    ("&&", 0) => Some(0),
                    ("?", 0) => Some(5),
                    ("?", _) => b,
                    ("||", a) if a != 0 => Some(1),
                    ("&&" | "||", _) => Some(i64::from(b? != 0)),
                    ("+", a) => Some(a.wrapping_add(b?)),
                    ("-", a) => Some(a.wrapping_sub(b?)),
                    ("*", a) => Some(a.wrapping_mul(b?)),
                    ("/", a) => a.checked_div(b?),
                    ("%", a) => a.checked_rem(b?),
                    ("<", a) => Some(i64::from(a < b?)),
                    ("&", a) => Some(a & b?),
                    (_, a) => Some(a ^ b?),
                };
                let tail = if symbol == "?" { " : 5" } else { "" };
                (
                    format!("({left} {symbol} {right}{tail})"),
                    a.iter().zip(&b).map(|(&a, &b)| value(a, b)).collect(),
                )
            },
        )
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(2000) })]

    #[test]
    fn blocks_and_single_values_agree_with_rust((text, values) in arithmetic()) {
        let array = fill(&format!("[i] => {text}"), Scalar::Long, &Region::whole(&[100]));
        let expected: Option<Vec<i64>> = values.iter().copied().collect();
        prop_assert_eq!(array.ok().map(|array| array.as_slice().to_vec()), expected);
        let single = shown(&format!("let i = 3; {text}"));
        prop_assert_eq!(single, values[3].map_or("division by zero".to_owned(), |value| value.to_string()));
    }

    #[test]
    fn a_call_gives_what_let_gives((body, _) in arithmetic(), (argument, values) in arithmetic()) {
        // The caller's `n` must not reach the body, nor the body's `i` the argument.
        let definition = format!("(x) => n + (let i = x; {body})");
        let call = format!("let i = 3; let n = {argument}; f(n) - f({argument}) + f(n)");
        let expected = values[3].map_or("division by zero".to_owned(), |value| shown(&format!("let i = {value}; n + {body}")));
        prop_assert_eq!(shown_with(&[("f", &definition)], &call), expected);
    }

    #[test]
    fn min_and_max_take_every_operand(values in prop::collection::vec(-99i64..99, 2..12)) {
        let operands = values.iter().map(|value| format!("{value} + i")).collect::<Vec<_>>().join(", ");
        let (least, greatest) = (values.iter().min().unwrap(), values.iter().max().unwrap());
        prop_assert_eq!(longs(&format!("[i] => min({operands})"), 2), [*least, least + 1]);
        prop_assert_eq!(longs(&format!("[i] => max({operands})"), 2), [*greatest, greatest + 1]);
    }

    #[test]
    fn no_text_panics(tokens in prop::collection::vec(prop::sample::select(vec![
        "(", ")", "[", "]", ",", "=>", "?", ":", ";", ".", "=", "-", "/", "<<", "&&", "'", "é", "let ", " in ", "i", "m",
        "n", "list", "row", "0", "1", "1e", "0x", "2.5", "sum(", "range(", "len(", "result(", "sizeof(", "rotate(", "int(",
    ]), 0..12)) {
        let text = tokens.concat();
        if let Err(Error::Invalid(diagnostic)) = Expr::parse(&text, Origin::At(0)) {
            prop_assert!(text.get(diagnostic.span.start..diagnostic.span.end).is_some());
        }
        shown(&text);
        let _ = fill(&text, Scalar::Float, &Region::whole(&[4]));
    }
}
