//! Converts piglit and Oclgrind tests into jobs.
