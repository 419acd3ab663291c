//! What each command does with a case. Each module is one [`Mode`](kernjob_runner::Mode) on top of the
//! engine, apart from `samples` and `saving`, which several share.

mod bench;
mod compare;
mod inspect;
mod repeat;
mod replay;
mod run;
mod samples;
mod saving;
mod test;
mod tune;

pub use bench::{Bench, Rival};
pub use compare::Compare;
pub use inspect::{Build, Check, Explain, Signatures};
pub use repeat::Repeat;
pub use replay::Replay;
pub use run::Run;
pub use test::{Sanitize, Test};
pub use tune::{SearchBudget, Strategy, Tune};
