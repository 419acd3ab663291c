//! The standard plugin of kernjob.
