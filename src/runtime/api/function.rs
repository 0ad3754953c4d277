//! A function that the engine declares, and the checks around a call to it.

use super::object::withdrawn;
use super::{DeclaredValue, HostClosure, Type};
use crate::runtime::base::{Error, Result};
use crate::runtime::layout::StructType;
use crate::runtime::values::{Value, Values};
use bumpalo::Bump;
use smallvec::SmallVec;
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct HostFunction {
    /// `Game.Add`, `Spawn` or `Body:Push`; for a property's two functions, `Label.Text`.
    pub name: String,
    /// For a method or a property, the first is the component's entity, or the object.
    pub params: Vec<Param>,
    /// Whether the last parameter stands for any number of arguments, none included.
    pub variadic: bool,
    pub results: Vec<Type>,
    pub closure: HostClosure,
    /// The other functions of this name, in the order in which they were declared. They have none themselves.
    pub overloads: Vec<Arc<HostFunction>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: String,
    pub ty: Type,
    pub default: Option<DeclaredValue>,
}

impl Param {
    const RECEIVER: &str = "self";

    /// The first parameter of a method or a property.
    pub(super) fn receiver(ty: Type) -> Self {
        Self { name: Self::RECEIVER.into(), ty, default: None }
    }

    fn is_receiver(&self) -> bool {
        self.name == Self::RECEIVER && matches!(self.ty, Type::Object(_))
    }
}

impl HostFunction {
    /// The struct that is its only result, or that may be. See `HostContext::for_struct`.
    #[inline]
    pub fn struct_result(&self) -> Option<&'static StructType> {
        match self.results.as_slice() {
            [Type::Struct(declared)] => Some(declared),
            [Type::Optional(inner)] if let Type::Struct(declared) = **inner => Some(declared),
            _ => None,
        }
    }

    /// `Add` of `Game.Add`, `Push` of `Body:Push`.
    pub fn short_name(&self) -> &str {
        self.name.rsplit(['.', ':']).next().unwrap_or_default()
    }

    /// `Game` of `Game.Add`, `Game.Audio` of `Game.Audio.Play`, `Body` of `Body:Push`.
    pub fn prefix(&self) -> Option<&str> {
        self.name.rsplit_once(['.', ':']).map(|(prefix, _)| prefix)
    }

    pub fn is_method(&self) -> bool {
        self.name.contains(':')
    }

    /// The fewest arguments that a call may pass, and the most, if there is a most.
    pub fn arity(&self) -> (usize, Option<usize>) {
        let fixed = &self.params[..self.fixed_count()];
        let fewest = fixed.iter().filter(|param| param.default.is_none()).count();
        let most = if self.variadic { None } else { Some(fixed.len()) };
        (fewest, most)
    }

    /// How many parameters there are before any `...`.
    #[inline(always)]
    pub fn fixed_count(&self) -> usize {
        self.params.len() - usize::from(self.variadic)
    }

    /// This function and its overloads.
    pub fn with_overloads(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::once(self).chain(self.overloads.iter().map(|overload| &**overload))
    }

    /// The function that a call with these arguments means: the first that has just their types, or else the first
    /// that can take them.
    #[inline]
    pub fn choose_overload(&self, args: &[Value]) -> Result<&Self> {
        if self.overloads.is_empty() { Ok(self) } else { self.choose_among_overloads(args) }
    }

    fn choose_among_overloads(&self, args: &[Value]) -> Result<&Self> {
        let arena = Bump::new();
        let mut able = self.with_overloads().filter(|overload| {
            overload.takes_count(args.len())
                && overload.conform_arguments(args, &arena, &mut SmallVec::new()).is_ok()
        });
        let is_exact = |overload: &&Self| {
            let mut written = args.iter().enumerate().skip(self.hidden_count());
            written.all(|(index, arg)| overload.param_for(index).ty.is_exactly(*arg))
        };
        able.clone().find(is_exact).or_else(|| able.next()).ok_or_else(|| self.no_overload(args))
    }

    #[cold]
    fn no_overload(&self, args: &[Value]) -> Error {
        // A withdrawn object fits none of them, and is the cause.
        if let Some(Value::Object(object)) =
            args.iter().find(|arg| matches!(arg, Value::Object(o) if o.address == 0))
        {
            return Error::script(format!("{}: {}", self.name, withdrawn(object.id.ty())));
        }
        let given: Vec<_> = args.iter().skip(self.hidden_count()).map(Value::type_name).collect();
        let choices: Vec<_> = self.with_overloads().map(Self::to_string).collect();
        let (given, choices) = (given.join(", "), choices.join("; "));
        Error::script(format!("no overload of {} takes ({given}); there are {choices}", self.name))
    }

    /// Whether a call may have this many arguments, a method's entity among them.
    pub fn takes_count(&self, count: usize) -> bool {
        let (fewest, most) = self.arity();
        count >= fewest && most.is_none_or(|most| count <= most)
    }

    /// The last parameter stands for all the arguments past it.
    fn param_for(&self, index: usize) -> &Param {
        &self.params[index.min(self.params.len() - 1)]
    }

    /// Fills `exact` with the arguments as the engine gets them: counted, converted, and with defaults. This is for the
    /// function itself, so choose among its overloads first.
    pub fn conform_arguments<'a>(
        &'a self,
        args: &[Value<'a>],
        arena: &'a Bump,
        exact: &mut SmallVec<[Value<'a>; 8]>,
    ) -> Result<()> {
        if !self.takes_count(args.len()) {
            return Err(self.wrong_count(args.len()));
        }
        for index in 0..args.len().max(self.fixed_count()) {
            let param = self.param_for(index);
            let given = args.get(index).copied().unwrap_or_default();
            let value = match (given, &param.default) {
                (Value::Nil, Some(default)) => default.value(),
                _ => param
                    .ty
                    .accept_in(given, arena)
                    .map_err(|cause| self.bad_argument(index, param, &cause))?,
            };
            exact.push(value);
        }
        Ok(())
    }

    #[cold]
    fn bad_argument(&self, index: usize, param: &Param, cause: &str) -> Error {
        if index == 0 && param.is_receiver() {
            return Error::script(format!("{}: {cause}", self.name));
        }
        let position = index + 1 - self.hidden_count();
        Error::script(format!("{}: argument {position} ({}): {cause}", self.name, param.name))
    }

    /// How many arguments a script does not write: a method's entity or object.
    fn hidden_count(&self) -> usize {
        usize::from(self.is_method())
    }

    /// The error for a call with `given` arguments, a method's entity among them.
    #[cold]
    pub fn wrong_count(&self, given: usize) -> Error {
        let hidden = self.hidden_count();
        let (fewest, most) = self.arity();
        let fewest = fewest - hidden;
        let most = most.map(|most| most - hidden);
        let wanted = match most {
            None => format!("at least {fewest}"),
            Some(most) if most == fewest => fewest.to_string(),
            Some(most) => format!("{fewest} to {most}"),
        };
        let plural = if most.unwrap_or(fewest) == 1 { "" } else { "s" };
        Error::script(format!("{self} takes {wanted} argument{plural}, got {}", given.saturating_sub(hidden)))
    }

    pub(super) fn conform_results(&self, results: &[Value], out: &mut Values) -> Result<()> {
        if results.len() != self.results.len() {
            return Err(Error::script(format!(
                "the engine returned {} results, but declared {}",
                results.len(),
                self.results.len()
            )));
        }
        let arena = Bump::new();
        for (ty, result) in self.results.iter().zip(results) {
            let accepted = ty.accept_in(*result, &arena);
            out.push(accepted.map_err(|cause| Error::script(format!("bad result: {cause}")))?);
        }
        Ok(())
    }
}

/// As a declaration spells it.
impl fmt::Display for HostFunction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let params = self.params.iter().enumerate().skip(self.hidden_count()).map(|(i, param)| {
            let dots = if self.variadic && i + 1 == self.params.len() { "..." } else { "" };
            let default = param.default.as_ref().map(|default| format!(" = {default}")).unwrap_or_default();
            format!("{}{dots} {}{default}", param.ty, param.name)
        });
        write!(f, "{}({})", self.name, params.collect::<Vec<_>>().join(", "))?;
        match self.results.as_slice() {
            [] => Ok(()),
            [one] => write!(f, " -> {one}"),
            many => write!(f, " -> ({})", many.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}
