//! Declares classes, and follows their lines of inheritance, which may lead through other modules.

use std::borrow::Cow;

use super::{CallShape, ClassOutline, FilePosition, ImportTargets, Linker, ModuleNode};
use crate::snake::bytecode::limits::MAX_CLASS_DEPTH;
use crate::snake::bytecode::{BASIC_TYPES, Class, FunctionForm, FunctionKind, INIT_METHOD, ValueType};

/// A class and its bases, the class first.
pub struct Lineage<'a> {
    /// Each with its name.
    pub classes: Vec<(String, Cow<'a, ClassOutline>)>,
    pub end: LineageEnd,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LineageEnd {
    /// The last class has no base.
    Root,
    /// Its base could not be found.
    Unknown,
    /// It comes back on itself, or is longer than the limit.
    Endless,
}

impl Lineage<'_> {
    /// The nearest method of this name. Its shape is `None` if a syntax error hid its parameters.
    pub fn method(&self, name: &str) -> Option<Option<CallShape>> {
        self.classes.iter().find_map(|(_, class)| class.method(name))
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.classes.iter().flat_map(|(_, class)| &class.fields).map(String::as_str)
    }

    pub fn methods(&self) -> impl Iterator<Item = &str> {
        self.classes.iter().flat_map(|(_, class)| &class.methods).map(|(name, _)| name.as_str())
    }

    /// The function that makes an object takes what `init` does. This is `None` if that is unknown.
    pub fn constructor(&self) -> Option<CallShape> {
        let without_init = (self.end == LineageEnd::Root).then(CallShape::default);
        let init = self.method(INIT_METHOD).unwrap_or(without_init)?;
        Some(CallShape { form: FunctionForm { kind: FunctionKind::Plain, ..init.form }, ..init })
    }

    /// The same without its first class.
    pub fn of_base(mut self) -> Self {
        self.classes.drain(..self.classes.len().min(1));
        self
    }
}

impl<'a> Linker<'a> {
    /// Adds a class with no base and no members, and gives its index. Its function is declared apart.
    pub fn declare_class(&mut self, name: &str, place: FilePosition) -> Result<usize, String> {
        if BASIC_TYPES.contains(&name) {
            return Err(format!("`{name}` is the name of a built-in type"));
        }
        if self.class_indices.contains_key(name) {
            return Err(format!("the class `{name}` is already declared"));
        }

        let FilePosition { file, position } = place;
        let index = self.program.classes.len();
        let (fields, methods) = (Vec::new(), Vec::new());
        self.program.classes.push(Class {
            name: name.to_owned(),
            base: None,
            fields,
            methods,
            file,
            position,
        });
        self.class_indices.insert(name.to_owned(), index);
        Ok(index)
    }

    pub fn class_index(&self, name: &str) -> Option<usize> {
        self.class_indices.get(name).copied()
    }

    /// That of a class which the script can name.
    pub fn lineage(&self, class: &ValueType) -> Lineage<'a> {
        let mut classes = Vec::new();
        let mut next = class.clone();
        // The module whose names `next` is among. `None` is the script itself.
        let mut home = None;
        let end = loop {
            let Some((found_in, outline)) = self.find_class(home, &next) else { break LineageEnd::Unknown };
            let base = outline.base.clone();
            classes.push((next.name, outline));
            match base {
                None => break LineageEnd::Root,
                Some(_) if classes.len() == MAX_CLASS_DEPTH => break LineageEnd::Endless,
                Some(base) => (home, next) = (found_in, base),
            }
        };
        Lineage { classes, end }
    }

    fn find_class(
        &self,
        home: Option<&'a ModuleNode>,
        class: &ValueType,
    ) -> Option<(Option<&'a ModuleNode>, Cow<'a, ClassOutline>)> {
        let in_node = |node: &'a ModuleNode| {
            Some((Some(node), Cow::Borrowed(node.interface.classes.get(&class.name)?)))
        };
        let in_import = |imports: &ImportTargets, path: &String| {
            in_node(&self.imports.scope?.graph[*imports.get(path)?.as_ref().ok()?])
        };
        match (home, &class.module) {
            (None, None) => {
                Some((None, Cow::Owned(self.outline(&self.program.classes[self.class_index(&class.name)?]))))
            }
            (None, Some(path)) => in_import(self.imports.scope?.imports, path),
            (Some(node), Some(path)) => in_import(&node.imports, path),
            (Some(node), None) => in_node(node).or_else(|| {
                node.interface.open_imports.iter().find_map(|path| in_import(&node.imports, path))
            }),
        }
    }
}
