//! Works the folded constants of old code out again, from the values that a new version gives their names.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::folding;
use crate::snake::bytecode::Constant;
use crate::snake::linker::{ConstantFormula, LiveConstants};

/// The names are those of top-level constants that the old code depends on.
#[derive(Default)]
pub struct Refolded {
    pub constants: LiveConstants,
    /// Those that have a new value in `constants`.
    pub changed: BTreeSet<String>,
    /// Those that keep their old value, since some formula cannot be folded with the new one.
    pub stuck: BTreeSet<String>,
    /// Those that keep their old value, since the new version has no scalar constant of that name.
    pub gone: BTreeSet<String>,
}

/// `is_used` says whether the code refers to an entry itself.
pub fn refold(
    old: &LiveConstants,
    values: &HashMap<&str, &Constant>,
    is_used: impl Fn(usize) -> bool,
) -> Refolded {
    let is_needed = with_operands(old, (0..old.entries.len()).map(is_used).collect());
    let mut result = Refolded::default();
    // A name is given up for all of its uses or none, so that the code sees one value of it.
    loop {
        let has_failed = result.fold_all(old, values, &is_needed);
        let is_to_blame = with_operands(old, has_failed);
        let blamed =
            old.entries.iter().zip(is_to_blame).filter_map(|((formula, _), is_to_blame)| match formula {
                ConstantFormula::Named(name) if is_to_blame && result.changed.contains(name) => {
                    Some(name.clone())
                }
                _ => None,
            });
        let blamed: Vec<_> = blamed.collect();
        if blamed.is_empty() {
            return result;
        }
        result.stuck.extend(blamed);
    }
}

impl Refolded {
    /// Gives, for each entry, whether it could not be folded.
    fn fold_all(
        &mut self,
        old: &LiveConstants,
        values: &HashMap<&str, &Constant>,
        is_needed: &[bool],
    ) -> Vec<bool> {
        self.constants = old.clone();
        self.changed.clear();
        let mut has_failed = vec![false; old.entries.len()];
        for (index, (formula, before)) in
            old.entries.iter().enumerate().filter(|(index, _)| is_needed[*index])
        {
            let value_of = |operand: &usize| &self.constants.entries[*operand].1;
            let value = match formula {
                ConstantFormula::Unary(operator, operand) => folding::unary(*operator, value_of(operand)),
                ConstantFormula::Arithmetic(operator, left, right) => {
                    folding::arithmetic(*operator, value_of(left), value_of(right))
                }
                ConstantFormula::Named(name) if !self.stuck.contains(name) => {
                    Some(self.value_of_name(name, before, values).clone())
                }
                ConstantFormula::Named(_) | ConstantFormula::Fixed => continue,
            };
            match value {
                Some(value) => self.constants.entries[index].1 = value,
                None => has_failed[index] = true,
            }
        }
        has_failed
    }

    fn value_of_name<'a>(
        &mut self,
        name: &str,
        before: &'a Constant,
        values: &HashMap<&str, &'a Constant>,
    ) -> &'a Constant {
        let Some(&value) = values.get(name) else {
            self.gone.insert(name.to_owned());
            return before;
        };
        if value != before {
            self.changed.insert(name.to_owned());
        }
        value
    }
}

/// Extends a choice of entries to all that they are worked out from.
fn with_operands(constants: &LiveConstants, mut is_chosen: Vec<bool>) -> Vec<bool> {
    for (index, (formula, _)) in constants.entries.iter().enumerate().rev() {
        match *formula {
            _ if !is_chosen[index] => {}
            ConstantFormula::Unary(_, operand) => is_chosen[operand] = true,
            ConstantFormula::Arithmetic(_, left, right) => {
                is_chosen[left] = true;
                is_chosen[right] = true;
            }
            ConstantFormula::Named(_) | ConstantFormula::Fixed => {}
        }
    }
    is_chosen
}
