//! Tells the linker the types that a file writes on its functions, variables and fields, for the checker of any file that
//! uses those.

use super::FileResolver;
use crate::snake::bytecode::ValueType;
use crate::snake::linker::{Linker, Signature, TopLevelKind, TypedParameter};
use crate::snake::names::generated;
use crate::snake::syntax::ast::{FunctionDeclaration, TypeNode};

impl FileResolver<'_> {
    pub(super) fn declare_types(&self, linker: &mut Linker) {
        for function in self.tree.functions().chain(self.tree.classes().flat_map(|class| class.methods)) {
            self.declare_signature(function, linker);
        }
        for variable in self.tree.global_declarators() {
            if let Some(ty) = self.outline_of(variable.ty, linker) {
                linker.types.variables.insert(variable.name.text.to_owned(), ty);
            }
        }
        for class in self.tree.classes() {
            for field in class.field_declarators() {
                if let Some(ty) = self.outline_of(field.ty, linker) {
                    linker.types.variables.insert(generated::member(class.name.text, field.name.text), ty);
                }
            }
        }
    }

    fn declare_signature(&self, function: &FunctionDeclaration, linker: &mut Linker) {
        let Some(index) = self.resolution.declared_index(function.name, TopLevelKind::Function) else {
            return;
        };
        if function.result.is_none() && function.parameters.iter().all(|parameter| parameter.ty.is_none()) {
            return;
        }

        let mut parameters = Vec::new();
        for parameter in function.parameters.iter().filter(|parameter| !parameter.is_rest) {
            parameters.push(TypedParameter {
                name: parameter.name.text.to_owned(),
                ty: self.outline_of(parameter.ty, linker),
                has_default: parameter.default.is_some(),
            });
        }
        let signature = Signature { parameters, result: self.outline_of(function.result, linker) };
        linker.types.functions.insert(linker.program.functions[index as usize].name.clone(), signature);
    }

    /// An interface is made without the file's imports, so a name from one of those is left for its reader to find.
    fn outline_of(&self, written: Option<&TypeNode>, linker: &Linker) -> Option<ValueType> {
        let written = written?;
        let named = linker.declared_type(written.name.text, self.ignore_case);
        let named = named.unwrap_or_else(|| self.unresolved_type(written.name.text, linker));
        let item = self.outline_of(written.item, linker).map(Box::new);
        Some(ValueType { item, is_nullable: written.is_nullable, ..named })
    }

    /// A type's name, with the path of its module in the place of what an `as` has declared.
    pub(super) fn unresolved_type(&self, name: &str, linker: &Linker) -> ValueType {
        if let Some((first, rest)) = name.split_once('.')
            && let Some(alias) = linker.lookup(first, self.ignore_case)
            && alias.kind == TopLevelKind::Module
        {
            return ValueType {
                module: Some(linker.module_of(alias).0.to_owned()),
                ..ValueType::named(rest)
            };
        }
        ValueType::named(name)
    }
}
