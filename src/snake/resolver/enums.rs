//! Declares enums, whose members are constants.

use foldhash::HashSet;

use super::{DefinitionKind, FileResolver};
use crate::snake::bytecode::{BASIC_TYPES, Constant, Enumeration};
use crate::snake::linker::Linker;
use crate::snake::syntax::Diagnostics;
use crate::snake::syntax::ast::{Declarator, EnumDeclaration};

impl<'a> FileResolver<'a> {
    pub(super) fn declare_enum(
        &mut self,
        declaration: EnumDeclaration<'a>,
        linker: &mut Linker,
        errors: &mut Diagnostics,
    ) {
        let name = declaration.name;
        let mut members = Vec::new();
        let mut names = HashSet::default();
        for member in declaration.members {
            let number = self.number_of(member, &members, linker, errors);
            if names.insert(member.name.text) {
                members.push((member.name.text.to_owned(), number));
            } else {
                errors.report(member.name.span, format!("`{}` is already in this enum", member.name.text));
            }
        }

        let declared = if BASIC_TYPES.contains(&name.text) {
            Err(format!("`{}` is the name of a built-in type", name.text))
        } else {
            let enumeration = Enumeration { name: name.text.to_owned(), members };
            linker.declare_enum(name.text, enumeration, self.place_of(name, errors), self.ignore_case)
        };
        self.record(name, DefinitionKind::Enum, declared, errors);
    }

    /// A member with no value of its own follows the one before it, and the first is 0.
    fn number_of(
        &self,
        member: &Declarator,
        earlier: &[(String, i64)],
        linker: &Linker,
        errors: &mut Diagnostics,
    ) -> i64 {
        let following = earlier.last().map_or(Some(0), |(_, number)| number.checked_add(1));
        let Some(value) = member.value else {
            if following.is_none() {
                errors.report(member.name.span, "no int follows the member before this one; give it a value");
            }
            return following.unwrap_or_default();
        };
        match self.early_folder(linker).among(earlier).constant(value) {
            Some(Constant::Int(number)) => number,
            _ => {
                let problem = "a member's value must be an int, made of literals and of constants above it in this file";
                errors.report_with_focus(value.span, value.focus, problem);
                following.unwrap_or_default()
            }
        }
    }
}
