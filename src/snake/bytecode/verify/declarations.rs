//! The verifier's checks of classes, enums and modules.

use super::{Checked, Verifier, distinct, is_declarable, require, verify, within};
use crate::snake::bytecode::limits::MAX_FIELDS_OF_CLASS;
use crate::snake::bytecode::{Class, Enumeration, FunctionKind, ValueType, is_module_path, is_private};
use crate::snake::names::{GENERATED_MARK, is_name};

impl Verifier<'_> {
    pub(super) fn declarations(&self) -> Result<(), String> {
        let program = self.program;
        self.modules()?;
        let enum_names = program.enums.iter().map(|enumeration| &enumeration.name);
        let class_names = program.classes.iter().map(|class| &class.name);
        require(distinct(class_names.chain(enum_names)), "a class or an enum is defined twice")?;

        for enumeration in &program.enums {
            let name = &enumeration.name;
            self.enumeration(enumeration).map_err(|problem| format!("{problem}, in the enum `{name}`"))?;
        }
        for class in &program.classes {
            self.class(class).map_err(|problem| format!("{problem}, in the class `{}`", class.name))?;
        }
        for module in &program.embedded {
            require(module.program.embedded.is_empty(), "an embedded module embeds another")?;
            verify(&module.program)
                .map_err(|problem| format!("{problem}, in the module {:?}", module.path))?;
        }
        Ok(())
    }

    pub(super) fn is_known_type(&self, ty: &ValueType) -> bool {
        ty.module.as_deref().is_none_or(|path| self.module_paths.contains(path))
            && ty.item.as_deref().is_none_or(|item| self.is_known_type(item))
    }

    /// The type, if the text is only the name of one that may be a class or an enum.
    fn declared_type(&self, text: &str) -> Option<ValueType> {
        let is_only_a_name =
            |ty: &ValueType| ty.basic().is_none() && !ty.is_nullable && is_declarable(&ty.name);
        ValueType::parse(text).filter(|ty| is_only_a_name(ty) && self.is_known_type(ty))
    }

    fn modules(&self) -> Checked {
        let program = self.program;
        let imported = program.modules.iter().map(|module| &module.path);
        let embedded = program.embedded.iter().map(|module| &module.path);
        require(distinct(imported.clone()) && distinct(embedded.clone()), "a module is listed twice")?;
        require(imported.chain(embedded).all(|path| is_module_path(path)), "a module's path is malformed")?;
        require(
            program.modules.iter().all(|module| within(module.file, &program.files)),
            "a file does not exist",
        )?;

        require(distinct(&program.externs), "a name of a module is listed twice")?;
        for external in &program.externs {
            let name = &external.name;
            require(
                self.module_paths.contains(external.module.as_str()),
                "a name is of a module that is not imported",
            )?;
            let is_public = is_declarable(name) && !is_private(name) && !name.contains(GENERATED_MARK);
            require(is_public, "a name of a module is malformed or private")?;
        }
        Ok(())
    }

    fn enumeration(&self, enumeration: &Enumeration) -> Checked {
        require(self.declared_type(&enumeration.name).is_some(), "the name is malformed")?;
        let mut names = enumeration.members.iter().map(|(name, _)| name);
        require(distinct(names.clone()), "a member is defined twice")?;
        require(names.all(|name| is_name(name)), "a member's name is malformed")
    }

    fn class(&self, class: &Class) -> Checked {
        require(
            self.declared_type(&class.name).is_some_and(|ty| ty.module.is_none()),
            "the name is malformed",
        )?;
        require(within(class.file, &self.program.files), "the file does not exist")?;
        let is_class = |ty: ValueType| ty.module.is_some() || self.class_names.contains(ty.name.as_str());
        let base = class.base.as_deref();
        require(
            base.is_none_or(|base| self.declared_type(base).is_some_and(is_class)),
            "the base is no class",
        )?;

        require(class.fields.len() <= MAX_FIELDS_OF_CLASS, "there are too many fields")?;
        let field_names = class.fields.iter().map(|field| &field.name);
        let mut names = field_names.chain(class.methods.iter().map(|(name, _)| name));
        require(distinct(names.clone()), "a member is defined twice")?;
        require(names.all(|name| is_name(name)), "a member's name is malformed")?;

        for field in &class.fields {
            require(
                !field.constant && is_declarable(&field.name),
                "a field is a constant, or has a reserved name",
            )?;
            require(field.file == class.file, "a field is in another file than its class")?;
            self.global(field)?;
            require(field.initial.suits_a_field(), "a field's literal default is an array or a map")?;
        }
        let are_methods =
            class.methods.iter().all(|&(_, function)| self.has_kind(function, FunctionKind::Method));
        require(are_methods, "a method's function has no `this`")
    }
}
