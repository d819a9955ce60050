//! Tracing of the VM itself, for those who work on it. It is off unless `RUNG_LOG` is set.

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::error::{Error, Result};

pub fn start() -> Result<()> {
    let Some(filter) = std::env::var("RUNG_LOG").ok().filter(|filter| !filter.is_empty()) else { return Ok(()) };
    let targets: Targets = filter.parse().map_err(|error| {
        Error::new(format!("bad value in RUNG_LOG: {error}"), "Expected a level or CRATE=LEVEL, as in rung_heap=debug.")
    })?;
    let output = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(output.with_timer(tracing_subscriber::fmt::time::uptime()))
        .with(targets)
        .init();
    Ok(())
}
