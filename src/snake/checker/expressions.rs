//! Works out what is evident of each expression, and checks assignments.

use super::declarations::Home;
use super::evident::{Detail, Evident, Wanted, kind};
use super::findings::Severity;
use super::members::FoundMember;
use super::{Checker, operators};
use crate::snake::bytecode::{Builtin, Constant, Literal};
use crate::snake::linker::{TopLevelKind, TopLevelName};
use crate::snake::resolver::Meaning;
use crate::snake::syntax::ast::{ArithmeticOperator, Expression, ExpressionKind, Name, Scalar};
use crate::snake::syntax::with_stack;

/// What an assignment writes to.
enum Target<'a> {
    /// With its type, if it has one.
    Variable(Option<Wanted<'a>>),
    /// With what it is a member of.
    Member(Evident<'a>, FoundMember<'a>),
}

fn of_constant<'a>(constant: &Constant) -> Evident<'a> {
    Evident::of(kind::named(Literal::Constant(constant.clone()).type_name()))
}

impl<'a> Checker<'a, '_, '_> {
    /// Checks an expression whose value is used.
    pub(super) fn value(&mut self, node: &'a Expression<'a>) -> Evident<'a> {
        match (self.resolution.meaning_of(node), node.kind) {
            (Some(meaning), ExpressionKind::Name(name) | ExpressionKind::Member { name, .. }) => {
                self.named_value(name, meaning)
            }
            (_, ExpressionKind::Scalar(scalar)) => self.scalar(node, scalar),
            _ => with_stack(|| self.compound(node)),
        }
    }

    /// Checks an expression that is a statement.
    pub(super) fn effect(&mut self, node: &'a Expression<'a>) {
        match node.kind {
            ExpressionKind::Call { callee, arguments } => {
                self.call(node, callee, arguments, true);
            }
            ExpressionKind::Assign { operator, target, value } => {
                self.assignment(node, operator, [target, value]);
            }
            ExpressionKind::Increment { target, .. } => {
                self.target(target);
            }
            _ => {
                self.check_has_effect(node);
                self.value(node);
            }
        }
    }

    fn scalar(&mut self, node: &Expression, scalar: Scalar<'a>) -> Evident<'a> {
        Evident::of(match scalar {
            Scalar::Null => kind::NULL,
            Scalar::Bool(_) => kind::BOOL,
            Scalar::Int(_) => kind::INT,
            Scalar::Float(_) => kind::FLOAT,
            Scalar::String(text) => {
                if self.findings.is_wanted(Severity::Warning) {
                    self.usage.quoted.insert(text);
                    self.check_placeholder(node, text);
                }
                kind::STRING
            }
        })
    }

    fn compound(&mut self, node: &'a Expression<'a>) -> Evident<'a> {
        match node.kind {
            ExpressionKind::Call { callee, arguments } => self.call(node, callee, arguments, false),
            ExpressionKind::Member { base, name } => {
                let whole = self.whole_of(base, name);
                self.member(whole, name).value().presumed_if(whole.is_presumed)
            }
            ExpressionKind::Assign { operator, target, value } => {
                self.note_read(target);
                self.assignment(node, operator, [target, value]);
                Evident::UNKNOWN
            }
            ExpressionKind::Unary(operator, operand) => {
                let operand = self.value(operand);
                Evident::of(operators::unary(operator, operand.kinds)).presumed_if(operand.is_presumed)
            }
            ExpressionKind::Arithmetic(operator, left, right) => {
                self.check_added_text(node, operator, [left, right]);
                combined(operator, self.value(left), self.value(right))
            }
            ExpressionKind::Coalesce(value, fallback) => {
                self.value(value).without_null().or(self.value(fallback))
            }
            ExpressionKind::Conditional { condition, if_true, if_false } => {
                self.value(condition);
                self.value(if_true).or(self.value(if_false))
            }
            ExpressionKind::OptionalChain(chain) => self.value(chain).or(Evident::of(kind::NULL)),
            ExpressionKind::NullGuard(guarded) => self.value(guarded).without_null(),
            ExpressionKind::Is(tested, _) => {
                self.value(tested);
                self.forget_type_of(tested);
                Evident::of(kind::BOOL)
            }
            ExpressionKind::Function(function) => {
                self.function(function);
                Evident::detailed(kind::FUNCTION, Detail::Closure(function))
            }
            _ => self.by_form(node),
        }
    }

    /// For an expression whose kind does not depend on its parts. An array's items are not checked as the script runs,
    /// so nothing is known of an element.
    fn by_form(&mut self, node: &'a Expression<'a>) -> Evident<'a> {
        for child in node.kind.children() {
            self.value(child);
        }
        Evident::of(match node.kind {
            ExpressionKind::SelfEntity => kind::ENTITY | kind::NULL,
            ExpressionKind::Array(_) | ExpressionKind::Zeros { .. } => kind::ARRAY,
            ExpressionKind::Map(_) => kind::MAP,
            ExpressionKind::Text(_) | ExpressionKind::Formatted { .. } => kind::STRING,
            ExpressionKind::Comparison(..) | ExpressionKind::And(..) | ExpressionKind::Or(..) => kind::BOOL,
            _ => kind::ANY,
        })
    }

    fn named_value(&mut self, name: Name, meaning: Meaning) -> Evident<'a> {
        match meaning {
            Meaning::Local(id) => {
                self.is_read[id.0 as usize] = true;
                self.locals[id.0 as usize]
            }
            Meaning::TopLevel(declared) => self.top_level_value(declared),
            Meaning::External(_) => Evident::of(kind::FUNCTION),
            Meaning::HostConstant(constant) => self.engine_constant(constant),
            Meaning::BuiltinConstant => {
                Builtin::constant_named(name.text).as_ref().map_or(Evident::UNKNOWN, of_constant)
            }
            Meaning::Super(_) | Meaning::Invalid => Evident::UNKNOWN,
        }
    }

    fn top_level_value(&mut self, name: TopLevelName) -> Evident<'a> {
        match name.kind {
            TopLevelKind::Constant => {
                of_constant(&self.linker.program.constants[name.index as usize]).as_name()
            }
            TopLevelKind::Enum => Evident::of(kind::MAP),
            TopLevelKind::Function => {
                self.usage.passed.insert(name.index);
                Evident::of(kind::FUNCTION)
            }
            TopLevelKind::ExternFunction => Evident::of(kind::FUNCTION),
            _ if let Some(wanted) = self.type_of_variable(name) => wanted.holds,
            TopLevelKind::Global => self.constants.get(&name.index).copied().unwrap_or(Evident::UNKNOWN),
            TopLevelKind::ExternVariable | TopLevelKind::Module => Evident::UNKNOWN,
        }
    }

    /// Where a function or a variable is declared, and its name there.
    pub(super) fn declaration_of(&self, name: TopLevelName) -> Option<(Home<'a>, &'a str)> {
        let (program, own, index) = (&self.linker.program, self.declarations.own(), name.index as usize);
        match name.kind {
            TopLevelKind::Function => Some((own, &program.functions[index].name)),
            TopLevelKind::Global => Some((own, &program.globals[index].name)),
            TopLevelKind::ExternFunction | TopLevelKind::ExternVariable => {
                let external = &program.externs[index];
                Some((self.declarations.imported(own, &external.module)?, &external.name))
            }
            _ => None,
        }
    }

    fn type_of_variable(&self, name: TopLevelName) -> Option<Wanted<'a>> {
        let (home, name) = self.declaration_of(name)?;
        self.declarations.wanted(home, home.interface.types.variables.get(name)?)
    }

    /// Code that asks for a local's type goes on to use it as the answer allows.
    pub(super) fn forget_type_of(&mut self, tested: &Expression) {
        if let Some(Meaning::Local(id)) = self.resolution.meaning_of(tested) {
            self.locals[id.0 as usize] = Evident::UNKNOWN;
        }
    }

    fn note_read(&mut self, node: &Expression) {
        if let Some(Meaning::Local(id)) = self.resolution.meaning_of(node) {
            self.is_read[id.0 as usize] = true;
        }
    }

    fn target(&mut self, node: &'a Expression<'a>) -> Target<'a> {
        match (self.resolution.meaning_of(node), node.kind) {
            (Some(Meaning::Local(id)), _) => {
                Target::Variable(self.written(self.resolution.definition(id).ty))
            }
            (Some(Meaning::TopLevel(name)), _) => Target::Variable(self.type_of_variable(name)),
            (Some(Meaning::HostConstant(constant)), _)
                if let Some(property) = self.static_property(constant) =>
            {
                Target::Member(Evident::UNKNOWN, FoundMember::Engine(property))
            }
            (None, ExpressionKind::Member { base, name }) => {
                let whole = self.whole_of(base, name);
                Target::Member(whole, self.member(whole, name))
            }
            _ => {
                self.value(node);
                Target::Variable(None)
            }
        }
    }

    fn assignment(
        &mut self,
        node: &Expression,
        operator: Option<ArithmeticOperator>,
        [target_node, value_node]: [&'a Expression<'a>; 2],
    ) {
        let target = self.target(target_node);
        let mut value = self.value(value_node);
        let mut source = value_node.focus;
        if let Some(operator) = operator {
            self.check_added_text(node, operator, [target_node, value_node]);
            let old = match target {
                Target::Variable(wanted) => wanted.map_or(Evident::UNKNOWN, |wanted| wanted.holds),
                Target::Member(_, member) => member.value(),
            };
            (value, source) = (combined(operator, old, value), node.focus);
        }

        let (ExpressionKind::Name(name) | ExpressionKind::Member { name, .. }) = target_node.kind else {
            return;
        };
        match target {
            Target::Variable(Some(wanted)) => {
                self.findings.require(source, value, wanted, Severity::Error, || format!("`{}`", name.text));
            }
            Target::Member(whole, FoundMember::Field(owner, Some(wanted))) => {
                let what = || format!("`{}.{}`", owner.name, name.text);
                self.findings.require(source, value, wanted, whole.severity(), what);
            }
            Target::Member(whole, FoundMember::Method(owner, _)) => {
                let message =
                    || format!("`{}.{}` is a method, and cannot be assigned to", owner.name, name.text);
                self.findings.report(whole.severity(), name.span, message);
            }
            Target::Member(_, FoundMember::Engine(member)) => {
                self.store_in_engine(member, [name.span, source], value)
            }
            Target::Variable(None) | Target::Member(..) => {}
        }
    }
}

fn combined<'a>(operator: ArithmeticOperator, left: Evident, right: Evident) -> Evident<'a> {
    let result = Evident::of(operators::arithmetic(operator, left.kinds, right.kinds));
    result.presumed_if(left.is_presumed || right.is_presumed)
}
