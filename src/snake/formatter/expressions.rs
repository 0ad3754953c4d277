//! The style of expressions. A line ends before an operator or a `.`, and not after it.

use super::layout::{Group, GroupId, LineEnd};
use super::lists::ListStyle;
use super::statements::STRICT;
use super::writer::{Separator, Writer};
use crate::snake::syntax::ast::{EntryKey, Expression, ExpressionKind, MapLiteralEntry};
use crate::snake::syntax::{TokenKind, precedence_of, with_stack};

/// A chain with this many calls of methods is broken before each of them, if it is too long. So is one with two, if it is
/// given a function.
const CALLS_OF_LONG_CHAIN: usize = 3;

type Node<'a> = &'a Expression<'a>;

fn has_parentheses(expression: &Expression) -> bool {
    expression.span != expression.outer_span
}

fn operands_of<'a>(expression: &Expression<'a>) -> Option<(Node<'a>, Node<'a>)> {
    match expression.kind {
        ExpressionKind::Arithmetic(_, left, right)
        | ExpressionKind::Comparison(_, left, right)
        | ExpressionKind::And(left, right)
        | ExpressionKind::Or(left, right)
        | ExpressionKind::Coalesce(left, right) => Some((left, right)),
        _ => None,
    }
}

/// What a call, an element or a member is of.
fn base_of<'a>(expression: &Expression<'a>) -> Option<Node<'a>> {
    match expression.kind {
        ExpressionKind::Call { callee: base, .. }
        | ExpressionKind::Element { base, .. }
        | ExpressionKind::Member { base, .. }
        | ExpressionKind::OptionalChain(base)
        | ExpressionKind::NullGuard(base) => Some(base),
        _ => None,
    }
}

/// Whether several such may share a line of a long array.
fn is_small(expression: &Expression) -> bool {
    match expression.kind {
        ExpressionKind::Scalar(_) | ExpressionKind::Name(_) => true,
        ExpressionKind::Unary(_, operand) => matches!(operand.kind, ExpressionKind::Scalar(_)),
        _ => false,
    }
}

impl Writer<'_> {
    pub fn expression(&mut self, expression: &Expression) {
        self.tokens_until(expression.span.start);
        with_stack(|| self.inside_parentheses(expression));
        self.tokens_until(expression.outer_span.end);
    }

    /// An opening bracket, the expression, and the closing one.
    pub fn bracketed(&mut self, expression: &Expression) {
        self.token();
        self.expression(expression);
        self.token();
    }

    /// From an `=` or the like. The value begins on the next line only if the source has it there.
    pub fn assigned_value(&mut self, value: &Expression) {
        self.space();
        self.group(Group::default(), |this, group| {
            this.token();
            let is_list = matches!(value.kind, ExpressionKind::Array(_) | ExpressionKind::Map(_));
            let line_end = if is_list { LineEnd::Never } else { this.kept_or(LineEnd::Never) };
            this.separate(Separator::new(group, line_end));
            this.expression(value);
        });
    }

    fn inside_parentheses(&mut self, expression: &Expression) {
        match expression.kind {
            _ if operands_of(expression).is_some() => self.operators(expression),
            _ if base_of(expression).is_some() => self.chain(expression),
            ExpressionKind::Array(items) => {
                let is_filled = items.iter().all(|item| is_small(item));
                let style = if is_filled { ListStyle::Filled } else { ListStyle::Column };
                self.list(style, |this, index, _| this.expression(items[index]));
            }
            ExpressionKind::Map(entries) => {
                self.list(ListStyle::Column, |this, index, _| this.entry(&entries[index]))
            }
            ExpressionKind::Function(function) => {
                self.group(STRICT, |this, group| this.function(function, group))
            }
            ExpressionKind::Unary(_, operand)
            | ExpressionKind::Spread(operand)
            | ExpressionKind::Increment { target: operand, .. } => {
                self.tokens_until(operand.outer_span.start);
                self.expression(operand);
            }
            ExpressionKind::Is(value, ty) => {
                self.expression(value);
                self.spaced_token();
                self.type_name(ty);
            }
            ExpressionKind::Conditional { condition, if_true, if_false } => {
                self.group(Group::default(), |this, group| {
                    this.expression(condition);
                    for branch in [if_true, if_false] {
                        this.break_group_if(group, this.is_line_end_beside(this.position));
                        this.operator_and_operand(Separator::new(group, LineEnd::WithGroup), branch);
                    }
                })
            }
            ExpressionKind::Assign { target, value, .. } => {
                self.expression(target);
                self.assigned_value(value);
            }
            // All the others are written as they are.
            _ => {}
        }
    }

    fn entry(&mut self, entry: &MapLiteralEntry) {
        match entry.key {
            EntryKey::Computed(key) => self.bracketed(key),
            EntryKey::Fixed(_) => self.tokens_until(entry.key_span.end),
        }
        self.token();
        self.space();
        self.expression(entry.value);
    }

    fn operator_and_operand(&mut self, separator: Separator, operand: &Expression) {
        self.separate(separator);
        self.token();
        self.space();
        self.expression(operand);
    }

    /// Operands with operators of one precedence between them. Conditions get a line each, and others fill their lines.
    fn operators(&mut self, expression: &Expression) {
        let mut first = expression;
        let mut rest: Vec<(usize, Node)> = Vec::new();
        while let Some((left, right)) = operands_of(first) {
            let operator = self.index_at(left.outer_span.end);
            let precedence = |operator: usize| precedence_of(self.tokens[operator].kind);
            let is_apart =
                |&(last, _): &_| has_parentheses(first) || precedence(last) != precedence(operator);
            if rest.last().is_some_and(is_apart) {
                break;
            }
            rest.push((operator, right));
            first = left;
        }

        let is_logical = matches!(expression.kind, ExpressionKind::And(..) | ExpressionKind::Or(..));
        let has_rows = rest.iter().any(|&(operator, _)| self.is_line_end_beside(operator));
        let usual = if is_logical && !has_rows { LineEnd::WithGroup } else { LineEnd::IfNeeded };
        self.group(Group::default(), |this, group| {
            this.expression(first);
            for &(operator, operand) in rest.iter().rev() {
                let line_end = if this.is_line_end_beside(operator) { LineEnd::Always } else { usual };
                this.operator_and_operand(Separator::new(group, line_end), operand);
            }
        });
    }

    /// An operand with the calls, elements and members that follow it.
    fn chain(&mut self, expression: &Expression) {
        let mut first = expression;
        let mut links = Vec::new();
        while let Some(base) = base_of(first).filter(|_| links.is_empty() || !has_parentheses(first)) {
            links.push(first);
            first = base;
        }
        links.reverse();

        let is_long = self.is_long_chain(&links);
        self.group(Group::default(), |this, group| {
            this.expression(first);
            for (index, link) in links.iter().enumerate() {
                match link.kind {
                    ExpressionKind::Call { arguments, .. } => this.arguments(arguments),
                    ExpressionKind::Element { index, .. } => {
                        if this.at(TokenKind::QuestionDot) {
                            this.token();
                        }
                        this.bracketed(index);
                    }
                    ExpressionKind::Member { .. } => {
                        let is_called = links
                            .get(index + 1)
                            .is_some_and(|next| matches!(next.kind, ExpressionKind::Call { .. }));
                        this.member(group, is_long && is_called);
                    }
                    _ => {}
                }
            }
        });
    }

    /// It is not if the source has chosen where its lines end.
    fn is_long_chain(&self, links: &[&Expression]) -> bool {
        let (mut calls, mut takes_function) = (0, false);
        for link in links {
            match link.kind {
                ExpressionKind::Member { base, .. }
                    if self.is_line_end_beside(self.index_at(base.outer_span.end)) =>
                {
                    return false;
                }
                ExpressionKind::Call { callee, arguments }
                    if matches!(callee.kind, ExpressionKind::Member { .. }) =>
                {
                    calls += 1;
                    takes_function |=
                        arguments.iter().any(|given| matches!(given.kind, ExpressionKind::Function(_)));
                }
                _ => {}
            }
        }
        calls + usize::from(takes_function) >= CALLS_OF_LONG_CHAIN
    }

    /// From the `.` or the `?.`.
    fn member(&mut self, chain: GroupId, breaks_with_chain: bool) {
        if self.is_line_end_beside(self.position) {
            self.separate(Separator::new(chain, LineEnd::Always));
        } else if breaks_with_chain {
            self.separate(Separator::new(chain, LineEnd::WithGroup).spaced(false));
        }
        self.token();
        self.token();
    }

    /// If the last is a function, a map or an array, that is broken and not the list.
    fn arguments(&mut self, arguments: &[Node]) {
        self.list(ListStyle::Arguments, |this, index, list| {
            let argument = arguments[index];
            let last = this.index_at(argument.span.end) - 1;
            let opening = this.tokens[last].partner;
            let has_body = match argument.kind {
                ExpressionKind::Array(_) | ExpressionKind::Map(_) => true,
                ExpressionKind::Function(_) => this.tokens[opening].kind == TokenKind::OpenBrace,
                _ => false,
            };
            if index + 1 == arguments.len() && has_body && opening + 1 < last {
                this.fit_limits.insert(opening, list);
            }
            this.expression(argument);
        });
    }
}
