//! The calls that are under way, as the debugger and the profiler show them.

use super::Vm;
use super::activation::RunningStack;
use crate::runtime::{self, FrameKind};
use crate::snake::bytecode::Builtin;
use crate::snake::names::{GENERATED_MARK, generated};
use crate::snake::optimizer::IrOp;
use crate::snake::vm::base::Owner;
use crate::snake::vm::code::{VmFunction, VmInstruction};
use crate::snake::vm::state::{Stack, StackFrame};
use std::sync::Arc;

/// A call as the runtime is told of it.
pub struct ShownFrame<'a> {
    pub shown: runtime::StackFrame,
    /// The instance that its run is for.
    pub owner: Owner,
    /// Where its registers are. Compiled code has none to show, and nor has a host function or a built-in.
    pub interpreted: Option<(&'a Stack, StackFrame<'a>)>,
}

/// All that is shown of a function. It refers to no code, so the higher tier may keep it.
#[derive(Clone, PartialEq)]
pub struct FunctionLabel {
    pub kind: FrameKind,
    /// For a script's function, the compiler's name for it.
    name: Arc<str>,
    pub file: Option<Arc<str>>,
    pub first_line: u32,
}

impl FunctionLabel {
    pub fn of(function: &VmFunction) -> FunctionLabel {
        let name = function.name.clone();
        if let file @ Some(_) = function.file.clone() {
            return FunctionLabel { kind: FrameKind::Script, name, file, first_line: function.position.line };
        }
        // Only `sort` has functions in the prelude that are not named as it is.
        let (sort, own_name) = (Builtin::Sort, name.trim_start_matches(GENERATED_MARK));
        let is_sort = sort.arity().any(|count| sort.prelude_function(count) == Some(own_name));
        FunctionLabel::native(FrameKind::BuiltIn, if is_sort { sort.name().into() } else { name })
    }

    fn native(kind: FrameKind, name: impl Into<Arc<str>>) -> FunctionLabel {
        FunctionLabel { kind, name: name.into(), file: None, first_line: 0 }
    }

    /// As the source spells it.
    pub fn name(&self) -> String {
        generated::describe(&self.name)
    }

    /// A call of the function that is at this line. Its nesting is left for its run to fill in.
    pub fn at(&self, line: u32) -> runtime::StackFrame {
        runtime::StackFrame {
            kind: self.kind,
            function: self.name(),
            file: self.file.as_deref().unwrap_or_default().into(),
            line: if self.file.is_some() { line } else { 0 },
            first_line: self.first_line,
            nesting: 0,
        }
    }
}

/// The innermost frames of a run, where its stack does not have them.
pub struct UpperFrames {
    /// Innermost first.
    pub frames: Vec<runtime::StackFrame>,
    /// They take the place of the stack's frames that start at this cell or above.
    pub base: usize,
}

/// Gathers frames from the innermost outwards.
struct FrameList<'a> {
    frames: Vec<ShownFrame<'a>>,
    limit: usize,
    /// These two are of the run whose frames come next.
    owner: Owner,
    nesting: u32,
}

impl<'a> FrameList<'a> {
    /// It takes one more than it shows, since that one may yet replace the last.
    fn is_full(&self) -> bool {
        self.frames.len() > self.limit
    }

    fn push(&mut self, shown: runtime::StackFrame, interpreted: Option<(&'a Stack, StackFrame<'a>)>) {
        // What a built-in that is written in Snake does inside is Plait's own business.
        let is_inside = |inner: &mut ShownFrame| {
            shown.kind == FrameKind::BuiltIn
                && inner.shown.kind == FrameKind::BuiltIn
                && inner.shown.nesting == self.nesting
        };
        self.frames.pop_if(is_inside);
        let shown = runtime::StackFrame { nesting: self.nesting, ..shown };
        self.frames.push(ShownFrame { shown, owner: self.owner, interpreted });
    }

    /// Adds the frames that start below the cell `end`.
    fn push_interpreted(&mut self, stack: &'a Stack, end: usize) {
        for frame in stack.last_known_frames().skip_while(|frame| frame.base() >= end) {
            if self.is_full() {
                break;
            }
            let label = FunctionLabel::of(frame.function());
            let interpreted = (label.kind == FrameKind::Script).then_some((stack, frame));
            let line = stack.shadow_line(frame).unwrap_or(frame.instruction.ir().position.line);
            self.push(label.at(line), interpreted);
        }
    }

    fn finish(mut self) -> Vec<ShownFrame<'a>> {
        self.frames.truncate(self.limit);
        self.frames
    }
}

impl Vm {
    /// Lends the innermost frames of all the runs that are under way, innermost first and at most `limit`. No script
    /// may run until `look` returns.
    pub fn with_running_frames<R>(&self, limit: usize, look: impl FnOnce(Vec<ShownFrame>) -> R) -> R {
        let running = self.running.borrow();
        let Some(innermost) = running.last() else { return look(Vec::new()) };

        let mut list = FrameList { frames: Vec::new(), limit, owner: innermost.owner(), nesting: 0 };
        let mut sampled = self.sampled_frames.take();
        for run in running.iter().rev() {
            if list.is_full() {
                break;
            }
            self.push_frames_of_run(&mut list, run, sampled.take());
        }
        look(list.finish())
    }

    /// The same for the stack of a task that is not running.
    pub fn paused_frames<'a>(&self, stack: &'a Stack, owner: Owner, limit: usize) -> Vec<ShownFrame<'a>> {
        let mut list = FrameList { frames: Vec::new(), limit, owner, nesting: 0 };
        list.push_interpreted(stack, usize::MAX);
        list.finish()
    }

    fn push_frames_of_run<'a>(
        &self,
        list: &mut FrameList<'a>,
        run: &'a RunningStack,
        sampled: Option<UpperFrames>,
    ) {
        let stack = run.stack();
        list.owner = run.owner();
        list.nesting = run.nesting;

        if let Some(upper) = sampled.or_else(|| self.tier()?.compiled_frames(stack, list.limit)) {
            for frame in upper.frames {
                list.push(frame, None);
            }
            return list.push_interpreted(stack, upper.base);
        }
        if let Some(callee) = stack.instruction_under_way().and_then(|call| self.native_callee(call)) {
            list.push(callee.at(0), None);
        }
        list.push_interpreted(stack, usize::MAX);
    }

    /// The host function or the built-in that the instruction calls. For a method or a property it is the latest one.
    pub fn native_callee(&self, instruction: &VmInstruction) -> Option<FunctionLabel> {
        let host = |name: &str| FunctionLabel::native(FrameKind::Host, name);
        match instruction.ir().op {
            IrOp::CallHost(index) => {
                Some(host(&instruction.function().module().hosts[index as usize].declared.name))
            }
            IrOp::Builtin(builtin) if !builtin.name().contains(GENERATED_MARK) => {
                Some(FunctionLabel::native(FrameKind::BuiltIn, builtin.name()))
            }
            IrOp::CallMethod | IrOp::GetField | IrOp::SetField => {
                Some(host(&self.accessors.get(instruction.latest_accessor()?)?.declared.name))
            }
            _ => None,
        }
    }
}
