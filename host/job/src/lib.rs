//! Reads job files and resolves them into plans.
