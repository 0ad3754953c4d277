//! Parses expressions, by precedence climbing.

use foldhash::HashSet;

use super::SourceParser;
use crate::snake::syntax::ast::{
    ArithmeticOperator, ComparisonOperator, EntryKey, Expression, ExpressionKind, MapKey, MapLiteralEntry,
    UnaryOperator,
};
use crate::snake::syntax::hints::hint_for_prefix;
use crate::snake::syntax::{Keyword, MAX_CHAIN, Span, Token, TokenKind};

/// How tightly a binary operator binds, from the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    /// Looser than every operator.
    Lowest,
    Coalesce,
    Or,
    And,
    Equality,
    Ordering,
    Join,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Power,
}

/// A token that is no binary operator has the lowest precedence, and so ends every operand.
pub fn precedence_of(kind: TokenKind) -> Precedence {
    use ArithmeticOperator::{
        Add, And, Divide, Join, Multiply, Or, Power, Remainder, ShiftLeft, ShiftRight, Subtract, Xor,
    };

    match kind {
        TokenKind::QuestionQuestion => Precedence::Coalesce,
        TokenKind::OrOr => Precedence::Or,
        TokenKind::AndAnd => Precedence::And,
        TokenKind::Comparison(ComparisonOperator::Equal | ComparisonOperator::NotEqual) => {
            Precedence::Equality
        }
        TokenKind::Comparison(_) => Precedence::Ordering,
        TokenKind::Arithmetic(Join) => Precedence::Join,
        TokenKind::Arithmetic(Or) => Precedence::BitOr,
        TokenKind::Arithmetic(Xor) => Precedence::BitXor,
        TokenKind::Arithmetic(And) => Precedence::BitAnd,
        TokenKind::Arithmetic(ShiftLeft | ShiftRight) => Precedence::Shift,
        TokenKind::Arithmetic(Add | Subtract) => Precedence::Sum,
        TokenKind::Arithmetic(Multiply | Divide | Remainder) => Precedence::Product,
        TokenKind::Arithmetic(Power) => Precedence::Power,
        _ => Precedence::Lowest,
    }
}

impl<'a> SourceParser<'a, '_> {
    pub(super) fn expression(&mut self) -> &'a Expression<'a> {
        self.nested_expression(Self::assignment_or_conditional)
    }

    fn nested_expression(
        &mut self,
        parse: impl FnOnce(&mut Self) -> &'a Expression<'a>,
    ) -> &'a Expression<'a> {
        match self.nested(parse) {
            Some(expression) => expression,
            None => self.missing_expression(),
        }
    }

    /// Makes a node of the tokens from `first` on. If they cover several lines, messages point at `telling_part`.
    pub(super) fn finish_expression(
        &mut self,
        kind: ExpressionKind<'a>,
        first: Token,
        telling_part: Span,
    ) -> &'a Expression<'a> {
        let span = self.tokens.span_from(first.span);
        let expression = self.allocate(kind, span, self.tokens.focus_from(first, telling_part));

        if expression.height > MAX_CHAIN && !self.has_failed() {
            let message = format!("this expression is too long: the limit is {MAX_CHAIN} operators in a row");
            self.give_up(telling_part, message);
        }
        expression
    }

    pub(super) fn error_expression(
        &self,
        partial: Option<&'a Expression<'a>>,
        span: Span,
    ) -> &'a Expression<'a> {
        self.allocate(ExpressionKind::Error(partial), span, span)
    }

    fn missing_expression(&self) -> &'a Expression<'a> {
        self.error_expression(None, self.tokens.gap())
    }

    fn allocate(&self, kind: ExpressionKind<'a>, span: Span, focus: Span) -> &'a Expression<'a> {
        let mut expression = Expression {
            kind,
            span,
            outer_span: span,
            focus,
            height: 1,
            contains_call: matches!(kind, ExpressionKind::Call { .. } | ExpressionKind::Formatted { .. }),
            contains_assignment: matches!(
                kind,
                ExpressionKind::Assign { .. } | ExpressionKind::Increment { .. }
            ),
        };
        for child in kind.children() {
            expression.height = expression.height.max(child.height + 1);
            expression.contains_call |= child.contains_call;
            expression.contains_assignment |= child.contains_assignment;
        }
        self.arena.alloc(expression)
    }

    /// The two loosest forms, which both group to the right.
    fn assignment_or_conditional(&mut self) -> &'a Expression<'a> {
        let first = self.tokens.token;
        if self.at_arrow_function() {
            let kind = self.arrow_function();
            return self.finish_expression(kind, first, first.span);
        }

        let left = self.binary(Precedence::Lowest);

        let operator_span = self.tokens.token.span;
        let kind = match self.tokens.token.kind {
            TokenKind::Assign(operator) => {
                self.tokens.advance();
                let value = self.expression();
                ExpressionKind::Assign { operator, target: left, value }
            }
            TokenKind::Question => {
                self.tokens.advance();
                let if_true = self.expression();
                self.expect(TokenKind::Colon, "`:`");
                let if_false = self.expression();
                ExpressionKind::Conditional { condition: left, if_true, if_false }
            }
            _ => return left,
        };
        self.finish_expression(kind, first, operator_span)
    }

    /// Operands joined by operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: Precedence) -> &'a Expression<'a> {
        let first = self.tokens.token;
        let mut left = self.unary();

        while self.precedence_of_next() > floor {
            let operator = self.tokens.advance();
            if operator.kind == TokenKind::Name {
                let Some(ty) = self.type_name() else { break };
                left = self.finish_expression(ExpressionKind::Is(left, ty), first, operator.span);
                continue;
            }

            let right_floor = match precedence_of(operator.kind) {
                // A power groups to the right, so its right operand may hold another power.
                Precedence::Power => Precedence::Product,
                precedence => precedence,
            };
            let right = self.nested_expression(|parser| parser.binary(right_floor));

            let kind = match operator.kind {
                TokenKind::Arithmetic(operator) => ExpressionKind::Arithmetic(operator, left, right),
                TokenKind::Comparison(operator) => ExpressionKind::Comparison(operator, left, right),
                TokenKind::AndAnd => ExpressionKind::And(left, right),
                TokenKind::QuestionQuestion => ExpressionKind::Coalesce(left, right),
                _ => ExpressionKind::Or(left, right),
            };
            left = self.finish_expression(kind, first, operator.span);
        }
        left
    }

    /// The word `is` is an operator only between an operand and a name.
    fn precedence_of_next(&mut self) -> Precedence {
        let is_type_test = self.tokens.at_word("is") && self.tokens.peek(1).kind == TokenKind::Name;
        if is_type_test { Precedence::Ordering } else { precedence_of(self.tokens.token.kind) }
    }

    fn unary(&mut self) -> &'a Expression<'a> {
        let next = self.tokens.token.kind;
        let operator = match next {
            // The smallest int is one literal with its sign, since its magnitude alone is not an int.
            TokenKind::MINUS if self.tokens.peek(1).kind == TokenKind::IntMinMagnitude => {
                return self.postfix();
            }
            TokenKind::MINUS => UnaryOperator::Negate,
            TokenKind::PLUS => UnaryOperator::Plus,
            TokenKind::Bang => UnaryOperator::Not,
            TokenKind::Tilde => UnaryOperator::Complement,
            TokenKind::PlusPlus | TokenKind::MinusMinus => return self.prefix_increment(),
            _ => return self.postfix(),
        };

        let first = self.tokens.advance();
        let operand = self.nested_expression(Self::unary);
        self.finish_expression(ExpressionKind::Unary(operator, operand), first, first.span)
    }

    fn prefix_increment(&mut self) -> &'a Expression<'a> {
        let first = self.tokens.advance();
        let target = self.nested_expression(Self::unary);

        let is_decrement = first.kind == TokenKind::MinusMinus;
        let kind = ExpressionKind::Increment { target, is_decrement, is_postfix: false };
        self.finish_expression(kind, first, first.span)
    }

    /// A primary expression with any calls, elements, members, `++` and `--` after it.
    fn postfix(&mut self) -> &'a Expression<'a> {
        let first = self.tokens.token;
        let mut left = self.primary();
        let mut has_guard = false;
        loop {
            let operator = self.tokens.token;
            let kind = match operator.kind {
                TokenKind::OpenParen => self.call(left),
                TokenKind::OpenBracket => self.element(left),
                TokenKind::Dot => self.member(left),
                TokenKind::QuestionDot => {
                    has_guard = true;
                    let guard = self.wrapped(ExpressionKind::NullGuard(left), left);
                    if self.tokens.peek(1).kind == TokenKind::OpenBracket {
                        self.tokens.advance();
                        self.element(guard)
                    } else {
                        self.member(guard)
                    }
                }
                TokenKind::PlusPlus | TokenKind::MinusMinus => {
                    self.tokens.advance();
                    let is_decrement = operator.kind == TokenKind::MinusMinus;
                    ExpressionKind::Increment { target: left, is_decrement, is_postfix: true }
                }
                _ if has_guard => return self.wrapped(ExpressionKind::OptionalChain(left), left),
                _ => return left,
            };

            let telling_part = match kind {
                ExpressionKind::Call { callee, .. } => callee.focus,
                ExpressionKind::Member { name, .. } => name.span,
                _ => operator.span,
            };
            left = self.finish_expression(kind, first, telling_part);
        }
    }

    /// A node that has no tokens of its own.
    fn wrapped(&self, kind: ExpressionKind<'a>, inner: &Expression) -> &'a Expression<'a> {
        self.allocate(kind, inner.outer_span, inner.focus)
    }

    fn call(&mut self, callee: &'a Expression<'a>) -> ExpressionKind<'a> {
        self.tokens.advance();
        let arguments = self.list(TokenKind::CloseParen, |parser| Some(parser.argument()));
        ExpressionKind::Call { callee, arguments }
    }

    fn argument(&mut self) -> &'a Expression<'a> {
        let first = self.tokens.token;
        if !self.eat_ellipsis() {
            return self.expression();
        }
        let items = self.expression();
        self.finish_expression(ExpressionKind::Spread(items), first, first.span)
    }

    fn element(&mut self, base: &'a Expression<'a>) -> ExpressionKind<'a> {
        self.tokens.advance();
        let index = self.expression();
        self.expect(TokenKind::CloseBracket, "`]`");
        ExpressionKind::Element { base, index }
    }

    fn member(&mut self, base: &'a Expression<'a>) -> ExpressionKind<'a> {
        self.tokens.advance();
        let name = match self.attempt(|tokens| tokens.member_name()) {
            Some(name) => name,
            None => self.missing_name(),
        };
        ExpressionKind::Member { base, name }
    }

    fn expression_list(&mut self, close: TokenKind) -> &'a [&'a Expression<'a>] {
        self.list(close, |parser| Some(parser.expression()))
    }

    fn primary(&mut self) -> &'a Expression<'a> {
        let first = self.tokens.token;
        let kind = match first.kind {
            TokenKind::Name
                if matches!(first.text, "function" | "fn") && self.at_function_heading_before_block() =>
            {
                self.tokens
                    .error(first.span, format!("`{}` is not a keyword; did you mean `func`?", first.text));
                self.anonymous_function()
            }
            TokenKind::Name if let Some(problem) = self.foreign_prefix() => {
                self.fail(first.span, problem);
                return self.missing_expression();
            }
            TokenKind::Name => {
                self.tokens.advance();
                ExpressionKind::Name(self.tokens.new_name(first.text, first.span))
            }
            TokenKind::Keyword(Keyword::SelfEntity) => {
                self.tokens.advance();
                ExpressionKind::SelfEntity
            }
            TokenKind::OpenParen => return self.parenthesized(),
            TokenKind::OpenBracket => {
                self.tokens.advance();
                ExpressionKind::Array(self.expression_list(TokenKind::CloseBracket))
            }
            TokenKind::OpenBrace => self.map(),
            TokenKind::StringStart(text) => self.text_with_values(text),
            TokenKind::Keyword(Keyword::Func) if self.tokens.peek(1).kind == TokenKind::OpenParen => {
                self.anonymous_function()
            }
            _ => match self.attempt(|tokens| tokens.scalar("an expression")) {
                Some(scalar) => ExpressionKind::Scalar(scalar),
                None => return self.missing_expression(),
            },
        };
        self.finish_expression(kind, first, first.span)
    }

    /// The error for a word such as `new`, if that is next and has an operand after it.
    fn foreign_prefix(&mut self) -> Option<&'static str> {
        let problem = hint_for_prefix(self.tokens.token.text)?;
        let next = self.tokens.peek(1);
        let is_operand =
            matches!(next.kind, TokenKind::Name | TokenKind::String(_) | TokenKind::StringStart(_));
        (is_operand && next.line == self.tokens.token.line && !self.tokens.is_word(next, "is"))
            .then_some(problem)
    }

    fn parenthesized(&mut self) -> &'a Expression<'a> {
        let open = self.tokens.advance();
        let inner = self.expression();
        self.expect(TokenKind::CloseParen, "`)`");
        self.arena.alloc(Expression { outer_span: self.tokens.span_from(open.span), ..*inner })
    }

    fn map(&mut self) -> ExpressionKind<'a> {
        self.tokens.advance();
        let mut keys = HashSet::default();
        let entries = self.list(TokenKind::CloseBrace, |parser| parser.map_entry(&mut keys));

        if self.has_failed() {
            self.skip_rest_of_map();
        }
        ExpressionKind::Map(entries)
    }

    fn map_entry(&mut self, earlier_keys: &mut HashSet<MapKey<'a>>) -> Option<MapLiteralEntry<'a>> {
        let first = self.tokens.token;
        let key = if self.tokens.eat(TokenKind::OpenBracket) {
            let key = self.expression();
            self.expect(TokenKind::CloseBracket, "`]`");
            EntryKey::Computed(key)
        } else {
            let key = self.attempt(|tokens| tokens.map_key())?;
            let is_new = earlier_keys.insert(key);
            if !is_new {
                self.tokens.error_from(first, format!("the key {key} is given twice"));
            }
            EntryKey::Fixed(key)
        };
        let key_span = self.tokens.span_from(first.span);

        self.expect(TokenKind::Colon, "`:` after the key");
        let value = self.expression();
        Some(MapLiteralEntry { key, key_span, value })
    }
}
