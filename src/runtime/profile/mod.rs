//! A profile: the stacks that samples have found, the time that each was charged, and the ways to show those.

mod speedscope;
mod summary;
mod table;

pub use summary::{FunctionTime, LineTime};

use foldhash::HashMap;

/// The order of the samples is kept for this many changes of stack, which is some minutes of a busy game. A longer
/// profile has only the sum for each stack, so that it stays small however long it runs.
const LONGEST_TIMELINE: usize = 200_000;
/// Recursion can make new stacks without end. Past this many, a new one keeps only its innermost call.
const MOST_STACKS: usize = 500_000;

/// What time is charged to: a function, or a label such as `[frame]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ProfiledFunction {
    pub kind: FunctionKind,
    pub name: String,
    /// Empty if there is none.
    pub file: String,
    /// Where it begins; 0 when unknown.
    pub line: u32,
}

/// The numbers are those of `plait_profile_kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum FunctionKind {
    Script,
    BuiltIn,
    Host,
    Collector,
    /// The runtime's own work, and the labels of frames, tasks and reloads.
    Runtime,
}

/// One level of a sample's stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Call {
    function: u32,
    line: u32,
}

/// A stack, as its innermost call and the stack below that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Stack {
    below: Option<u32>,
    call: Call,
}

#[derive(Default)]
pub struct Profile {
    functions: Vec<ProfiledFunction>,
    function_numbers: HashMap<ProfiledFunction, u32>,
    stacks: Vec<Stack>,
    stack_numbers: HashMap<Stack, u32>,
    /// The nanoseconds of each of `stacks`.
    times: Vec<u64>,
    /// Stacks with their nanoseconds, in the order of time. It is whole only while it is shorter than its limit.
    timeline: Vec<(u32, u64)>,
    samples: u64,
}

impl Profile {
    /// `line` is the one that is running, or 0.
    pub fn call(&mut self, function: ProfiledFunction, line: u32) -> Call {
        let function = *self.function_numbers.entry(function).or_insert_with_key(|function| {
            self.functions.push(function.clone());
            self.functions.len() as u32 - 1
        });
        Call { function, line }
    }

    pub fn count_sample(&mut self) {
        self.samples += 1;
    }

    /// Charges the time to a stack, whose outermost call comes first.
    pub fn charge(&mut self, calls: &[Call], nanoseconds: u64) {
        let Some((&innermost, outer)) = calls.split_last().filter(|_| nanoseconds > 0) else { return };
        let mut below = None;
        for &call in outer {
            let stack = Stack { below, call };
            if self.stacks.len() >= MOST_STACKS && !self.stack_numbers.contains_key(&stack) {
                below = None;
                break;
            }
            below = Some(self.number_of(stack));
        }
        let stack = self.number_of(Stack { below, call: innermost });
        self.times[stack as usize] += nanoseconds;

        let has_room = self.timeline.len() < LONGEST_TIMELINE;
        match self.timeline.last_mut() {
            Some((last, time)) if *last == stack => *time += nanoseconds,
            _ if has_room => self.timeline.push((stack, nanoseconds)),
            _ => {}
        }
    }

    fn number_of(&mut self, stack: Stack) -> u32 {
        *self.stack_numbers.entry(stack).or_insert_with(|| {
            self.stacks.push(stack);
            self.times.push(0);
            self.stacks.len() as u32 - 1
        })
    }

    /// All the time that has been charged.
    fn nanoseconds(&self) -> u64 {
        self.times.iter().sum()
    }

    /// Each stack that has any time, with that time.
    fn charged_stacks(&self) -> impl Iterator<Item = (u32, u64)> {
        (0..).zip(self.times.iter().copied()).filter(|(_, time)| *time > 0)
    }

    /// Innermost first.
    fn calls_of(&self, stack: u32) -> impl Iterator<Item = Call> {
        let stack_at = |number: u32| self.stacks[number as usize];
        std::iter::successors(Some(stack_at(stack)), move |stack| stack.below.map(stack_at))
            .map(|stack| stack.call)
    }

    /// For each function, the one under which it is shown.
    ///
    /// A callback that has returned before its sample could be taken is known only by the runtime's name for it, such as
    /// `Guard.OnUpdate`, and has no line. It is shown as the function that its language has named, if there is no doubt
    /// which that is. So is a part of a function that a compiler has made, which has its name and no file.
    fn shown_functions(&self) -> Vec<u32> {
        fn last_part(name: &str) -> &str {
            name.rsplit(['.', ':']).next().unwrap_or(name)
        }
        let numbered = || (0..).zip(&self.functions);
        let mut namesakes = HashMap::<_, Vec<u32>>::default();
        for (number, function) in numbered().filter(|(_, function)| function.line > 0) {
            namesakes.entry((function.file.as_str(), last_part(&function.name))).or_default().push(number);
            namesakes.entry(("", function.name.as_str())).or_default().push(number);
        }

        let named_by_language = |function: &ProfiledFunction| {
            let name = if function.file.is_empty() { &function.name } else { last_part(&function.name) };
            let candidates = namesakes.get(&(function.file.as_str(), name))?;
            match candidates[..] {
                [only] => Some(only),
                _ => candidates
                    .iter()
                    .copied()
                    .find(|other| self.functions[*other as usize].name == function.name),
            }
        };
        let shown = |(number, function): (u32, &ProfiledFunction)| {
            let is_unplaced = function.kind == FunctionKind::Script && function.line == 0;
            if is_unplaced { named_by_language(function).unwrap_or(number) } else { number }
        };
        numbered().map(shown).collect()
    }
}

#[cfg(test)]
mod tests;
