//! The kernels, compiled ahead of time for the GPU that build.rs picks.
