//! A function that the engine declares, and the checks around a call to it.

use super::{DeclaredValue, HostClosure, Type};
use crate::runtime::base::{Error, Result};
use crate::runtime::values::{Value, Values};
use smallvec::SmallVec;
use std::fmt;

#[derive(Clone, Debug)]
pub struct HostFunction {
    /// `Game.Add`, `Spawn` or `Body:Push`; for a property's two functions, `Label.Text`.
    pub name: String,
    /// For a method or a property, the first is the component's entity.
    pub params: Vec<Param>,
    /// Whether the last parameter stands for any number of arguments, none included.
    pub variadic: bool,
    pub results: Vec<Type>,
    pub closure: HostClosure,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: String,
    pub ty: Type,
    pub default: Option<DeclaredValue>,
}

impl HostFunction {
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

    /// Fills `exact` with the arguments as the engine gets them: counted, converted, and with defaults.
    pub fn conform_arguments<'a>(
        &'a self,
        args: &[Value<'a>],
        exact: &mut SmallVec<[Value<'a>; 8]>,
    ) -> Result<()> {
        let (fewest, most) = self.arity();
        if args.len() < fewest || most.is_some_and(|most| args.len() > most) {
            return Err(self.wrong_count(args.len()));
        }
        for index in 0..args.len().max(self.fixed_count()) {
            // The last parameter stands for all the arguments past it.
            let param = &self.params[index.min(self.params.len() - 1)];
            let given = args.get(index).copied().unwrap_or_default();
            let value = match (given, &param.default) {
                (Value::Nil, Some(default)) => default.value(),
                _ => param.ty.accept(given).map_err(|cause| self.bad_argument(index, param, &cause))?,
            };
            exact.push(value);
        }
        Ok(())
    }

    #[cold]
    fn bad_argument(&self, index: usize, param: &Param, cause: &str) -> Error {
        let position = index + 1 - self.hidden_count();
        Error::script(format!("{}: argument {position} ({}): {cause}", self.name, param.name))
    }

    /// How many arguments a script does not write: a method's entity.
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
        for (ty, result) in self.results.iter().zip(results) {
            let value = ty.accept(*result).map_err(|cause| Error::script(format!("bad result: {cause}")))?;
            out.push(value);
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
            many => write!(f, " -> ({})", many.iter().map(Type::name).collect::<Vec<_>>().join(", ")),
        }
    }
}
