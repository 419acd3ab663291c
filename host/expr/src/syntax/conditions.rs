//! Tells conditions from other numbers, which evaluation does not.

use super::{Expr, Kind};
use crate::Value;

const TESTS: [&str; 7] = ["==", "!=", "<", "<=", ">", ">=", "!"];
const TEST_FUNCTIONS: [&str; 6] = ["has", "matches", "isnan", "isinf", "isfinite", "signbit"];

impl Expr {
    /// Whether it gives true or false. `of_name` tells that for a name or a field.
    pub fn is_condition(&self, of_name: &dyn Fn(&Self) -> bool) -> bool {
        let is = |expr: &Self, number: i64| matches!(&expr.kind, Kind::Literal(value) if *value == number.into());
        match &self.kind {
            Kind::Literal(value) => matches!(value, Value::Bool(_)),
            Kind::Name(_) | Kind::Field(..) | Kind::Index(..) => of_name(self),
            Kind::Operator(symbol, _) => TESTS.contains(symbol),
            Kind::Call(function, _) => TEST_FUNCTIONS.contains(&function.as_str()),
            Kind::Let(_, parts) => parts[1].is_condition(of_name),
            // `a && b` is `a ? b : 0`, and `a || b` is `a ? 1 : b`.
            Kind::Choice(parts) => match (&parts[1], &parts[2]) {
                (then, otherwise) if is(otherwise, 0) => then.is_condition(of_name),
                (then, otherwise) if is(then, 1) => otherwise.is_condition(of_name),
                (then, otherwise) => then.is_condition(of_name) && otherwise.is_condition(of_name),
            },
            Kind::List(_) | Kind::Reduce(..) | Kind::Indexed(..) => false,
        }
    }

    /// Whether it may compare a result with something, and so treat a few values specially.
    pub fn tests_a_result(&self) -> bool {
        match &self.kind {
            Kind::Operator(symbol, _) if TESTS.contains(symbol) => self.reads_a_result(),
            Kind::Choice(parts) if parts[0].reads_a_result() => true,
            Kind::Let(_, parts) if parts[0].reads_a_result() && parts[1].has_test() => true,
            kind => kind.children().any(Self::tests_a_result),
        }
    }

    fn reads_a_result(&self) -> bool {
        self.results().next().is_some()
    }

    fn has_test(&self) -> bool {
        match &self.kind {
            Kind::Operator(symbol, _) if TESTS.contains(symbol) => true,
            Kind::Choice(_) => true,
            kind => kind.children().any(Self::has_test),
        }
    }
}
