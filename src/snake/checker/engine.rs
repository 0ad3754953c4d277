//! Checks code against the engine's declarations. Scripts that break them have always loaded, so these are warnings.

use std::sync::Arc;

use super::Checker;
use super::calls::Arguments;
use super::evident::{Detail, Evident, Kinds, kind};
use super::findings::Severity;
use crate::runtime::{Api, Field, HostFunction, Item, Layout, Member, ObjectKind, Property, Type};
use crate::snake::bytecode::describe_counts;
use crate::snake::bytecode::limits::MAX_ARGUMENTS;
use crate::snake::linker::HostConstantId;
use crate::snake::names::{closest, did_you_mean};
use crate::snake::syntax::Span;
use crate::snake::syntax::ast::{Expression, ExpressionKind, Name, Scalar};
use crate::support::plural::with_article;

/// A member of a component, a struct or an object.
#[derive(Clone, Copy)]
pub(super) enum EngineMember<'a> {
    Field(&'a Field),
    Property(&'a Property),
    Method(&'a HostFunction),
}

impl<'a> EngineMember<'a> {
    pub fn value(self) -> Evident<'a> {
        match self {
            // A fixed array is no array of a script's.
            Self::Field(Field { layout: Layout::Array(..), .. }) | Self::Method(_) => Evident::UNKNOWN,
            Self::Field(field) => value_of(&Type::of_layout(&field.layout)),
            Self::Property(property) => value_of(&property.ty),
        }
    }
}

/// What a variable holds whose type has this name.
pub(super) fn named_type<'a>(api: &'a Api, name: &str) -> Option<Evident<'a>> {
    let detail = match api.item(name)? {
        Item::Enum(_) => return Some(Evident::of(kind::INT)),
        Item::Struct(index) => Detail::Struct(api.structs[index]),
        Item::Class(index) => Detail::EngineObject(api.classes[index].ty),
        Item::Component(index) => Detail::Component(&api.components[index]),
        _ => return None,
    };
    Some(Evident::detailed(kind::ENGINE, detail))
}

/// What a script gets for a value of the type.
fn value_of<'a>(ty: &Type) -> Evident<'a> {
    let of_engine = |detail| Evident::detailed(kind::ENGINE | kind::NULL, detail);
    Evident::of(match ty {
        Type::Bool | Type::String | Type::Vec2 | Type::Vec3 | Type::Vec4 | Type::Quat => {
            kind::named(ty.name())
        }
        Type::Int | Type::Int32 | Type::Enum(_) => kind::INT,
        Type::Float | Type::Float32 => kind::FLOAT,
        Type::Entity | Type::Handle | Type::Function => kind::named(ty.name()) | kind::NULL,
        Type::List | Type::ListOf(_) => kind::ARRAY,
        Type::Map => kind::MAP,
        Type::Struct(declared) => return of_engine(Detail::Struct(declared)),
        Type::Object(declared) if matches!(declared.kind, ObjectKind::Class { .. }) => {
            return of_engine(Detail::EngineObject(declared));
        }
        Type::Optional(inner) => return value_of(inner).or(Evident::of(kind::NULL)),
        Type::Any | Type::Object(_) | Type::Pending(_) => kind::ANY,
    })
}

/// The kinds of which `Type::accept_in` takes at least some values.
fn kinds_taken_by(ty: &Type) -> Kinds {
    const CONTAINERS: Kinds = kind::ARRAY | kind::MAP | kind::OBJECT | kind::ENGINE;
    match ty {
        Type::Bool | Type::String | Type::Function => kind::named(ty.name()),
        Type::Vec2 | Type::Vec3 | Type::Vec4 | Type::Quat => kind::named(ty.name()),
        Type::Int | Type::Int32 | Type::Float | Type::Float32 => kind::NUMBER,
        Type::Enum(_) => kind::NUMBER | kind::STRING,
        Type::Entity => kind::ENTITY | kind::INT | kind::NULL,
        Type::Handle => kind::HANDLE | kind::INT,
        Type::List | Type::ListOf(_) | Type::Map | Type::Struct(_) => CONTAINERS,
        Type::Object(_) | Type::Pending(_) => kind::ENGINE,
        Type::Optional(inner) => kinds_taken_by(inner) | kind::NULL,
        Type::Any => kind::ANY,
    }
}

fn may_take(ty: &Type, value: Evident) -> bool {
    match (ty, value.detail) {
        (Type::Optional(inner), _) => value.kinds == kind::NULL || may_take(inner, value),
        (Type::Struct(wanted), Detail::Struct(given)) => wanted.number == given.number,
        (Type::Object(wanted), Detail::EngineObject(given)) => given.is_a(wanted) || wanted.is_a(given),
        (_, Detail::Component(_)) => false,
        _ => value.kinds & kinds_taken_by(ty) != 0,
    }
}

/// The index of the first argument that the function cannot take, with the index of its parameter.
fn first_misfit(function: &HostFunction, arguments: &[Evident]) -> Option<(usize, usize)> {
    let hidden = usize::from(function.is_method());
    let parameter_for = |index: usize| (index + hidden).min(function.params.len() - 1);
    (0..arguments.len()).map(|index| (index, parameter_for(index))).find(|&(index, parameter)| {
        let (value, parameter) = (arguments[index], &function.params[parameter]);
        let asks_for_default = parameter.default.is_some() && value.kinds & kind::NULL != 0;
        !asks_for_default && !may_take(&parameter.ty, value)
    })
}

impl<'a> Checker<'a, '_, '_> {
    fn engine_item(&self, constant: HostConstantId) -> Option<(&'a Api, Item)> {
        let api = self.declarations.api?;
        Some((api, api.item(self.linker.engine().constant_name(constant))?))
    }

    pub(super) fn static_property(&self, constant: HostConstantId) -> Option<EngineMember<'a>> {
        let (api, Item::Property(index)) = self.engine_item(constant)? else { return None };
        Some(EngineMember::Property(&api.properties[index]))
    }

    pub(super) fn engine_constant(&self, constant: HostConstantId) -> Evident<'a> {
        let name = self.linker.engine().constant_name(constant);
        let enumeration = || self.declarations.api?.enumeration(name.rsplit_once('.')?.0);
        match self.engine_item(constant) {
            Some((api, Item::Constant(index))) => value_of(&Type::of(&api.constants[index].value.value())),
            Some((api, Item::Property(index))) => value_of(&api.properties[index].ty),
            None if enumeration().is_some() => Evident::of(kind::INT),
            _ => Evident::UNKNOWN,
        }
    }

    /// A call of one of the engine's functions, or of a struct's constructor.
    pub(super) fn host_call(&mut self, name: &str, arguments: &Arguments<'a>) -> Evident<'a> {
        let Some(api) = self.declarations.api else { return Evident::UNKNOWN };
        match api.item(name) {
            Some(Item::Function(index)) => self.engine_call(&api.functions[index], arguments),
            Some(Item::Struct(index)) => Evident::detailed(kind::ENGINE, Detail::Struct(api.structs[index])),
            _ => Evident::UNKNOWN,
        }
    }

    pub(super) fn engine_call(&mut self, function: &HostFunction, arguments: &Arguments<'a>) -> Evident<'a> {
        let hidden = usize::from(function.is_method());
        let (name, given) = (&function.name, arguments.values.len());
        let able = function.with_overloads().filter(|overload| overload.takes_count(given + hidden));
        let mut fitting = able.clone().filter(|overload| first_misfit(overload, &arguments.values).is_none());
        if let Some(first) = fitting.next() {
            let result_of = |overload: &HostFunction| match &overload.results[..] {
                [] => Evident::of(kind::NULL),
                [only] => value_of(only),
                _ => Evident::UNKNOWN,
            };
            return fitting.map(result_of).fold(result_of(first), Evident::or);
        }

        match able.collect::<Vec<_>>()[..] {
            [only] if let Some((index, parameter)) = first_misfit(only, &arguments.values) => {
                let (parameter, value) = (&only.params[parameter], arguments.values[index]);
                let what = format!("the parameter `{}` of `{name}`", parameter.name);
                self.warn_of_misfit(arguments.nodes[index].focus, &what, &parameter.ty, value);
            }
            [] if function.overloads.is_empty() => self.findings.warn(arguments.call.focus, || {
                let (fewest, most) = function.arity();
                let most = most.map_or(MAX_ARGUMENTS, |most| most - hidden);
                let takes = describe_counts((fewest - hidden) as u32..=most as u32);
                format!("`{name}` takes {takes} but is given {given}: {function}")
            }),
            _ => self.findings.warn(arguments.call.focus, || {
                let choices: Vec<_> = function.with_overloads().map(ToString::to_string).collect();
                format!("no overload of `{name}` takes these arguments; there are {}", choices.join("; "))
            }),
        }
        Evident::UNKNOWN
    }

    fn warn_of_misfit(&mut self, span: Span, what: &str, ty: &Type, value: Evident) {
        let message =
            || format!("{what} must be {}, not {}", with_article(&ty.to_string()), value.described());
        self.findings.warn(span, message);
    }

    /// What `get_component` gives for this argument. Its declarations may be missing, so only a near miss is told of.
    pub(super) fn component_named(&mut self, argument: &Expression) -> Evident<'a> {
        let (Some(api), ExpressionKind::Scalar(Scalar::String(name))) =
            (self.declarations.api, argument.kind)
        else {
            return Evident::UNKNOWN;
        };
        if let Some(component) = api.component(name) {
            return Evident::detailed(kind::ENGINE | kind::NULL, Detail::Component(component));
        }
        if self.findings.is_wanted(Severity::Warning)
            && let Some(meant) = closest(name, api.components.iter().map(|component| component.name.as_str()))
        {
            let message = || format!("the engine has no component `{name}`; did you mean `{meant}`?");
            self.findings.warn(argument.focus, message);
        }
        Evident::UNKNOWN
    }

    /// The member of a value of the engine's. It warns if there is sure to be none.
    pub(super) fn engine_member(&mut self, whole: Detail<'a>, name: Name) -> Option<EngineMember<'a>> {
        let api = self.declarations.api?;
        let choose =
            |member, fields: &'a [Field], properties: &'a [Property], methods: &'a [Arc<HostFunction>]| {
                Some(match member {
                    Member::Field(index) => EngineMember::Field(&fields[index]),
                    Member::Property(index) => EngineMember::Property(&properties[index]),
                    Member::Method(index) => EngineMember::Method(&methods[index]),
                })
            };
        let (owner, members): (&str, Vec<&str>) = match whole {
            Detail::Component(component) => match component.member(name.text) {
                Some(member) => {
                    return choose(member, &component.fields, &component.properties, &component.methods);
                }
                None => (&component.name, component.member_names().collect()),
            },
            Detail::Struct(declared) => match declared.fields.iter().find(|field| field.name == name.text) {
                Some(field) => return Some(EngineMember::Field(field)),
                None => (&declared.name, declared.fields.iter().map(|field| field.name.as_str()).collect()),
            },
            Detail::EngineObject(ty) => {
                let mut subclasses = api.classes.iter().filter(|class| class.ty != ty && class.ty.is_a(ty));
                if subclasses.any(|class| class.member(name.text).is_some()) {
                    return None;
                }
                if let Some((class, member)) = api.object_member(ty, name.text) {
                    return choose(member, &[], &class.properties, &class.methods);
                }
                (&ty.name, api.lineage(ty).flat_map(|class| class.member_names()).collect())
            }
            _ => return None,
        };
        let message =
            || format!("`{owner}` has no member `{}`{}", name.text, did_you_mean(name.text, members));
        self.findings.warn(name.span, message);
        None
    }

    /// `target` is where the member is named, and `source` where its value is.
    pub(super) fn store_in_engine(
        &mut self,
        member: EngineMember,
        [target, source]: [Span; 2],
        value: Evident,
    ) {
        let (name, ty, is_read_only) = match member {
            EngineMember::Field(field) => (&field.name, Type::of_layout(&field.layout), field.read_only),
            EngineMember::Property(property) => (&property.name, property.ty.clone(), property.set.is_none()),
            EngineMember::Method(method) => (&method.name, Type::Any, true),
        };
        if is_read_only {
            self.findings.warn(target, || format!("`{name}` is read-only"));
        } else if !may_take(&ty, value) {
            self.warn_of_misfit(source, &format!("`{name}`"), &ty, value);
        }
    }
}
