//! A profile in speedscope's own format, which <https://www.speedscope.app/file-format-schema.json> defines.

use super::{LONGEST_TIMELINE, Profile};
use crate::runtime::base::Result;
use crate::runtime::files::write_file;
use foldhash::HashMap;
use serde_json::{Value, json};
use std::io::Write;
use std::path::Path;

/// The list of frames that both views of the file refer to.
#[derive(Default)]
struct Frames {
    list: Vec<Value>,
    /// By function and line, which is 0 for the function as a whole.
    numbers: HashMap<(u32, u32), usize>,
}

impl Frames {
    fn number_of(&mut self, profile: &Profile, function: u32, line: u32) -> usize {
        *self.numbers.entry((function, line)).or_insert_with(|| {
            let function = &profile.functions[function as usize];
            let mut frame = json!({ "name": function.name });
            if !function.file.is_empty() {
                frame["file"] = json!(function.file);
            }
            if line > 0 {
                frame["name"] = json!(format!("{}:{line}", function.name));
                frame["line"] = json!(line);
            } else if function.line > 0 {
                frame["line"] = json!(function.line);
            }
            self.list.push(frame);
            self.list.len() - 1
        })
    }
}

impl Profile {
    pub fn save(&self, path: &Path) -> Result<()> {
        write_file(path, &self.to_speedscope().expect("writing to memory cannot fail"))
    }

    /// The file has two views of the same samples: by function, and by line.
    pub(super) fn to_speedscope(&self) -> std::io::Result<Vec<u8>> {
        let is_timeline_whole = self.timeline.len() < LONGEST_TIMELINE;
        let samples = if is_timeline_whole { self.timeline.clone() } else { self.charged_stacks().collect() };
        let weights = json!(samples.iter().map(|(_, time)| *time).collect::<Vec<_>>());
        let shown = self.shown_functions();
        let mut frames = Frames::default();

        // It is written piece by piece, since a `Value` for each frame of each sample would take gigabytes.
        let mut file = Vec::new();
        write!(file, r#"{{"$schema":"https://www.speedscope.app/file-format-schema.json","#)?;
        write!(file, r#""exporter":"plait@{}","name":"Plait","profiles":["#, env!("CARGO_PKG_VERSION"))?;
        for (separator, name, has_lines) in [("", "By function", false), (",", "By line", true)] {
            let mut stacks = HashMap::default();
            for &(stack, _) in &samples {
                stacks.entry(stack).or_insert_with(|| {
                    let mut numbers = Vec::new();
                    for call in self.calls_of(stack) {
                        let line = if has_lines { call.line } else { 0 };
                        numbers.push(frames.number_of(self, shown[call.function as usize], line));
                    }
                    numbers.reverse();
                    numbers
                });
            }
            write!(file, r#"{separator}{{"type":"sampled","name":"{name}","unit":"nanoseconds","#)?;
            write!(
                file,
                r#""startValue":0,"endValue":{},"weights":{weights},"samples":"#,
                self.nanoseconds()
            )?;
            serde_json::to_writer(
                &mut file,
                &Vec::from_iter(samples.iter().map(|(stack, _)| &stacks[stack])),
            )?;
            write!(file, "}}")?;
        }
        writeln!(file, r#"],"shared":{}}}"#, json!({ "frames": frames.list }))?;
        Ok(file)
    }
}
