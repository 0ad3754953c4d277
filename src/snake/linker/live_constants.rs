//! Scalar constants that a reload can change under a running task.
//!
//! The compiler folds a `const` into the code that uses it, so a task that is still in old code would never see an edit
//! to it. For a script that is loaded from source, each such value is therefore left to be bound at load, as one of the
//! engine's constants is, and the formula that gave it is kept. A reload works the formulas of old code out again.
//! Bytecode files have no place for this.

use foldhash::HashMap;

use super::{Linker, TopLevelId, TopLevelKind, TopLevelName};
use crate::snake::bytecode::{Atom, Constant};
use crate::snake::names::GENERATED_MARK;
use crate::snake::syntax::ast::{ArithmeticOperator, UnaryOperator};

/// How a value was worked out. The numbers are indices of earlier formulas.
#[derive(Clone, Debug)]
pub enum ConstantFormula {
    /// A top-level `const`.
    Named(String),
    /// An operand that depends on no `const`.
    Fixed,
    Unary(UnaryOperator, usize),
    Arithmetic(ArithmeticOperator, usize, usize),
}

#[derive(Clone, Debug, Default)]
pub struct LiveConstants {
    /// Each formula with its value. Every top-level scalar `const` has one.
    pub entries: Vec<(ConstantFormula, Constant)>,
}

impl LiveConstants {
    /// The index and value of the entry that one of a program's host constants stands for, unless that is the engine's.
    pub fn find(&self, host_constant: &str) -> Option<(usize, &Constant)> {
        let index: usize = host_constant.strip_prefix(GENERATED_MARK)?.parse().ok()?;
        Some((index, &self.entries.get(index)?.1))
    }

    /// The value of each top-level `const`.
    pub fn by_name(&self) -> HashMap<&str, &Constant> {
        let mut values = HashMap::default();
        for (formula, value) in &self.entries {
            if let ConstantFormula::Named(name) = formula {
                values.insert(name.as_str(), value);
            }
        }
        values
    }

    fn add(&mut self, formula: ConstantFormula, value: Constant) -> usize {
        self.entries.push((formula, value));
        self.entries.len() - 1
    }
}

/// The same, while a program is being linked.
#[derive(Default)]
pub(super) struct LiveConstantTable {
    pub constants: LiveConstants,
    /// The host constant that stands for each top-level `const`.
    declared: HashMap<TopLevelId, Atom>,
    /// The entry that each such host constant stands for.
    entries: HashMap<Atom, usize>,
}

impl Linker<'_> {
    /// Makes the program's constants live ones. This comes before any file is linked.
    pub fn keep_constants_live(&mut self) {
        self.live = Some(LiveConstantTable::default());
    }

    pub(super) fn declare_live_constant(&mut self, id: TopLevelId, name: &str, value: Constant) {
        let atom = self.live_constant(ConstantFormula::Named(name.to_owned()), value);
        if let Some(live) = &mut self.live {
            live.declared.insert(id, atom);
        }
    }

    /// How compiled source reads a top-level name, if that is a value.
    pub fn atom_of(&self, name: TopLevelName) -> Option<Atom> {
        match &self.live {
            Some(live) if name.kind == TopLevelKind::Constant => Some(live.declared[&name.id]),
            _ => name.atom(),
        }
    }

    /// The atom's value, if that is known at compile time. A reload may change that of a live constant.
    pub fn known_value(&self, atom: Atom) -> Option<&Constant> {
        if let Atom::Constant(index) = atom {
            return Some(&self.program.constants[index as usize]);
        }
        let live = self.live.as_ref()?;
        Some(&live.constants.entries[*live.entries.get(&atom)?].1)
    }

    /// The atom for a value that has been folded from operands whose values are known. `formula` is given the index of
    /// an entry for each of those.
    pub fn folded_constant<const N: usize>(
        &mut self,
        value: Constant,
        operands: [Atom; N],
        formula: impl FnOnce([usize; N]) -> ConstantFormula,
    ) -> Atom {
        let is_fixed = operands.iter().all(|operand| matches!(operand, Atom::Constant(_)));
        let Some(live) = self.live.as_mut().filter(|_| !is_fixed) else {
            return Atom::Constant(self.constant(value));
        };
        let operands = operands.map(|operand| match operand {
            Atom::Constant(index) => {
                live.constants.add(ConstantFormula::Fixed, self.program.constants[index as usize].clone())
            }
            _ => live.entries[&operand],
        });
        self.live_constant(formula(operands), value)
    }

    fn live_constant(&mut self, formula: ConstantFormula, value: Constant) -> Atom {
        let Some(live) = &mut self.live else { return Atom::Constant(self.constant(value)) };
        let index = live.constants.add(formula, value);
        let atom = Atom::HostConstant(self.program.host_constants.len() as u32);
        self.program.host_constants.push(format!("{GENERATED_MARK}{index}"));
        live.entries.insert(atom, index);
        atom
    }
}
