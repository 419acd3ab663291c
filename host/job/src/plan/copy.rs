//! The two boxes of a `copy` step.

use kernjob_array::Region;
use kernjob_expr::{Result, Span};

use crate::manifest::read::required;
use crate::manifest::{CopyStep, Expression};
use crate::{Buffer, Frame};

/// A copy whose boxes lie inside their buffers and have the same extent, leading ones aside.
#[derive(Debug)]
pub struct CopyPlan<'a> {
    /// What is read.
    pub from: (&'a Buffer, Region),
    /// What is written.
    pub to: (&'a Buffer, Region),
}

impl<'a> CopyPlan<'a> {
    /// Resolves `step`.
    pub fn new(step: &CopyStep, frame: &Frame<'a>) -> Result<Self> {
        let span = step.span;
        let from = frame.buffer(required(step.from.as_ref(), "`copy`", "from", span)?)?;
        let to = frame.buffer(required(step.to.as_ref(), "`copy`", "to", span)?)?;
        if from.element != to.element {
            let error = span.error(format!(
                "`{}` holds {}, but `{}` holds {}",
                from.name, from.element, to.name, to.element
            ));
            return Err(error.help(format!(
                "convert with `{{ set = \"{}\", value = \"result({})\" }}`",
                to.name, from.name
            )));
        }
        let sizes =
            |sizes: &Option<Expression>| sizes.as_ref().map(|sizes| sizes.sizes(frame)).transpose();
        let (from_offset, to_offset) = (sizes(&step.from_offset)?, sizes(&step.to_offset)?);
        let extent = match (sizes(&step.shape)?, &from_offset, &to_offset) {
            (Some(shape), ..) => shape,
            (None, None, None) if from.count() == to.count() => vec![from.count()],
            (None, None, None) => {
                let message = format!(
                    "`{}` is {}, but `{}` is {}",
                    from.name,
                    from.describe(),
                    to.name,
                    to.describe()
                );
                return Err(span.error(message).help("give `shape` or an offset to copy a part"));
            }
            (None, None, Some(_)) => from.shape.clone(),
            (None, Some(offset), _) => seen_as(from, offset.len())
                .iter()
                .zip(offset)
                .map(|(size, at)| size.saturating_sub(*at))
                .collect(),
        };
        let plan = Self {
            from: (from, place(from, from_offset, &extent, span)?),
            to: (to, place(to, to_offset, &extent, span)?),
        };
        if plan.overlaps() {
            let error = span.error(format!("the two parts of `{}` overlap", from.name));
            return Err(error.help("copy through a third buffer"));
        }
        Ok(plan)
    }

    fn overlaps(&self) -> bool {
        let ((from, read), (to, written)) = (&self.from, &self.to);
        let meet = |a: &std::ops::Range<usize>, b: &std::ops::Range<usize>| {
            a.start < b.end && b.start < a.end
        };
        let reach = |region: &Region| region.flat(0)..region.flat(region.count() - 1) + 1;
        let boxes_meet = read.shape() != written.shape()
            || read.ranges().iter().zip(written.ranges()).all(|(a, b)| meet(a, b));
        from.index == to.index && boxes_meet && meet(&reach(read), &reach(written))
    }
}

/// The shape of `buffer` for an offset with `rank` numbers: a single one makes it flat.
fn seen_as(buffer: &Buffer, rank: usize) -> Vec<usize> {
    if rank == 1 { vec![buffer.count()] } else { buffer.shape.clone() }
}

fn place(
    buffer: &Buffer,
    offset: Option<Vec<usize>>,
    extent: &[usize],
    span: Span,
) -> Result<Region> {
    let offset =
        offset.unwrap_or_else(|| vec![0; if extent.len() == 1 { 1 } else { buffer.shape.len() }]);
    let shape = seen_as(buffer, offset.len());
    let outside = || {
        span.error(format!(
            "a part of shape {extent:?} at {offset:?} does not fit in `{}`, which is {}",
            buffer.name,
            buffer.describe()
        ))
    };
    // A flat buffer takes the rows of a rectangle one after another.
    let sizes = match (shape.len(), kernjob_array::count(extent)) {
        (_, Some(0)) => {
            return Err(span.error("this copies nothing").help("leave the step out with `when`"));
        }
        (1, Some(count)) => vec![count],
        (rank, Some(_)) if rank == offset.len() && rank >= extent.len() => {
            [&vec![1; rank - extent.len()], extent].concat()
        }
        _ => return Err(outside()),
    };
    let ranges = offset.iter().zip(&sizes).zip(&shape).map(|((&start, &len), &size)| {
        start.checked_add(len).filter(|&end| end <= size).map(|end| start..end)
    });
    Ok(Region::new(&shape, &ranges.collect::<Option<Vec<_>>>().ok_or_else(outside)?))
}
