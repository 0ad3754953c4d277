//! A profile as text.

use super::{FunctionKind, Profile, ProfiledFunction};
use crate::support::plural::counted;

impl Profile {
    /// The hottest functions and lines, at most `rows` of each, one line of text for each.
    pub fn table(&self, rows: usize) -> Vec<String> {
        let whole = self.nanoseconds();
        if whole == 0 {
            return vec!["The profile is empty: scripts did not run for long enough.".into()];
        }
        let share = |time: u64| format!("{:5.1}%", 100.0 * time as f64 / whole as f64);
        let milliseconds = |time: u64| time as f64 / 1e6;

        let samples = counted(self.samples as usize, "sample");
        let mut text = vec![format!("{:.0} ms in Plait, from {samples}", milliseconds(whole)), String::new()];
        text.push("   own   total    own ms  function".into());
        for time in self.functions().iter().take(rows) {
            let (own, total) = (share(time.own), share(time.total));
            text.push(format!(
                "{own}  {total}  {:8.1}  {}",
                milliseconds(time.own),
                describe(&time.function)
            ));
        }

        let lines = self.lines();
        if !lines.is_empty() {
            text.extend([String::new(), " share        ms  line".into()]);
        }
        for line in lines.iter().take(rows) {
            let place = format!("{}:{}, in {}", line.function.file, line.line, line.function.name);
            text.push(format!("{}  {:8.1}  {place}", share(line.time), milliseconds(line.time)));
        }
        text
    }
}

fn describe(ProfiledFunction { kind, name, file, line }: &ProfiledFunction) -> String {
    match kind {
        FunctionKind::Host if !name.starts_with('[') => format!("{name} (engine)"),
        FunctionKind::BuiltIn => format!("{name} (built-in)"),
        _ if file.is_empty() => name.clone(),
        _ if *line == 0 => format!("{name} ({file})"),
        _ => format!("{name} ({file}:{line})"),
    }
}
