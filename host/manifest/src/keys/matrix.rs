//! `[matrix]` and `[tune]`.

use kernjob_expr::{Expr, Kind, Result};

use crate::read::{all, schema_like};
use crate::{At, Data, Expression, Literal, Named, Node, Problems, Read};

/// Lists of values to combine.
#[derive(Debug, Default)]
pub struct Matrix {
    /// The lists, slowest first.
    pub axes: Named<Axis>,
    /// The condition that a combination must meet.
    pub condition: Option<Expression>,
}

/// A list, or an expression that gives one.
#[derive(Debug)]
pub struct Axis(pub Expression);

/// A list of values, or of tables of values that vary together; or an expression such as
/// "range(1, 9)". Under the key `where`, the condition that a combination must meet.
#[derive(schemars::JsonSchema)]
#[schemars(untagged, rename = "Axis")]
#[expect(dead_code, reason = "only its schema is used")]
enum AxisSchema {
    List(Vec<Literal>),
    Expression(String),
}

schema_like!(Matrix => Named<AxisSchema>);

impl Read for Matrix {
    fn read(node: &Node, problems: &mut Problems) -> Result<Self> {
        let mut matrix = Self::default();
        let _: Vec<()> = all(node.table()?, problems, |(key, (place, node)), problems| {
            let expression = match node.data {
                Data::List(_) => Expression(Expr::new(
                    Kind::Literal(Literal::read(node, problems)?.0),
                    node.span,
                )),
                _ => Expression::read(node, problems)?,
            };
            if key == "where" {
                matrix.condition = Some(expression);
            } else {
                matrix.axes.insert(key.clone(), At { value: Axis(expression), span: *place });
            }
            Ok(())
        })?;
        Ok(matrix)
    }
}
