//! `plait run --profile`.

use plait::runtime::{Result, Runtime};
use std::path::Path;

const TABLE_ROWS: usize = 20;

/// Ends the profile and writes its file. The tables go to standard error, so that the scripts' own output stays as it is.
pub fn report(rt: &Runtime, file: &Path) -> Result<()> {
    rt.stop_profile();
    for line in rt.with_profile(|profile| profile.table(TABLE_ROWS))? {
        eprintln!("{line}");
    }

    eprintln!("\n      KB  instances  script");
    for (script, bytes) in rt.serve(|| rt.memory_by_script())?.into_iter().take(TABLE_ROWS) {
        let script = rt.script(script);
        eprintln!("{:8.1}  {:9}  {}", bytes as f64 / 1024.0, script.instances, script.name);
    }

    rt.with_profile(|profile| profile.save(file))??;
    eprintln!("\nWrote {}, which speedscope opens.", file.display());
    Ok(())
}
