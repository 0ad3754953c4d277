//! The parameters of the call that is being typed.

use super::describe::doc_of;
use super::model::{EngineSymbol, Form, Model, Site, Symbol, Ty};
use super::references::symbols_at;
use super::tokens::{is_dot, open_call, tokens_before, words_at_end};
use super::{FileId, Project};
use bumpalo::Bump;
use plait::runtime::{HostFunction, Type};
use plait::snake::bytecode::INIT_METHOD;
use plait::snake::syntax::ast::{FunctionDeclaration, Parameter};
use std::ops::Range;

/// One way to call a function.
pub struct Signature {
    pub label: String,
    /// The bytes of the label that each parameter has.
    pub parameters: Vec<Range<usize>>,
    pub doc: String,
}

impl Signature {
    fn new(name: &str, parameters: impl IntoIterator<Item = String>, result: &str, doc: String) -> Self {
        let mut signature = Self { label: format!("{name}("), parameters: Vec::new(), doc };
        for parameter in parameters {
            if !signature.parameters.is_empty() {
                signature.label.push_str(", ");
            }
            let start = signature.label.len();
            signature.label.push_str(&parameter);
            signature.parameters.push(start..signature.label.len());
        }
        signature.label.push(')');
        signature.label.push_str(result);
        signature
    }

    /// The parameter that takes an argument. One with `...` takes all the others.
    pub fn parameter_for(&self, argument: usize) -> Option<usize> {
        let last = self.parameters.len().checked_sub(1)?;
        let takes_rest = self.label[self.parameters[last].clone()].contains("...");
        (argument <= last || takes_rest).then_some(argument.min(last))
    }
}

pub struct SignatureHelp {
    pub signatures: Vec<Signature>,
    /// The first of them that can take as many arguments as there are.
    pub active: usize,
    /// The index of the argument that the caret is in.
    pub argument: usize,
}

pub fn signature_help(project: &Project, file: FileId, offset: u32) -> Option<SignatureHelp> {
    let arena = Bump::new();
    let model = Model::new(project, &arena);
    let tokens = tokens_before(model.file(file).text, offset, model.file(file).ignores_case, &arena);
    let call = open_call(&tokens)?;
    let (callee, before) = tokens[..=call.callee].split_last()?;

    let symbol = match symbols_at(&model, file, callee.span.start) {
        Some((occurrence, _)) if matches!(occurrence.site, Site::Declaration(_) | Site::Host(_)) => {
            return None;
        }
        Some((_, symbols)) => symbols[0],
        None => model.symbol_of_words(file, callee.span.start, &words_at_end(&tokens[..=call.callee]))?,
    };
    let is_method = matches!(symbol, Symbol::Builtin(_)) && before.last().is_some_and(is_dot);
    let function = match symbol {
        Symbol::Engine(EngineSymbol::Attribute(_)) => Ty::Function(symbol),
        _ => model.type_of_symbol(symbol),
    };

    let signatures = signatures_of(&model, &function, is_method);
    let active = signatures.iter().position(|signature| signature.parameter_for(call.argument).is_some());
    let help = SignatureHelp { active: active.unwrap_or(0), argument: call.argument, signatures };
    Some(help).filter(|help| !help.signatures.is_empty())
}

/// `is_method` says that a built-in has its first argument before the dot.
pub fn signatures_of<'a>(model: &Model<'a>, function: &Ty<'a>, is_method: bool) -> Vec<Signature> {
    let symbol = match *function {
        Ty::Function(symbol) => symbol,
        Ty::Closure(file, closure) => return vec![written(model, file, "func", closure, String::new())],
        _ => return Vec::new(),
    };
    let doc = || doc_of(model, symbol);
    match symbol {
        Symbol::Declared(id) => {
            let name = model.declaration(id).name.text;
            let declared = match model.member_named(&Ty::Object(id), INIT_METHOD) {
                Some(Symbol::Declared(init)) => init,
                _ => id,
            };
            vec![match model.declaration(declared).form {
                Form::Function(function) => written(model, declared.file, name, function, doc()),
                _ => Signature::new(name, [], "", doc()),
            }]
        }
        Symbol::Engine(EngineSymbol::Function(function) | EngineSymbol::Attribute(function)) => {
            function.with_overloads().map(|overload| of_engine(overload, doc())).collect()
        }
        Symbol::Engine(EngineSymbol::Struct(declared)) => {
            let fields =
                declared.fields.iter().map(|it| format!("{} {}", Type::of_layout(&it.layout), it.name));
            vec![Signature::new(&declared.name, fields, "", doc())]
        }
        Symbol::Builtin(builtin) => builtin
            .usage()
            .split(" or ")
            .map(|usage| of_usage(usage, usize::from(is_method), doc()))
            .collect(),
        Symbol::Library(method) => vec![of_usage(method.usage, 0, doc())],
        _ => Vec::new(),
    }
}

fn written(
    model: &Model,
    file: FileId,
    name: &str,
    function: &FunctionDeclaration,
    doc: String,
) -> Signature {
    let text = model.file(file).text;
    let spell = |Parameter { name, ty, default, is_rest }: &Parameter| {
        let ty = ty.map(|ty| format!(": {}", ty.span.text(text)));
        let default = default.map(|value| format!(" = {}", value.outer_span.text(text).replace('\n', " ")));
        let dots = if *is_rest { "..." } else { "" };
        format!("{dots}{}{}{}", name.text, ty.unwrap_or_default(), default.unwrap_or_default())
    };
    let result = function.result.map(|ty| format!(" -> {}", ty.span.text(text)));
    Signature::new(name, function.parameters.iter().map(spell), &result.unwrap_or_default(), doc)
}

/// As the declaration file spells it.
fn of_engine(function: &HostFunction, doc: String) -> Signature {
    let written = function.params.iter().enumerate().skip(usize::from(function.is_method()));
    let parameters = written.map(|(index, parameter)| {
        let dots = if index == function.fixed_count() { "..." } else { "" };
        let default = parameter.default.as_ref().map(|default| format!(" = {default}"));
        format!("{}{dots} {}{}", parameter.ty, parameter.name, default.unwrap_or_default())
    });
    let results: Vec<_> = function.results.iter().map(ToString::to_string).collect();
    let result = match &results[..] {
        [] => String::new(),
        [only] => format!(" -> {only}"),
        _ => format!(" -> ({})", results.join(", ")),
    };
    Signature::new(&function.name, parameters, &result, doc)
}

/// From such a text as `push(array, value)`, without its first `hidden` parameters.
fn of_usage(usage: &str, hidden: usize, doc: String) -> Signature {
    let (name, list) = usage.trim_end_matches(')').split_once('(').unwrap_or_default();
    Signature::new(name, list.split_terminator(", ").skip(hidden).map(str::to_owned), "", doc)
}
