//! Checks a variable's annotations as far as the engine's names allow. What they say of types is checked at load.

use foldhash::HashSet;

use super::Linker;
use crate::snake::bytecode::{Annotation, AnnotationMeaning, Annotations};
use crate::snake::names::{GENERATED_MARK, did_you_mean};
use crate::snake::syntax::Diagnostics;
use crate::snake::syntax::ast::{AnnotationKind, AnnotationNode};

impl Linker<'_> {
    /// Those that have an error are left out.
    pub fn annotations(&self, written: &[AnnotationNode], errors: &mut Diagnostics) -> Annotations {
        let mut annotations = Annotations::default();
        let mut given = HashSet::default();
        for node in written {
            match node.kind {
                AnnotationKind::Entity => annotations.entity = true,
                AnnotationKind::Range { low, high } => annotations.range = Some((low, high)),
                AnnotationKind::Tooltip(text) => annotations.tooltip = Some(text.to_owned()),
                AnnotationKind::Other { name, name_span, arguments } => {
                    let arguments = arguments.iter().map(|&argument| argument.into()).collect();
                    let annotation = Annotation { name: name.to_owned(), arguments };
                    match self.check_annotation(&annotation, &mut given) {
                        Ok(()) => annotations.others.push(annotation),
                        Err(problem) => errors.report(name_span, problem),
                    }
                }
            }
        }
        annotations
    }

    /// `given` has the name of each earlier one, with the member that it is about.
    fn check_annotation(
        &self,
        annotation: &Annotation,
        given: &mut HashSet<(String, Option<String>)>,
    ) -> Result<(), String> {
        let name = &annotation.name;
        let meaning = annotation.meaning()?;
        if meaning == AnnotationMeaning::Attribute {
            return self.check_attribute(name);
        }
        let is_new = given.insert((name.clone(), meaning.member().map(str::to_owned)));
        if is_new { Ok(()) } else { Err(format!("`@{name}` is given twice")) }
    }

    fn check_attribute(&self, name: &str) -> Result<(), String> {
        // With no declarations at hand, a capital is taken for a promise that the engine has it.
        let is_promised = self.lacks_declarations() && name.starts_with(char::is_uppercase);
        if is_promised || self.engine().attributes().any(|declared| declared == name) {
            return Ok(());
        }
        if name == "order" {
            return Err("`@order` is about the whole script, so it stands alone: `@order(-10);`".to_owned());
        }
        let own = Annotation::OWN.into_iter().map(|(own, _)| own).filter(|own| !own.contains(GENERATED_MARK));
        let known = own.chain(self.engine().attributes());
        Err(format!("unknown annotation `@{name}`{}", did_you_mean(name, known)))
    }
}
