//! Warns of expressions that are valid, and seldom do what was meant.

use super::Checker;
use super::calls::Arguments;
use super::evident::kind;
use crate::snake::bytecode::{Builtin, INIT_METHOD};
use crate::snake::names::is_name;
use crate::snake::syntax::ast::{
    ArithmeticOperator, ClassDeclaration, ComparisonOperator, Expression, ExpressionKind, Scalar,
};

impl Checker<'_, '_, '_> {
    pub(super) fn check_not_assignment(&mut self, condition: &Expression) {
        if matches!(condition.kind, ExpressionKind::Assign { operator: None, .. })
            && condition.outer_span == condition.span
        {
            let message = "this condition assigns; compare with `==`, or put it in parentheses of its own";
            self.findings.warn(condition.focus, || message.to_owned());
        }
    }

    /// For a statement that is no call and no assignment. In a `try`, it may be there to see whether it fails.
    pub(super) fn check_has_effect(&mut self, node: &Expression) {
        let hint = match node.kind {
            _ if self.findings.is_forgiven => return,
            ExpressionKind::And(..)
            | ExpressionKind::Or(..)
            | ExpressionKind::Coalesce(..)
            | ExpressionKind::Conditional { .. }
            | ExpressionKind::OptionalChain(_)
                if node.contains_call || node.contains_assignment =>
            {
                return;
            }
            ExpressionKind::Comparison(ComparisonOperator::Equal, ..) => "; to assign, use `=`",
            ExpressionKind::Name(_) | ExpressionKind::Member { .. } => "; a call needs `()`",
            _ => "",
        };
        let what = if node.contains_call || node.contains_assignment {
            "the value of this statement is not used"
        } else {
            "this statement has no effect"
        };
        self.findings.warn(node.focus, || format!("{what}{hint}"));
    }

    pub(super) fn warn_of_lost_result(&mut self, call: &Expression, builtin: Builtin) {
        if !self.findings.is_forgiven {
            let message =
                || format!("this statement has no effect: `{}` only gives a result", builtin.name());
            self.findings.warn(call.focus, message);
        }
    }

    pub(super) fn check_random(&mut self, arguments: &Arguments) {
        if arguments.values.iter().any(|value| value.is_only(kind::FLOAT)) {
            let message = "`random(low, high)` gives an int; for a float, use `random_float(low, high)`";
            self.findings.warn(arguments.call.focus, || message.to_owned());
        }
    }

    /// `"HP ${hp}"` is only text.
    pub(super) fn check_placeholder(&mut self, node: &Expression, text: &str) {
        let Some((inner, _)) = text.split_once("${").and_then(|(_, rest)| rest.split_once('}')) else {
            return;
        };
        if inner.split('.').all(is_name) {
            self.findings.warn(node.focus, || {
                format!("`${{{inner}}}` is only text; to put a value in, write `\\({inner})`")
            });
        }
    }

    /// A method is named as another language names a constructor, and the class has no `init`.
    pub(super) fn check_constructor(&mut self, class: &ClassDeclaration) {
        if class.methods.iter().any(|method| method.name.text == INIT_METHOD) {
            return;
        }
        for name in class.methods.iter().map(|method| method.name) {
            if matches!(name.text, "constructor" | "__init__" | "_init" | "Init")
                || name.text == class.name.text
            {
                let message = || {
                    format!("making an object does not call `{}`; did you mean `{INIT_METHOD}`?", name.text)
                };
                self.findings.warn(name.span, message);
            }
        }
    }

    /// `+` takes a string only if it spells a number.
    pub(super) fn check_added_text(
        &mut self,
        node: &Expression,
        operator: ArithmeticOperator,
        operands: [&Expression; 2],
    ) {
        let is_words = |operand: &Expression| match operand.kind {
            ExpressionKind::Scalar(Scalar::String(text)) => {
                !text.contains(|next: char| next.is_ascii_digit())
            }
            _ => false,
        };
        if operator == ArithmeticOperator::Add && operands.into_iter().any(is_words) {
            self.findings.warn(node.focus, || "`+` adds numbers; to join text, use `$`".to_owned());
        }
    }
}
