//! Every test is in one binary, so that it is linked once.

mod compiler;
mod deploy;
mod engine;
mod properties;
mod server;
mod support;
mod validate;
