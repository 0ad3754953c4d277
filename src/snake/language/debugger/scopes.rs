//! The groups of variables that a frame sees.

use super::frames::Surroundings;
use super::parts::{Absence, Part, PartReader, Style, Target};
use crate::runtime::{FrameRef, Result};
use crate::snake::bytecode::{Constant, Literal, LocalRole};
use crate::snake::driver::ConstantFormula;
use crate::snake::language::Snake;
use crate::snake::vm::base::Owner;
use crate::snake::vm::loader::literal_value;
use crate::snake::vm::state::{GlobalVariable, Instance, SELF_VARIABLE, Script};
use crate::snake::vm::values::tag;
use foldhash::{HashMap, HashSet};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub enum ScopeKind {
    Locals,
    Captures,
    /// `self`, and the top-level variables of the frame's own file.
    Fields,
    Components,
    /// That file's constants, and the variables and constants of the modules that it imports.
    Globals,
}

impl ScopeKind {
    pub const ALL: [(ScopeKind, &str); 5] = [
        (ScopeKind::Locals, "Locals"),
        (ScopeKind::Captures, "Captures"),
        (ScopeKind::Fields, "Fields"),
        (ScopeKind::Components, "Components"),
        (ScopeKind::Globals, "Globals"),
    ];
}

impl Snake {
    /// Their names are distinct.
    pub(super) fn variables_in(&self, frame: FrameRef, scope: ScopeKind) -> Result<Vec<Part>> {
        let around = self.surroundings_of(frame)?;
        let entity = around.running.get(SELF_VARIABLE);
        Ok(match scope {
            ScopeKind::Locals if self.is_compiled(frame) => {
                let target = Target::Fixed("in machine code");
                vec![Part {
                    name: "(locals)".into(),
                    value: Err(Absence::Compiled),
                    style: Style::Plain,
                    target,
                }]
            }
            ScopeKind::Locals | ScopeKind::Captures => {
                self.own_variables(frame, scope == ScopeKind::Captures)?
            }
            ScopeKind::Fields => {
                let this_entity =
                    entity.is(tag::ENTITY).then(|| Part::new("self", entity, Target::Fixed("a constant")));
                let fields =
                    around.home(&self.vm).map(|home| variables_of(&home, |field| !field.global.constant));
                this_entity.into_iter().chain(fields.unwrap_or_default()).collect()
            }
            ScopeKind::Components if entity.is(tag::ENTITY) => {
                PartReader { vm: &self.vm, owner: around.running.owner }.components(entity.bits())
            }
            ScopeKind::Components => Vec::new(),
            ScopeKind::Globals => self.globals(&around),
        })
    }

    /// One that another hides is called `n (hidden)`, and one that two hide `n (hidden 2)`.
    fn own_variables(&self, frame: FrameRef, are_captures: bool) -> Result<Vec<Part>> {
        let locals =
            self.locals_of(frame, |variable| (variable.role == LocalRole::Capture) == are_captures)?;
        let mut later_uses: HashMap<String, usize> = HashMap::default();
        let mut parts = Vec::with_capacity(locals.len());
        for local in locals.into_iter().rev() {
            let variable = local.variable;
            let hiders = later_uses.entry(variable.name.clone()).or_default();
            let name = match *hiders {
                0 => variable.name.clone(),
                1 => format!("{} (hidden)", variable.name),
                count => format!("{} (hidden {count})", variable.name),
            };
            *hiders += 1;
            let style = variable.members.clone().map_or(Style::Plain, Style::Members);
            parts.push(Part { name, value: local.value, style, target: Target::Local(variable) });
        }
        parts.reverse();
        Ok(parts)
    }

    /// A module's name that is taken gets the module's path before it.
    fn globals(&self, around: &Surroundings) -> Vec<Part> {
        let mut parts = self.folded_constants(&around.script);
        if let Some(home) = around.home(&self.vm) {
            parts.extend(variables_of(&home, |variable| variable.global.constant));
        }

        let version = around.script.current();
        let mut taken: HashSet<String> = parts.iter().map(|part| part.name.clone()).collect();
        taken.extend(version.by_name.keys().cloned());
        for (path, id) in &version.imports {
            let module = self.vm.instances.get(Owner::Shared(*id)).filter(|module| module.script.has_code());
            let Some(module) = module else { continue };
            for mut part in
                variables_of(&module, |_| true).into_iter().chain(self.folded_constants(&module.script))
            {
                if !taken.insert(part.name.clone()) {
                    part.name = format!("{path}.{}", part.name);
                }
                parts.push(part);
            }
        }
        parts
    }

    /// The script's constants that are no variables, since the compiler has put their values into its code.
    fn folded_constants(&self, script: &Script) -> Vec<Part> {
        let Some(version) = self.relinkable.version_with(script.id, &script.current().module) else {
            return Vec::new();
        };
        self.relinkable.with_code(script.id, &version, |code| {
            let part_of = |(formula, constant): &(_, Constant)| {
                let ConstantFormula::Named(name) = formula else { return None };
                let value = literal_value(&self.vm.memory, &Literal::Constant(constant.clone())).ok()?;
                Some(Part::new(name, value, Target::Fixed("a constant")))
            };
            code.constants.entries.iter().filter_map(part_of).collect()
        })
    }
}

fn variables_of(instance: &Rc<Instance>, is_wanted: impl Fn(&GlobalVariable) -> bool) -> Vec<Part> {
    let part_of = |variable: &GlobalVariable| Part {
        name: variable.global.name.clone(),
        value: Some(instance.get(variable.index))
            .filter(|value| !value.is_none())
            .ok_or(Absence::NotComputed),
        style: Style::of_variable(variable.enumeration.as_ref(), variable.schema.as_deref()),
        target: match variable.global.constant {
            true => Target::Fixed("a constant"),
            false => Target::Variable(instance.clone(), variable.index),
        },
    };
    instance.script.current().variables.iter().filter(|variable| is_wanted(variable)).map(part_of).collect()
}
