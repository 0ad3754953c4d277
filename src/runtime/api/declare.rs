//! Adding declarations. A refused one changes nothing.

use super::parse::Parser;
use super::{Api, Component, Constant, Enum, Field, Function, Item, Literal, Member, Param, Property, Type};
use crate::runtime::{Callback, Error, Locator, Result, Value, suggestion};
use std::sync::Arc;

impl Api {
    /// Declares a function or a component's method.
    pub fn bind(&mut self, declaration: &str, callback: Callback) -> Result<()> {
        let function = Parser::whole(declaration, self, |parser| parser.function(callback))?;
        if let Some((component, method)) = function.name.split_once(':') {
            self.component_lacking(component, method)?.methods.push(Arc::new(function));
        } else {
            self.claim(&function.name, Item::Function(self.functions.len()))?;
            self.functions.push(Arc::new(function));
        }
        Ok(())
    }

    pub fn bind_component(&mut self, name: &str, fields: Vec<Field>, locator: Locator) -> Result<()> {
        let name = Parser::whole(name, self, Parser::name)?.to_owned();
        self.check_members(&name, fields.iter().map(|field| field.name.as_str()))?;
        self.claim(&name, Item::Component(self.components.len()))?;
        let (properties, methods) = (Vec::new(), Vec::new());
        self.components.push(Arc::new(Component { name, fields, properties, methods, locator }));
        Ok(())
    }

    pub fn bind_property(&mut self, declaration: &str, get: Callback, set: Option<Callback>) -> Result<()> {
        let (component, name, ty) = Parser::whole(declaration, self, |parser| {
            let component = parser.name()?.to_owned();
            parser.expect(".")?;
            let name = parser.name()?.to_owned();
            parser.expect(":")?;
            Ok((component, name, parser.ty()?))
        })?;
        let accessor = |params, results, callback| {
            Arc::new(Function {
                name: format!("{component}.{name}"),
                params,
                variadic: false,
                results,
                callback,
            })
        };
        let value = Param { name: "value".into(), ty: ty.clone(), default: None };
        let get = accessor(vec![Param::entity()], vec![ty.clone()], get);
        let set = set.map(|set| accessor(vec![Param::entity(), value], Vec::new(), set));
        self.component_lacking(&component, &name)?.properties.push(Property { name, ty, get, set });
        Ok(())
    }

    pub fn bind_enum(&mut self, name: &str, members: Vec<(String, i64)>) -> Result<()> {
        let name = Parser::whole(name, self, Parser::path)?;
        if Type::BUILT_IN.iter().any(|ty| ty.name() == name) {
            return Err(Error::argument(format!("'{name}' is a built-in type")));
        }
        self.check_members(&name, members.iter().map(|(member, _)| member.as_str()))?;
        self.claim(&name, Item::Enum(self.enums.len()))?;
        self.enums.push(Arc::new(Enum { name, members }));
        Ok(())
    }

    pub fn bind_constant(&mut self, name: &str, value: Value) -> Result<()> {
        let name = Parser::whole(name, self, Parser::path)?;
        let value = Literal::new(value).filter(|literal| literal.value() != Value::Nil).ok_or_else(|| {
            Error::argument(format!("the constant '{name}' cannot be a {}", value.type_name()))
        })?;
        self.claim(&name, Item::Constant(self.constants.len()))?;
        self.constants.push(Arc::new(Constant { name, value }));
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
                return Err(Error::not_found(format!(
                    "'{name}' is not declared{}",
                    suggestion(name, self.names())
                )));
            }
        };
        self.docs.insert(name, text.to_owned());
        Ok(())
    }

    /// Reserves a name and its prefixes.
    fn claim(&mut self, name: &str, item: Item) -> Result<()> {
        let taken = |name: &str| Error::argument(format!("'{name}' is already declared"));
        match (self.item(name), item) {
            (None, _) | (Some(Item::Prefix), Item::Component(_)) => {}
            _ => return Err(taken(name)),
        }
        let prefixes = || name.match_indices('.').map(|(dot, _)| (&name[..dot], &name[dot + 1..]));
        for (prefix, rest) in prefixes() {
            match self.item(prefix) {
                None | Some(Item::Prefix) => {}
                Some(Item::Component(i)) => {
                    if self.components[i].member(rest.split('.').next().unwrap_or(rest)).is_some() {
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
            if Parser::whole(member, self, Parser::name).ok() != Some(member) {
                return Err(Error::argument(format!("{owner}: '{member}' is not a valid name")));
            } else if !seen.insert(member) || self.item(&format!("{owner}.{member}")).is_some() {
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
