//! Declaring functions, properties, constants, events and attributes, and keeping all names apart. A refused
//! declaration changes nothing.

use super::parser::DeclarationParser;
use super::{
    Api, Component, DeclaredConstant, DeclaredValue, HostClosure, HostFunction, Item, Member, Param,
    Property, Type,
};
use crate::runtime::base::{Error, Result};
use crate::runtime::layout::StructType;
use crate::runtime::values::Value;
use crate::support::suggestion;
use std::sync::Arc;

impl Api {
    /// Declares a function, or a method of a component or a class.
    pub fn bind(&mut self, declaration: &str, closure: HostClosure) -> Result<()> {
        let (is_overload, function) = DeclarationParser::whole(declaration, self, |parser| {
            Ok((parser.eat_modifier("overload"), parser.function(closure)?))
        })?;
        let standard = self.undeclared_standard_structs(function.structs())?;

        if is_overload && let Some(first) = self.function_mut(&function.name) {
            first.add_overload(function)?;
        } else if let Some((owner, method)) = function.name.split_once(':') {
            self.members_lacking(owner, method)?.1.push(Arc::new(function));
        } else {
            self.claim(&function.name, Item::Function(self.functions.len()))?;
            self.functions.push(Arc::new(function));
        }
        self.add_standard_structs(standard);
        Ok(())
    }

    pub fn bind_property(
        &mut self,
        declaration: &str,
        get: HostClosure,
        set: Option<HostClosure>,
    ) -> Result<()> {
        let (is_static, full_name, ty) = DeclarationParser::whole(declaration, self, |parser| {
            let is_static = parser.eat_modifier("static");
            let owner = parser.name()?;
            parser.expect(".")?;
            let name = if is_static { parser.path()? } else { parser.name()?.to_owned() };
            parser.expect(":")?;
            Ok((is_static, format!("{owner}.{name}"), parser.ty()?))
        })?;
        let standard = self.undeclared_standard_structs(ty.innermost_struct())?;
        let (owner, name) = full_name.split_once('.').unwrap_or_default();

        let receiver = (!is_static).then(|| self.receiver_for(owner));
        let accessor = |value: Option<Param>, results, closure| {
            let params = receiver.iter().cloned().chain(value).collect();
            let name = full_name.clone();
            Arc::new(HostFunction { name, params, variadic: false, results, closure, overloads: Vec::new() })
        };
        let value = Param { name: "value".into(), ty: ty.clone(), default: None };
        let get = accessor(None, vec![ty.clone()], get);
        let set = set.map(|set| accessor(Some(value), Vec::new(), set));

        if is_static {
            self.claim(&full_name, Item::Property(self.properties.len()))?;
            self.properties.push(Property { name: full_name, ty, get, set });
        } else {
            self.members_lacking(owner, name)?.0.push(Property { name: name.to_owned(), ty, get, set });
        }
        self.add_standard_structs(standard);
        Ok(())
    }

    /// Takes a function's declaration that has no results.
    pub fn bind_event(&mut self, declaration: &str) -> Result<()> {
        let event = self.parse_signature(declaration, "an event")?;
        let standard = self.undeclared_standard_structs(event.structs())?;
        self.claim(&event.name, Item::Event(self.events.len()))?;
        self.events.push(Arc::new(event));
        self.add_standard_structs(standard);
        Ok(())
    }

    /// Takes the same, with one name and parameters of the types that every language can write in an attribute.
    pub fn bind_attribute(&mut self, declaration: &str) -> Result<()> {
        use Type::*;
        let attribute = self.parse_signature(declaration, "an attribute")?;
        let is_literal =
            |param: &&Param| matches!(param.ty, Bool | Int | Int32 | Float | Float32 | String | Enum(_));

        let cause = if let Some(param) = attribute.params.iter().find(|param| !is_literal(param)) {
            format!("'{}' must be a bool, a number, a string or an enum", param.name)
        } else if attribute.name.contains('.') {
            "its name may have no dots".to_owned()
        } else if self.attribute(&attribute.name).is_some() {
            "it is already declared".to_owned()
        } else {
            self.attributes.push(Arc::new(attribute));
            return Ok(());
        };
        Err(Error::argument(format!("cannot declare the attribute '{}': {cause}", attribute.name)))
    }

    /// A name with parameters. `what` says what it is for.
    pub fn parse_signature(&self, declaration: &str, what: &str) -> Result<HostFunction> {
        DeclarationParser::whole(declaration, self, |parser| {
            let signature = parser.function(HostClosure::UNBOUND)?;
            if signature.is_method() || !signature.results.is_empty() {
                return Err(parser.fail(format!("{what} is not a method, and has no results")));
            }
            Ok(signature)
        })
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
        let name = match self.member_of(owner, member) {
            Some(Member::Method(_)) => format!("{owner}:{member}"),
            Some(_) => format!("{owner}.{member}"),
            None if self.item(name).is_some() => name.to_owned(),
            None if self.enumeration(owner).is_some_and(|e| e.value_of(member).is_some()) => name.to_owned(),
            None if self.attribute(name).is_some() => name.to_owned(),
            None => {
                let hint = suggestion(name, self.names());
                return Err(Error::not_found(format!("'{name}' is not declared{hint}")));
            }
        };
        self.docs.insert(name, text.to_owned());
        Ok(())
    }

    /// Reserves a name and its prefixes.
    pub(super) fn claim(&mut self, name: &str, item: Item) -> Result<()> {
        let taken = |name: &str| Error::argument(format!("'{name}' is already declared"));
        match (self.item(name), item) {
            (None, _) => {}
            // These may come after the functions whose names begin with their own.
            (Some(Item::Prefix), Item::Component(_) | Item::Struct(_) | Item::Class(_)) => {}
            _ => return Err(taken(name)),
        }
        // For `Game.Audio.Play`: `Game` with `Audio.Play`, then `Game.Audio` with `Play`.
        let prefixes = || name.match_indices('.').map(|(dot, _)| (&name[..dot], &name[dot + 1..]));
        for (prefix, rest) in prefixes() {
            match self.item(prefix) {
                None | Some(Item::Prefix) => {}
                Some(Item::Component(_) | Item::Struct(_) | Item::Class(_)) => {
                    let next_part = rest.split('.').next().unwrap_or(rest);
                    if self.member_of(prefix, next_part).is_some() {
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

    pub(super) fn check_members<'a>(
        &self,
        owner: &str,
        members: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let mut seen = foldhash::HashSet::default();
        for member in members {
            if DeclarationParser::whole(member, self, DeclarationParser::name).ok() != Some(member) {
                return Err(Error::argument(format!("{owner}: '{member}' is not a valid name")));
            }
            let is_repeated = !seen.insert(member) || self.member_of(owner, member).is_some();
            if is_repeated || self.item(&format!("{owner}.{member}")).is_some() {
                return Err(Error::argument(format!("'{owner}.{member}' is already declared")));
            }
        }
        Ok(())
    }

    pub(super) fn component_mut(&mut self, name: &str) -> Result<&mut Component> {
        let Some(Item::Component(i)) = self.item(name) else {
            let hint = suggestion(name, self.components.iter().map(|component| component.name.as_str()));
            return Err(Error::not_found(format!("the component '{name}' must be declared first{hint}")));
        };
        Ok(Arc::make_mut(&mut self.components[i]))
    }

    /// The first parameter of a method or a property of `owner`.
    pub(super) fn receiver_for(&self, owner: &str) -> Param {
        Param::receiver(self.class(owner).map_or(Type::Entity, |class| Type::Object(class.ty)))
    }

    /// A member of the component or the class itself, and not of a base.
    fn member_of(&self, owner: &str, name: &str) -> Option<Member> {
        match self.item(owner)? {
            Item::Component(i) => self.components[i].member(name),
            Item::Class(i) => self.classes[i].member(name),
            Item::Struct(i) => {
                self.structs[i].fields.iter().position(|field| field.name == name).map(Member::Field)
            }
            _ => None,
        }
    }

    /// The properties and the methods of a component or a class.
    fn members_mut(&mut self, owner: &str) -> Result<(&mut Vec<Property>, &mut Vec<Arc<HostFunction>>)> {
        if let Some(Item::Class(i)) = self.item(owner) {
            let class = Arc::make_mut(&mut self.classes[i]);
            return Ok((&mut class.properties, &mut class.methods));
        }
        let component = self.component_mut(owner)?;
        Ok((&mut component.properties, &mut component.methods))
    }

    /// The same, provided that it has no `member` yet.
    fn members_lacking(
        &mut self,
        owner: &str,
        member: &str,
    ) -> Result<(&mut Vec<Property>, &mut Vec<Arc<HostFunction>>)> {
        self.check_members(owner, std::iter::once(member))?;
        self.members_mut(owner)
    }

    /// The function or the method that was declared first with this name.
    fn function_mut(&mut self, name: &str) -> Option<&mut HostFunction> {
        let function = match (name.split_once(':'), self.item(name)) {
            (Some((owner, method)), _) => {
                let Member::Method(i) = self.member_of(owner, method)? else { return None };
                &mut self.members_mut(owner).ok()?.1[i]
            }
            (None, Some(Item::Function(i))) => &mut self.functions[i],
            _ => return None,
        };
        Some(Arc::make_mut(function))
    }
}

impl HostFunction {
    fn add_overload(&mut self, overload: Self) -> Result<()> {
        let types = |function: &Self| Vec::from_iter(function.params.iter().map(|param| param.ty.clone()));
        let is_same = |other: &&Self| other.variadic == overload.variadic && types(other) == types(&overload);
        if let Some(same) = self.with_overloads().find(is_same) {
            return Err(Error::argument(format!(
                "'{same}' is already declared, with the same types of parameters"
            )));
        }
        self.overloads.push(Arc::new(overload));
        Ok(())
    }

    /// The structs that its parameters and results are made of.
    fn structs(&self) -> impl Iterator<Item = &'static StructType> {
        self.params.iter().map(|param| &param.ty).chain(&self.results).filter_map(Type::innermost_struct)
    }
}
