//! Checks the arguments of calls, and works out their results.

use smallvec::SmallVec;

use super::declarations::{Class, Home, MemberKind};
use super::engine::EngineMember;
use super::evident::{Detail, Evident, Kinds, kind};
use super::findings::Severity;
use super::members::FoundMember;
use super::{Checker, builtins};
use crate::snake::bytecode::{Builtin, FunctionKind, INIT_METHOD, describe_counts};
use crate::snake::linker::{CallShape, ExternalFunction, TopLevelKind, TopLevelName};
use crate::snake::names::generated;
use crate::snake::resolver::Meaning;
use crate::snake::syntax::ast::{Expression, ExpressionKind, FunctionDeclaration, Name};

/// The kinds whose methods are all built-ins.
const WITH_BUILTIN_METHODS: Kinds = kind::ARRAY | kind::STRING | kind::VECTOR | kind::NUMBER;

pub(super) struct Arguments<'a> {
    pub call: &'a Expression<'a>,
    pub nodes: &'a [&'a Expression<'a>],
    /// One for each node but a `...`.
    pub values: SmallVec<[Evident<'a>; 2]>,
    /// Whether nothing uses the call's result.
    is_statement: bool,
}

impl<'a> Checker<'a, '_, '_> {
    pub(super) fn call(
        &mut self,
        call: &'a Expression<'a>,
        callee: &'a Expression<'a>,
        nodes: &'a [&'a Expression<'a>],
        is_statement: bool,
    ) -> Evident<'a> {
        let mut arguments = Arguments { call, nodes, values: SmallVec::new(), is_statement };
        for node in nodes {
            let value = self.value(node);
            if !matches!(node.kind, ExpressionKind::Spread(_)) {
                arguments.values.push(value);
            }
        }

        match (self.resolution.meaning_of(callee), callee.kind) {
            (Some(Meaning::External(ExternalFunction::Builtin(builtin))), _) => {
                self.builtin_call(builtin, &arguments)
            }
            (Some(Meaning::External(function)), _) => {
                self.host_call(self.linker.engine().signature(function).name, &arguments)
            }
            (Some(Meaning::TopLevel(name)), _) => self.top_level_call(name, &arguments),
            (None, ExpressionKind::Member { base, name }) => self.method_call(base, name, arguments),
            _ => match self.value(callee).detail {
                Detail::Closure(function) => self.closure_call(function, &arguments),
                _ => Evident::UNKNOWN,
            },
        }
    }

    fn builtin_call(&mut self, builtin: Builtin, arguments: &Arguments<'a>) -> Evident<'a> {
        if arguments.is_statement && builtins::only_gives_a_result(builtin) {
            self.warn_of_lost_result(arguments.call, builtin);
        }
        match (builtin, arguments.nodes) {
            (Builtin::GetComponent, [_, name]) => return self.component_named(name),
            (Builtin::Random, _) => self.check_random(arguments),
            (Builtin::Type, [tested]) => self.forget_type_of(tested),
            _ => {}
        }
        let is_presumed = arguments.values.iter().any(|value| value.is_presumed);
        Evident::of(builtins::result_of(builtin, &arguments.values)).presumed_if(is_presumed)
    }

    /// The compiler has checked the number of arguments.
    fn top_level_call(&mut self, name: TopLevelName, arguments: &Arguments<'a>) -> Evident<'a> {
        if name.kind == TopLevelKind::Function {
            self.usage.called.insert(name.index);
        }
        if name.kind == TopLevelKind::Enum {
            let message =
                || "an enum cannot be called; its members are ints, and need no converting".to_owned();
            self.findings.report(Severity::Error, arguments.call.focus, message);
        }
        let Some((home, name)) = self.declaration_of(name) else { return Evident::UNKNOWN };
        let Some(class) = home.class(name) else {
            return self.declared_call(home, name, arguments, Severity::Error);
        };

        if let Some((owner, MemberKind::Method(_))) = self.declarations.member(class, INIT_METHOD) {
            self.declared_call(
                owner.home,
                &generated::method(owner.name, INIT_METHOD),
                arguments,
                Severity::Error,
            );
        }
        Evident::detailed(kind::OBJECT, Detail::Exactly(class))
    }

    /// A call of the function that `home` has by this name.
    fn declared_call(
        &mut self,
        home: Home<'a>,
        function: &str,
        arguments: &Arguments<'a>,
        severity: Severity,
    ) -> Evident<'a> {
        let Some(signature) = home.interface.types.functions.get(function) else { return Evident::UNKNOWN };
        let declarations = self.declarations;
        for ((parameter, node), &value) in
            signature.parameters.iter().zip(arguments.nodes).zip(&arguments.values)
        {
            let Some(wanted) = parameter.ty.as_ref().and_then(|ty| declarations.wanted(home, ty)) else {
                continue;
            };
            let what =
                || format!("the parameter `{}` of `{}`", parameter.name, generated::describe(function));
            self.findings.require(
                node.focus,
                value,
                wanted.taking_null_if(parameter.has_default),
                severity,
                what,
            );
        }
        let result = signature.result.as_ref().and_then(|ty| declarations.wanted(home, ty));
        result.map_or(Evident::UNKNOWN, |result| result.holds)
    }

    fn closure_call(&mut self, function: &FunctionDeclaration, arguments: &Arguments<'a>) -> Evident<'a> {
        let shape = CallShape::declared(function, FunctionKind::Plain);
        self.check_count(shape, arguments, Severity::Error, || describe(function));

        let parameters = function.parameters.iter().filter(|parameter| !parameter.is_rest);
        for ((parameter, node), &value) in parameters.zip(arguments.nodes).zip(&arguments.values) {
            let Some(wanted) = self.written(parameter.ty) else { continue };
            let wanted = wanted.taking_null_if(parameter.default.is_some());
            let what = || format!("the parameter `{}` of {}", parameter.name.text, describe(function));
            self.findings.require(node.focus, value, wanted, Severity::Error, what);
        }
        self.written(function.result).map_or(Evident::UNKNOWN, |result| result.holds)
    }

    fn check_count(
        &mut self,
        shape: Option<CallShape>,
        arguments: &Arguments,
        severity: Severity,
        callee: impl FnOnce() -> String,
    ) {
        let Some(counts) = shape.map(CallShape::argument_counts) else { return };
        let given = arguments.nodes.len();
        if given == arguments.values.len() && !counts.contains(&(given as u32)) {
            let message = || format!("{} takes {} but is given {given}", callee(), describe_counts(counts));
            self.findings.report(severity, arguments.call.focus, message);
        }
    }

    fn method_call(
        &mut self,
        base: &'a Expression<'a>,
        name: Name,
        mut arguments: Arguments<'a>,
    ) -> Evident<'a> {
        let receiver = match self.resolution.meaning_of(base) {
            Some(Meaning::Super(_)) => self.object_for_super(),
            _ => self.whole_of(base, name),
        };
        let has_spread = arguments.values.len() < arguments.nodes.len();
        let builtin = Builtin::method_named(name.text, arguments.nodes.len() as u32);
        if receiver.is_only(WITH_BUILTIN_METHODS) && has_spread {
            return Evident::UNKNOWN;
        }
        if receiver.is_only(WITH_BUILTIN_METHODS) {
            let is_misused =
                |builtin: &Builtin| *builtin == Builtin::Length && receiver.kinds & kind::VECTOR == 0;
            let Some(builtin) = builtin.filter(|builtin| !is_misused(builtin)) else {
                self.warn_of_missing_method(receiver, name);
                return Evident::UNKNOWN;
            };
            arguments.values.insert(0, receiver);
            return self.builtin_call(builtin, &arguments);
        }
        if matches!(receiver.detail, Detail::Struct(_)) && builtin.is_some() {
            return Evident::UNKNOWN;
        }

        match self.member(receiver, name) {
            FoundMember::Method(owner, shape) => {
                self.call_on_object(receiver, (owner, name.text), shape, &arguments)
            }
            FoundMember::Engine(EngineMember::Method(method)) if !has_spread => {
                self.engine_call(method, &arguments)
            }
            _ => Evident::UNKNOWN,
        }
    }

    /// No override comes between `super` and the base's method, just as for an object of the base itself.
    fn object_for_super(&self) -> Evident<'a> {
        let base = self.class.and_then(|class| self.declarations.base_of(class));
        base.map_or(Evident::UNKNOWN, |base| Evident::detailed(kind::OBJECT, Detail::Exactly(base)))
    }

    /// An override may have other parameters and another result.
    fn call_on_object(
        &mut self,
        receiver: Evident<'a>,
        (owner, method): (Class<'a>, &str),
        shape: Option<CallShape>,
        arguments: &Arguments<'a>,
    ) -> Evident<'a> {
        let mut severity = receiver.severity();
        if let Detail::Within(class) = receiver.detail {
            severity = Severity::Presumed;
            if !self.findings.is_wanted(severity) || self.declarations.is_in_subclass(class, method) {
                return Evident::UNKNOWN;
            }
        }
        self.check_count(shape, arguments, severity, || format!("`{}.{method}`", owner.name));
        let result =
            self.declared_call(owner.home, &generated::method(owner.name, method), arguments, severity);
        result.presumed_if(severity != Severity::Error)
    }
}

/// What a message calls a function.
pub(super) fn describe(function: &FunctionDeclaration) -> String {
    if function.name.is_missing() { "this function".to_owned() } else { format!("`{}`", function.name.text) }
}
