//! A function that the engine declares, and the checks around a call to it.

use super::{Literal, Type};
use crate::runtime::{Callback, Error, Result, Value, Values};
use smallvec::SmallVec;
use std::fmt;

#[derive(Clone, Debug)]
pub struct Function {
    /// `Game.Add`, `Spawn` or `Body:Push`; for a property's two functions, `Label.Text`.
    pub name: String,
    /// For a method or a property, the first is the component's entity.
    pub params: Vec<Param>,
    /// Whether the last parameter stands for any number of arguments, none included.
    pub variadic: bool,
    pub results: Vec<Type>,
    pub callback: Callback,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: String,
    pub ty: Type,
    pub default: Option<Literal>,
}

impl Function {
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
        let fixed = &self.params[..self.params.len() - usize::from(self.variadic)];
        (
            fixed.iter().filter(|param| param.default.is_none()).count(),
            (!self.variadic).then_some(fixed.len()),
        )
    }

    /// Fills `exact` with the arguments as the callback gets them: counted, converted, and with defaults.
    pub fn conform_arguments<'a>(
        &'a self,
        args: &[Value<'a>],
        exact: &mut SmallVec<[Value<'a>; 8]>,
    ) -> Result<()> {
        let (fewest, most) = self.arity();
        if args.len() < fewest || most.is_some_and(|most| args.len() > most) {
            return Err(self.wrong_count(args.len()));
        }
        let fixed = self.params.len() - usize::from(self.variadic);
        for i in 0..args.len().max(fixed) {
            let param = &self.params[i.min(self.params.len() - 1)];
            exact.push(match (args.get(i), &param.default) {
                (None | Some(Value::Nil), Some(default)) => default.value(),
                (given, _) => param.ty.accept(given.copied().unwrap_or_default()).map_err(|cause| {
                    let position = i + 1 - usize::from(self.is_method());
                    Error::script(format!("{}: argument {position} ({}): {cause}", self.name, param.name))
                })?,
            });
        }
        Ok(())
    }

    /// The error for a call with `given` arguments, a method's entity among them.
    #[cold]
    pub fn wrong_count(&self, given: usize) -> Error {
        let hidden = usize::from(self.is_method());
        let (fewest, most) = self.arity();
        let (fewest, most) = (fewest - hidden, most.map(|most| most - hidden));
        let wanted = match most {
            None => format!("at least {fewest}"),
            Some(most) if most == fewest => fewest.to_string(),
            Some(most) => format!("{fewest} to {most}"),
        };
        let plural = if most.unwrap_or(fewest) == 1 { "" } else { "s" };
        Error::script(format!("{self} takes {wanted} argument{plural}, got {}", given.saturating_sub(hidden)))
    }

    pub(crate) fn conform_results(&self, results: &[Value], out: &mut Values) -> Result<()> {
        if results.len() != self.results.len() {
            let (given, declared) = (results.len(), self.results.len());
            return Err(Error::script(format!(
                "the engine returned {given} results, but declared {declared}"
            )));
        }
        for (ty, result) in self.results.iter().zip(results) {
            out.push(ty.accept(*result).map_err(|cause| Error::script(format!("bad result: {cause}")))?);
        }
        Ok(())
    }
}

/// As a declaration spells it.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let params = self.params.iter().enumerate().skip(self.is_method().into()).map(|(i, param)| {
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
