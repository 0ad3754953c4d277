//! The time of each function and of each line.

use super::{Profile, ProfiledFunction};
use foldhash::HashMap;
use std::cmp::Reverse;

pub struct FunctionTime {
    pub function: ProfiledFunction,
    /// Nanoseconds in its own code.
    pub own: u64,
    /// The same with all that it called. A recursive function counts once.
    pub total: u64,
}

pub struct LineTime {
    pub function: ProfiledFunction,
    pub line: u32,
    /// Nanoseconds in the line itself, and in the built-ins, host functions and collections that it caused.
    pub time: u64,
}

impl Profile {
    /// Hottest first, by their own time.
    pub fn functions(&self) -> Vec<FunctionTime> {
        let shown = self.shown_functions();
        let mut times: Vec<_> = self
            .functions
            .iter()
            .map(|function| FunctionTime { function: function.clone(), own: 0, total: 0 })
            .collect();
        let mut last_counted_in = vec![None; times.len()];
        for (stack, time) in self.charged_stacks() {
            for (depth, call) in self.calls_of(stack).enumerate() {
                let function = shown[call.function as usize] as usize;
                if depth == 0 {
                    times[function].own += time;
                }
                if last_counted_in[function].replace(stack) != Some(stack) {
                    times[function].total += time;
                }
            }
        }
        times.retain(|time| time.total > 0);
        times.sort_by_key(|time| Reverse((time.own, time.total)));
        times
    }

    /// Hottest first.
    pub fn lines(&self) -> Vec<LineTime> {
        let mut times = HashMap::<_, u64>::default();
        for (stack, time) in self.charged_stacks() {
            let in_file =
                self.calls_of(stack).find(|call| !self.functions[call.function as usize].file.is_empty());
            if let Some(call) = in_file.filter(|call| call.line > 0) {
                *times.entry((call.function, call.line)).or_default() += time;
            }
        }
        let mut times = Vec::from_iter(times);
        times.sort_by_key(|(place, time)| (Reverse(*time), *place));
        let describe = |((function, line), time): ((u32, u32), u64)| LineTime {
            function: self.functions[function as usize].clone(),
            line,
            time,
        };
        times.into_iter().map(describe).collect()
    }
}
