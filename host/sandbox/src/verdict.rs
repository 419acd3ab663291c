//! Verdicts as plugins give them: checked, bounded and merged.

use kernjob_plugin::{PluginError, Verdict};

use crate::wit::{self, Merge};

const MAX_INDICES: usize = 16;
const MAX_FIGURES: usize = 64;
const MAX_NAME: usize = 64;

impl wit::Verdict {
    /// This verdict on an array of `len` elements, cut to a size that reports can show.
    pub(crate) fn checked(self, len: usize) -> Result<Self, PluginError> {
        if let Some(index) = self.indices.iter().find(|&&index| index >= len as u64) {
            let message = format!("the plugin reported element {index}, outside an array of {len}");
            return Err(PluginError::Failed(message));
        }
        let offenders = self.offenders.max(self.indices.len() as u64);
        let figures = self.figures.iter().take(MAX_FIGURES);
        Ok(Self {
            // A verdict that contradicts itself is no pass.
            passed: self.passed && offenders == 0,
            message: wit::printable(&self.message),
            indices: self.indices.iter().copied().take(MAX_INDICES).collect(),
            offenders,
            figures: figures
                .map(|figure| wit::Figure {
                    name: wit::printable(&figure.name).chars().take(MAX_NAME).collect(),
                    ..*figure
                })
                .collect(),
        })
    }

    /// The verdict on this piece and the `next` together.
    pub(crate) fn merge(mut self, next: Self) -> Self {
        if self.passed && !next.passed {
            (self.passed, self.message) = (false, next.message);
        }
        self.indices.extend(next.indices.into_iter().take(MAX_INDICES - self.indices.len()));
        self.offenders = self.offenders.saturating_add(next.offenders);
        for figure in next.figures {
            match self.figures.iter().position(|known| known.name == figure.name) {
                Some(at) => self.figures[at].add(figure.value),
                None if self.figures.len() < MAX_FIGURES => self.figures.push(figure),
                None => {}
            }
        }
        self
    }
}

impl wit::Figure {
    fn add(&mut self, value: f64) {
        self.value = match self.merge {
            _ if self.value.is_nan() || value.is_nan() => f64::NAN,
            Merge::Max => self.value.max(value),
            Merge::Min => self.value.min(value),
            Merge::Sum => self.value + value,
            Merge::Norm => libm::hypot(self.value, value),
        };
    }
}

impl From<wit::Verdict> for Verdict {
    fn from(verdict: wit::Verdict) -> Self {
        let wit::Verdict { passed, mut message, indices, offenders, figures } = verdict;
        if !passed && message.is_empty() {
            message = "the verifier gave no reason".to_owned();
        }
        let figures = figures.into_iter().map(|figure| (figure.name, figure.value)).collect();
        Self { passed, message, indices, offenders, figures }
    }
}
