//! Adding declarations. A refused one changes nothing.

use super::parser::DeclarationParser;
use super::{
    Api, Component, DeclaredConstant, DeclaredValue, Enum, Field, HostClosure, HostFunction, Item, Locator,
    Member, Param, Property, Type,
};
use crate::runtime::base::{Error, Result};
use crate::runtime::values::Value;
use crate::support::suggestion;
use std::sync::Arc;

impl Api {
    /// Declares a function or a component's method.
    pub fn bind(&mut self, declaration: &str, closure: HostClosure) -> Result<()> {
        let function = DeclarationParser::whole(declaration, self, |parser| parser.function(closure))?;
        if let Some((component, method)) = function.name.split_once(':') {
            self.component_lacking(component, method)?.methods.push(Arc::new(function));
        } else {
            self.claim(&function.name, Item::Function(self.functions.len()))?;
            self.functions.push(Arc::new(function));
        }
        Ok(())
    }

    pub fn bind_component(&mut self, name: &str, fields: Vec<Field>, locator: Locator) -> Result<()> {
        let name = DeclarationParser::whole(name, self, DeclarationParser::name)?.to_owned();
        self.check_members(&name, fields.iter().map(|field| field.name.as_str()))?;
        self.claim(&name, Item::Component(self.components.len()))?;
        let component = Component { name, fields, properties: Vec::new(), methods: Vec::new(), locator };
        self.components.push(Arc::new(component));
        Ok(())
    }

    pub fn bind_property(
        &mut self,
        declaration: &str,
        get: HostClosure,
        set: Option<HostClosure>,
    ) -> Result<()> {
        let (component, name, ty) = DeclarationParser::whole(declaration, self, |parser| {
            let component = parser.name()?.to_owned();
            parser.expect(".")?;
            let name = parser.name()?.to_owned();
            parser.expect(":")?;
            Ok((component, name, parser.ty()?))
        })?;
        let accessor = |params, results, closure| {
            Arc::new(HostFunction {
                name: format!("{component}.{name}"),
                params,
                variadic: false,
                results,
                closure,
            })
        };
        let value = Param { name: "value".into(), ty: ty.clone(), default: None };
        let get = accessor(vec![Param::entity()], vec![ty.clone()], get);
        let set = set.map(|set| accessor(vec![Param::entity(), value], Vec::new(), set));
        self.component_lacking(&component, &name)?.properties.push(Property { name, ty, get, set });
        Ok(())
    }

    pub fn bind_enum(&mut self, name: &str, members: Vec<(String, i64)>) -> Result<()> {
        let name = DeclarationParser::whole(name, self, DeclarationParser::path)?;
        if Type::BUILT_IN.iter().any(|ty| ty.name() == name) {
            return Err(Error::argument(format!("'{name}' is a built-in type")));
        }
        self.check_members(&name, members.iter().map(|(member, _)| member.as_str()))?;
        self.claim(&name, Item::Enum(self.enums.len()))?;
        self.enums.push(Arc::new(Enum { name, members }));
        Ok(())
    }

    pub fn bind_constant(&mut self, name: &str, value: Value) -> Result<()> {
        let name = DeclarationParser::whole(name, self, DeclarationParser::path)?;
        let Some(value) = DeclaredValue::new(value).filter(|literal| literal.value() != Value::Nil) else {
            return Err(Error::argument(format!("the constant '{name}' cannot be a {}", value.type_name())));
        };
        self.claim(&name, Item::Constant(self.constants.len()))?;
        self.constants.push(Arc::new(DeclaredConstant { name, value }));
        Ok(())
    }

    /// Takes `Component.Field`.
    pub fn set_read_only(&mut self, name: &str) -> Result<()> {
        let (component, field) = name.split_once('.').unwrap_or((name, ""));
        let component = self.component_mut(component)?;
        let Some(Member::Field(i)) = component.member(field) else {
            let hint = suggestion(field, component.member_names());
            return Err(Error::not_found(format!("{} has no field '{field}'{hint}", component.name)));
        };
        component.fields[i].read_only = true;
        Ok(())
    }

    /// Takes any name that [`Api::doc`] does.
    pub fn set_doc(&mut self, name: &str, text: &str) -> Result<()> {
        let (owner, member) = name.rsplit_once(['.', ':']).unwrap_or_default();
        let name = match self.component(owner).and_then(|component| component.member(member)) {
            Some(Member::Method(_)) => format!("{owner}:{member}"),
            Some(_) => format!("{owner}.{member}"),
            None if self.item(name).is_some() => name.to_owned(),
            None if self.enumeration(owner).is_some_and(|e| e.value_of(member).is_some()) => name.to_owned(),
            None => {
                let hint = suggestion(name, self.names());
                return Err(Error::not_found(format!("'{name}' is not declared{hint}")));
            }
        };
        self.docs.insert(name, text.to_owned());
        Ok(())
    }

    /// Reserves a name and its prefixes.
    fn claim(&mut self, name: &str, item: Item) -> Result<()> {
        let taken = |name: &str| Error::argument(format!("'{name}' is already declared"));
        match (self.item(name), item) {
            (None, _) => {}
            // A component may come after the functions whose names begin with its own.
            (Some(Item::Prefix), Item::Component(_)) => {}
            _ => return Err(taken(name)),
        }
        // For `Game.Audio.Play`: `Game` with `Audio.Play`, then `Game.Audio` with `Play`.
        let prefixes = || name.match_indices('.').map(|(dot, _)| (&name[..dot], &name[dot + 1..]));
        for (prefix, rest) in prefixes() {
            match self.item(prefix) {
                None | Some(Item::Prefix) => {}
                Some(Item::Component(i)) => {
                    let next_part = rest.split('.').next().unwrap_or(rest);
                    if self.components[i].member(next_part).is_some() {
                        return Err(taken(name));
                    }
                }
                Some(_) => return Err(taken(prefix).about(format!("cannot declare '{name}'"))),
            }
        }
        for (prefix, _) in prefixes() {
            self.names.entry(prefix.to_owned()).or_insert(Item::Prefix);
        }
        self.names.insert(name.to_owned(), item);
        Ok(())
    }

    fn check_members<'a>(&self, owner: &str, members: impl Iterator<Item = &'a str>) -> Result<()> {
        let mut seen = foldhash::HashSet::default();
        for member in members {
            if DeclarationParser::whole(member, self, DeclarationParser::name).ok() != Some(member) {
                return Err(Error::argument(format!("{owner}: '{member}' is not a valid name")));
            }
            let is_repeated = !seen.insert(member);
            if is_repeated || self.item(&format!("{owner}.{member}")).is_some() {
                return Err(Error::argument(format!("'{owner}.{member}' is already declared")));
            }
        }
        Ok(())
    }

    fn component_mut(&mut self, name: &str) -> Result<&mut Component> {
        let Some(Item::Component(i)) = self.item(name) else {
            let hint = suggestion(name, self.components.iter().map(|component| component.name.as_str()));
            return Err(Error::not_found(format!("the component '{name}' must be declared first{hint}")));
        };
        Ok(Arc::make_mut(&mut self.components[i]))
    }

    /// The component, provided that it has no `member` yet.
    fn component_lacking(&mut self, name: &str, member: &str) -> Result<&mut Component> {
        self.check_members(name, std::iter::once(member))?;
        let component = self.component_mut(name)?;
        match component.member(member) {
            Some(_) => Err(Error::argument(format!("'{name}.{member}' is already declared"))),
            None => Ok(component),
        }
    }
}
