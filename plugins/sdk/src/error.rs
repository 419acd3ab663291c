//! How a function ends early.

/// The result of anything that may refuse its arguments or need elements.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why a function ended early. Pass it on with `?`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The arguments do not suit the function, which makes the job invalid.
    Refused(String),
    /// The job is being planned, and the function has got as far as it can without elements.
    Planned {
        /// How many elements make a piece of its work; 0 if it does not split.
        piece: u64,
    },
}

impl Error {
    pub(crate) const NO_DATA: Self = Self::Planned { piece: 0 };
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Refused(error.to_string())
    }
}

/// Returns from the function with a message, written as for `format!`, that turns its arguments down.
#[macro_export]
macro_rules! refuse {
    ($($message:tt)+) => {
        return ::core::result::Result::Err($crate::Error::Refused(::std::format!($($message)+)))
    };
}
