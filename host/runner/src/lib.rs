//! Schedules cases on devices, runs them and judges the results.
