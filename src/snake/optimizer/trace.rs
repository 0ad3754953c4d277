//! A record of what `simplify` has done to one function, by which `stops` and `derivation` find their way back.

use super::ir::{IrConstant, IrFunction, IrOperand, Register};

/// What a pass that removes instructions has done with one.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Kept,
    /// Nothing needs what it does.
    Useless,
    /// The instruction before it now does its work.
    Merged,
    /// The later instruction with this index does.
    Absorbed(u32),
}

/// A register that holds a copy, with its original.
pub type KnownCopy = (Register, IrOperand<IrConstant>);

/// Some moves have gone from before an `IfOwnMethod` to before its call.
#[derive(Clone, Copy)]
pub struct Sinking {
    pub test: usize,
    pub moves: usize,
    pub call: usize,
}

#[derive(Default)]
pub struct Trace {
    pub first_removal: Removal,
    /// The code after that.
    pub middle: Option<IrFunction<IrConstant>>,
    /// The copies that are known before each of its instructions.
    pub copies: Vec<Vec<KnownCopy>>,
    pub second_removal: Removal,
    pub sinkings: Vec<Sinking>,
    /// By the number that each register had at first.
    pub final_registers: Vec<Option<Register>>,
}

impl Trace {
    pub fn middle(&self) -> &IrFunction<IrConstant> {
        self.middle.as_ref().expect("the function has been simplified")
    }

    pub fn final_register(&self, register: Register) -> Option<Register> {
        self.final_registers[register as usize]
    }

    /// What the register is a copy of before this instruction of the middle code. Later reads have gone there.
    pub fn original_of(&self, index: usize, register: Register) -> Option<IrOperand<IrConstant>> {
        self.copies[index].iter().find(|(copy, _)| *copy == register).map(|&(_, original)| original)
    }

    fn sinking_at(&self, index: usize) -> Option<Sinking> {
        let next = self.sinkings.partition_point(|sinking| sinking.call <= index);
        self.sinkings.get(next).copied().filter(|sinking| sinking.test - sinking.moves <= index)
    }

    /// For an instruction that is not one of the moves.
    pub fn index_before_sinking(&self, index: usize) -> usize {
        index + self.sinking_at(index).map_or(0, |sinking| sinking.moves)
    }

    /// The lowered instruction that one of the simplified code has come from. `None` for one of the moves.
    pub fn lowered_origin_of(&self, index: usize) -> Option<usize> {
        self.gap_before_sinking(index)?;
        Some(self.first_removal.origin_of(self.second_removal.origin_of(self.index_before_sinking(index))))
    }

    /// Which instruction was next, for a frame that now runs this one next. `None` for one of the moves.
    pub fn gap_before_sinking(&self, index: usize) -> Option<usize> {
        match self.sinking_at(index) {
            Some(Sinking { test, moves, .. }) if index == test - moves => Some(index),
            Some(Sinking { moves, call, .. }) if index >= call - moves => None,
            _ => Some(self.index_before_sinking(index)),
        }
    }
}

/// One pass that has removed instructions. Each answer is an index from before it.
#[derive(Default)]
pub struct Removal {
    fates: Vec<Fate>,
    /// Both by an index from after the pass.
    origins: Vec<usize>,
    gaps: Vec<Option<usize>>,
}

impl Removal {
    /// `is_target` is from before the pass.
    pub fn new(fates: Vec<Fate>, is_target: &[bool]) -> Self {
        let (mut origins, mut gaps) = (Vec::new(), Vec::new());
        let mut gap = Some(0);
        // The last instruction that does the work of one which has been passed.
        let mut last_absorber = 0;
        for (index, &fate) in fates.iter().enumerate() {
            if is_target[index] {
                gap = Some(index);
            }
            match fate {
                Fate::Kept => {
                    origins.push(index);
                    gaps.push(gap);
                    gap = (last_absorber <= index).then_some(index + 1);
                }
                Fate::Merged if gap == Some(index) => gap = Some(index + 1),
                Fate::Absorbed(absorber) => last_absorber = last_absorber.max(absorber as usize),
                Fate::Merged | Fate::Useless => {}
            }
        }
        Self { fates, origins, gaps }
    }

    pub fn origin_of(&self, index: usize) -> usize {
        self.origins[index]
    }

    /// The earliest instruction that may be next in the old code, with the same values, whenever this one is next in the
    /// new. `None` between an instruction that was absorbed and the one that does its work.
    pub fn gap_before(&self, index: usize) -> Option<usize> {
        self.gaps[index]
    }

    /// This takes an index from before the pass.
    pub fn was_useless(&self, index: usize) -> bool {
        self.fates[index] == Fate::Useless
    }
}
