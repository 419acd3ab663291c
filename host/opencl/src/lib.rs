//! The worker process that owns an OpenCL device, and its protocol.
