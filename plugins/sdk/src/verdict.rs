//! A verifier's answer.

const MAX_INDICES: usize = 16;

/// How the figures of one name combine over the pieces of a verifier that splits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// The greatest.
    Max,
    /// The least.
    Min,
    /// The sum.
    Sum,
    /// The root of the sum of squares.
    Norm,
}

/// Whether an array is right, with what a report should say about it.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Verdict {
    /// Whether the array is right.
    pub passed: bool,
    /// What is wrong.
    pub message: String,
    /// The flat indices of the first offending elements.
    pub indices: Vec<u64>,
    /// How many elements offend, listed or not.
    pub offenders: u64,
    /// Named measurements, reported whether or not the array passed.
    pub figures: Vec<(String, f64, Merge)>,
}

impl Verdict {
    /// The array is right, unless an element is [blamed](Self::blame) later.
    pub fn pass() -> Self {
        Self { passed: true, ..Self::fail("") }
    }

    /// The array is wrong.
    pub fn fail(message: impl Into<String>) -> Self {
        Self {
            passed: false,
            message: message.into(),
            indices: Vec::new(),
            offenders: 0,
            figures: Vec::new(),
        }
    }

    /// The array is right if `condition` holds. State what is right, so that a NaN fails.
    pub fn require(condition: bool, otherwise: impl Into<String>) -> Self {
        if condition { Self::pass() } else { Self::fail(otherwise) }
    }

    /// Fails the array for the element at the flat `index`. The first to be blamed gives the message.
    pub fn blame(&mut self, index: u64, message: impl FnOnce() -> String) {
        if self.passed {
            (self.passed, self.message) = (false, message());
        }
        if self.indices.len() < MAX_INDICES {
            self.indices.push(index);
        }
        self.offenders += 1;
    }

    /// Adds a measurement. Of several pieces' the greatest is kept.
    pub fn figure(self, name: &str, value: f64) -> Self {
        self.merged_figure(name, value, Merge::Max)
    }

    /// Adds a measurement of one piece, and how it combines with the others'.
    pub fn merged_figure(mut self, name: &str, value: f64, merge: Merge) -> Self {
        self.figures.push((name.to_owned(), value, merge));
        self
    }

    /// Removes the measurement `name` and returns it, or NaN if there is none.
    pub fn take_figure(&mut self, name: &str) -> f64 {
        let position = self.figures.iter().position(|figure| figure.0 == name);
        position.map_or(f64::NAN, |position| self.figures.remove(position).1)
    }
}
