//! When to compile, and when to compile again.
//!
//! A site is the start of a function or of a loop. A function's code covers all of it. A loop's code covers
//! that loop alone, which is how a running or a resumed function gets into compiled code.

use super::Jit;
use super::backend::Code;
use super::profile::{self, Caution};
use crate::snake::vm::Vm;
use crate::snake::vm::code::Instruction;
use crate::snake::vm::stack::Stack;
use crate::snake::vm::value::Tags;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// How often the interpreter passes a site before it is compiled, and between looks at the compiler's progress.
const WARM_UP: i32 = 300;
/// How many wrong guesses a site's first code may make before it is replaced. Each later version gets more.
const PATIENCE: u32 = 16;
/// Both of those where the JIT is forced.
const FORCED: i32 = 2;

/// A function's compiled code.
#[derive(Default)]
pub struct Tier {
    /// The address of the code for a call, or 0. Compiled callers read it.
    pub(super) entry: Rc<Cell<usize>>,
    sites: RefCell<Vec<Rc<Site>>>,
}

pub struct Site {
    step: usize,
    /// The address of `code`, or 0.
    entry: Rc<Cell<usize>>,
    code: RefCell<Option<Code>>,
    /// The types that each register has had here.
    tags: RefCell<Vec<Tags>>,
    progress: Cell<Progress>,
    caution: Cell<Caution>,
    /// How much the interpreter had seen when the latest job was made; see `Job::knowledge`.
    knowledge: Cell<u32>,
    versions: Cell<u32>,
    wrong_guesses: Cell<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Cold,
    Idle,
    Compiling,
    /// It cannot be compiled, or not any better.
    Final,
}

impl Tier {
    fn site(&self, step: usize) -> Rc<Site> {
        let mut sites = self.sites.borrow_mut();
        let position = sites.binary_search_by_key(&step, |site| site.step).unwrap_or_else(|position| {
            let site = Site {
                step,
                entry: if step == 0 { self.entry.clone() } else { Rc::default() },
                code: RefCell::default(),
                tags: RefCell::default(),
                progress: Progress::Cold.into(),
                caution: Caution::Blind.into(),
                knowledge: 0.into(),
                versions: 0.into(),
                wrong_guesses: 0.into(),
            };
            sites.insert(position, Rc::new(site));
            position
        });
        sites[position].clone()
    }

    pub(super) fn clear(&self) -> Vec<Code> {
        self.sites.take().iter().filter_map(|site| site.uninstall()).collect()
    }

    /// How many slots of the stack the code at a step needs.
    pub(super) fn extent(&self, step: usize) -> Option<usize> {
        self.site(step).code.borrow().as_ref().map(|code| code.extent)
    }
}

impl Site {
    /// Gives the code that it replaces.
    pub(super) fn install(&self, code: Code) -> Option<Code> {
        self.entry.set(code.address());
        self.progress.set(Progress::Idle);
        self.wrong_guesses.set(0);
        self.code.replace(Some(code))
    }

    fn uninstall(&self) -> Option<Code> {
        self.entry.set(0);
        self.code.take()
    }

    pub(super) fn abandon(&self) {
        self.progress.set(Progress::Final);
    }

    fn note_types(&self, stack: &Stack) {
        let (frame, mut tags) = (stack.innermost_frame().0, self.tags.borrow_mut());
        tags.resize(frame.len(), 0);
        tags.iter_mut().zip(frame).for_each(|(tags, slot)| *tags |= slot.get().tag());
    }
}

impl Jit {
    /// The address of the code for the site that the stack is at, if it has any by now.
    pub(super) fn code_at(&self, vm: &Vm, stack: &Stack) -> Option<usize> {
        let start = stack.instruction();
        let site = start.function().tier.site(start.index());
        if site.entry.get() == 0 {
            self.warm(vm, &site, stack);
        }
        let address = site.entry.get();
        if address != 0 && site.caution.get() != Caution::Blind {
            return Some(address);
        }
        start.patience.set(match site.progress.get() {
            Progress::Final => i32::from(i16::MAX),
            _ if self.is_forced.get() => FORCED,
            _ => WARM_UP,
        });
        // Blind code runs once. After that the interpreter takes notes for better.
        self.retired.borrow_mut().extend(site.uninstall());
        (address != 0).then_some(address)
    }

    fn warm(&self, vm: &Vm, site: &Rc<Site>, stack: &Stack) {
        site.note_types(stack);
        match site.progress.get() {
            Progress::Cold if self.is_forced.get() => self.compile(vm, site, stack.instruction()),
            Progress::Cold => site.progress.set(Progress::Idle),
            Progress::Idle => self.compile(vm, site, stack.instruction()),
            Progress::Compiling => self.tend(),
            Progress::Final => {}
        }
    }

    /// Counts a wrong guess by the code that begins at `start`. If it was about the registers that the code
    /// began with, `entered` has those.
    pub(super) fn note_wrong_guess(&self, vm: &Vm, start: &Instruction, entered: Option<&Stack>) {
        let site = start.function().tier.site(start.index());
        entered.inspect(|stack| site.note_types(stack));
        let count = site.wrong_guesses.get().saturating_add(1);
        site.wrong_guesses.set(count);
        let patience = if self.is_forced.get() { FORCED as u32 } else { PATIENCE };
        match site.progress.get() {
            Progress::Idle if count >= patience << (site.versions.get() / 2).min(20) => {
                self.compile(vm, &site, start)
            }
            Progress::Compiling => self.tend(),
            _ => {}
        }
    }

    fn compile(&self, vm: &Vm, site: &Rc<Site>, start: &Instruction) {
        if !self.has_room() {
            return;
        }
        let Some(mut job) = profile::job(vm, start, &site.tags.borrow()) else { return site.abandon() };
        let has_learnt = site.knowledge.replace(job.knowledge) != job.knowledge;
        job.caution = match site.caution.get() {
            _ if site.progress.get() == Progress::Cold => Caution::Blind,
            Caution::Blind => Caution::Bold,
            caution if has_learnt => caution,
            Caution::Bold => Caution::Wary,
            Caution::Wary => return site.abandon(),
        };
        site.caution.set(job.caution);
        site.versions.set(site.versions.get() + 1);
        site.progress.set(Progress::Compiling);
        self.submit(site, job);
        if self.is_forced.get() {
            vm.rt().in_engine(|| self.finish());
        }
    }
}
