//! Declaring components, structs, classes and enums. A refused declaration changes nothing.

use super::parser::DeclarationParser;
use super::{Api, Class, Component, Item, Lister, Locator, Type};
use crate::runtime::base::{Error, Result};
use crate::runtime::layout::{
    Enum, Field, Layout, MAX_LAYOUT_DEPTH, MAX_STRUCT_BYTES, ObjectType, StructType, TypeNumber,
};
use crate::support::suggestion;
use std::sync::Arc;

/// A field as the engine describes it.
pub struct FieldDeclaration<'a> {
    pub name: &'a str,
    pub layout: &'a str,
    pub offset: usize,
}

impl Api {
    pub fn parse_layout(&self, text: &str) -> Result<Layout> {
        DeclarationParser::whole(text, self, DeclarationParser::layout)
    }

    pub fn parse_type(&self, text: &str) -> Result<Type> {
        DeclarationParser::whole(text, self, DeclarationParser::ty)
    }

    pub fn parse_fields(&self, owner: &str, fields: &[FieldDeclaration]) -> Result<Vec<Field>> {
        let parse = |field: &FieldDeclaration| {
            let layout =
                self.parse_layout(field.layout).map_err(|e| e.about(format!("{owner}.{}", field.name)))?;
            Ok(Field { name: field.name.to_owned(), layout, offset: field.offset, read_only: false })
        };
        fields.iter().map(parse).collect()
    }

    pub fn bind_component(&mut self, name: &str, fields: Vec<Field>, locator: Locator) -> Result<()> {
        let name = DeclarationParser::whole(name, self, DeclarationParser::name)?.to_owned();
        self.check_unclaimed(&name)?;
        let standard = self.check_fields(&name, &fields)?;
        self.claim(&name, Item::Component(self.components.len()))?;
        let component =
            Component { name, fields, properties: Vec::new(), methods: Vec::new(), locator, lister: None };
        self.components.push(Arc::new(component));
        self.add_standard_structs(standard);
        Ok(())
    }

    /// Adds fields to a component.
    pub fn bind_fields(&mut self, component: &str, fields: Vec<Field>) -> Result<()> {
        let standard = self.check_fields(component, &fields)?;
        self.component_mut(component)?.fields.extend(fields);
        self.add_standard_structs(standard);
        Ok(())
    }

    pub fn set_lister(&mut self, component: &str, lister: Lister) -> Result<()> {
        self.component_mut(component)?.lister = Some(lister);
        Ok(())
    }

    pub fn bind_struct(
        &mut self,
        name: &str,
        fields: Vec<Field>,
        size: usize,
    ) -> Result<&'static StructType> {
        let name = self.new_type_name(name)?;
        let standard = self.check_fields(&name, &fields)?;
        let refusal = if fields.is_empty() {
            Some("it has no fields".to_owned())
        } else if size > MAX_STRUCT_BYTES {
            Some(format!("it has {size} bytes, and the most is {MAX_STRUCT_BYTES}"))
        } else if fields.iter().any(|field| field.layout.depth() >= MAX_LAYOUT_DEPTH) {
            Some(format!("types may lie at most {MAX_LAYOUT_DEPTH} deep inside each other"))
        } else if standard.iter().any(|standard| standard.name == name) {
            Some("one of its fields has a type of the same name".to_owned())
        } else {
            None
        };
        if let Some(cause) = refusal {
            return Err(Error::argument(format!("cannot declare the struct '{name}': {cause}")));
        }

        let declared = StructType::intern(&name, size, fields)?;
        self.add_standard_structs(standard);
        self.add_struct(declared)?;
        Ok(declared)
    }

    pub fn bind_class(&mut self, name: &str, base: Option<&str>) -> Result<&'static ObjectType> {
        let name = self.new_type_name(name)?;
        let base = base.map(|base| {
            self.class(base).map(|class| class.ty).ok_or_else(|| {
                let hint = suggestion(base, self.classes.iter().map(|class| class.ty.name.as_str()));
                Error::not_found(format!("the class '{base}' must be declared before '{name}'{hint}"))
            })
        });

        let ty = ObjectType::class(&name, base.transpose()?)?;
        self.claim_type(&name, ty.number, Item::Class(self.classes.len()))?;
        self.classes.push(Arc::new(Class { ty, properties: Vec::new(), methods: Vec::new() }));
        Ok(ty)
    }

    pub fn bind_enum(&mut self, name: &str, members: Vec<(String, i64)>, is_flags: bool) -> Result<()> {
        let name = DeclarationParser::whole(name, self, DeclarationParser::path)?;
        check_not_built_in(&name)?;
        self.check_members(&name, members.iter().map(|(member, _)| member.as_str()))?;
        self.claim(&name, Item::Enum(self.enums.len()))?;
        self.enums.push(Arc::new(Enum { name, members, is_flags }));
        Ok(())
    }

    fn new_type_name(&self, name: &str) -> Result<String> {
        let name = DeclarationParser::whole(name, self, DeclarationParser::name)?.to_owned();
        check_not_built_in(&name)?;
        self.check_unclaimed(&name)?;
        Ok(name)
    }

    fn check_unclaimed(&self, name: &str) -> Result<()> {
        match self.item(name) {
            None | Some(Item::Prefix) => Ok(()),
            Some(_) => Err(Error::argument(format!("'{name}' is already declared"))),
        }
    }

    /// Returns the standard structs that the fields bring with them.
    fn check_fields(&self, owner: &str, fields: &[Field]) -> Result<Vec<&'static StructType>> {
        self.check_members(owner, fields.iter().map(|field| field.name.as_str()))?;
        self.undeclared_standard_structs(fields.iter().filter_map(|field| field.layout.innermost_struct()))
    }

    /// Those of the structs that a declaration is the first to use. It fails if the engine has taken the name of one.
    pub(super) fn undeclared_standard_structs(
        &self,
        used: impl IntoIterator<Item = &'static StructType>,
    ) -> Result<Vec<&'static StructType>> {
        let mut undeclared = Vec::new();
        for declared in used {
            if self.type_item(declared.number).is_none() && !undeclared.contains(&declared) {
                let about = format!("'{}' needs the name {}", declared.spelling(), declared.name);
                self.check_unclaimed(&declared.name).map_err(|error| error.about(about))?;
                undeclared.push(declared);
            }
        }
        Ok(undeclared)
    }

    pub(super) fn add_standard_structs(&mut self, structs: Vec<&'static StructType>) {
        for declared in structs {
            // This fails only if the declaration that uses the struct has just taken its name. Its values are then
            // refused as undeclared.
            let _ = self.add_struct(declared);
        }
    }

    fn add_struct(&mut self, declared: &'static StructType) -> Result<()> {
        self.claim_type(&declared.name, declared.number, Item::Struct(self.structs.len()))?;
        self.structs.push(declared);
        Ok(())
    }

    fn claim_type(&mut self, name: &str, number: TypeNumber, item: Item) -> Result<()> {
        self.claim(name, item)?;
        if self.types.len() <= number.index() {
            self.types.resize(number.index() + 1, None);
        }
        self.types[number.index()] = Some(item);
        Ok(())
    }
}

fn check_not_built_in(name: &str) -> Result<()> {
    if Type::BUILT_IN.iter().any(|ty| ty.name() == name) {
        return Err(Error::argument(format!("'{name}' is a built-in type")));
    }
    Ok(())
}
