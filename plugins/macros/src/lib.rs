//! The macros behind kernjob-sdk.
