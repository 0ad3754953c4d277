//! Standard error, for what has no log handler to go to. `PLAIT_LOG` filters it by level and target.
//!
//! The logger is Plait's own and is never installed for the process, which belongs to the engine.

pub use log::Level;

use log::{Log, Metadata, Record};
use std::sync::LazyLock;

static LOGGER: LazyLock<env_logger::Logger> = LazyLock::new(|| {
    env_logger::Logger::from_env(env_logger::Env::new().filter_or("PLAIT_LOG", "plait=warn"))
});

/// Whether `PLAIT_LOG` lets lines of this level and target through.
pub fn is_enabled(level: Level, target: &str) -> bool {
    LOGGER.enabled(&Metadata::builder().level(level).target(target).build())
}

/// Writes a line under the target `plait`.
pub fn write(level: Level, message: &str) {
    write_for("plait", level, message);
}

/// Writes a line under a target of its own, such as a module's path.
pub fn write_for(target: &str, level: Level, message: &str) {
    LOGGER.log(&Record::builder().level(level).target(target).args(format_args!("{message}")).build());
}
