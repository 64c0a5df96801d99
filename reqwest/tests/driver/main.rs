//! The driver on real sockets. It is one binary, so that reqwest is linked once.

#![cfg(test)]

mod bodies;
mod client;
mod middleware;
mod resuming;
mod scenarios;
mod support;
mod tracing;
mod webhooks;
