//! Works out the type of each top-level variable and field, and how it gets its first value.

use super::FileResolver;
use crate::snake::bytecode::limits::MAX_LITERAL_DEPTH;
use crate::snake::bytecode::{Annotation, Annotations, Initial, Literal, ValueType};
use crate::snake::linker::{CallShape, Linker};
use crate::snake::names::generated;
use crate::snake::syntax::Diagnostics;
use crate::snake::syntax::ast::{Declarator, Expression, ExpressionKind};
use crate::support::plural::with_article;

impl FileResolver<'_> {
    /// Gives the default as data if it can be that, and adds what is known of the type to the annotations.
    pub(super) fn literal_default(
        &self,
        declarator: &Declarator,
        annotations: &mut Annotations,
        linker: &Linker,
        errors: &mut Diagnostics,
    ) -> Option<Literal> {
        // An error in the type is reported with the other names of the declaration.
        let ty = declarator.ty.and_then(|written| linker.resolve_type(written, self.ignore_case).ok());
        if let Some(ty) = &ty {
            annotations.others.push(Annotation::of_type(Annotation::CHECKED_TYPE, ty));
        } else if let Some(enumeration) = declarator.value.and_then(|value| self.enum_of(value, linker, 1)) {
            annotations.others.push(Annotation::of_type(Annotation::ENUM_OF_DEFAULT, &enumeration));
        }

        let Some(value) = declarator.value else {
            return Some(ty.map_or_else(|| annotations.implicit_default(), |ty| linker.zero_of(&ty)));
        };
        let literal = self.folder(linker).literal(value)?;
        let Some(ty) = ty else { return Some(literal) };
        linker.fit_literal(&ty, &literal).or_else(|| {
            let (name, wanted) = (declarator.name.text, ty.described());
            let problem = match literal.type_name() {
                "array" if ty.item.is_some() => {
                    format!("`{name}` must be {wanted}, and an item is of another type")
                }
                given => format!("`{name}` must be {wanted}, not {}", with_article(given)),
            };
            errors.report_with_focus(value.span, value.focus, problem);
            Some(literal)
        })
    }

    /// Declares the function that computes a default. `variable` is what that is named for.
    pub(super) fn computed_default(
        &self,
        variable: &str,
        declarator: &Declarator,
        linker: &mut Linker,
        errors: &mut Diagnostics,
    ) -> Option<Initial> {
        let place = self.place_of(declarator.name, errors);
        match linker.declare_function(
            &generated::default_of(variable),
            Some(CallShape::default()),
            place,
            false,
        ) {
            Ok(function) => Some(Initial::Computed(function.index)),
            Err(problem) => {
                errors.report(declarator.name.span, problem);
                None
            }
        }
    }

    /// The enum, if the expression is one of its members; or an array of it, if that has only such items.
    fn enum_of(&self, value: &Expression, linker: &Linker, depth: usize) -> Option<ValueType> {
        if let ExpressionKind::Array([first, others @ ..]) = value.kind
            && depth < MAX_LITERAL_DEPTH
        {
            let item = self.enum_of(first, linker, depth + 1)?;
            let are_alike =
                others.iter().all(|other| self.enum_of(other, linker, depth + 1).as_ref() == Some(&item));
            return are_alike.then(|| ValueType { item: Some(Box::new(item)), ..ValueType::named("array") });
        }
        let ExpressionKind::Member { base, .. } = value.kind else { return None };
        let ty = linker.declared_type(&super::expressions::dotted_text(base)?, self.ignore_case)?;
        linker.enumeration(&ty).map(|_| ty)
    }
}
