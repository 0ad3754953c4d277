//! Parses expressions, by precedence climbing.

use foldhash::HashSet;

use super::ast::{Arithmetic, Comparison, Expression, ExpressionKind, Scalar, Unary};
use super::{Cursor, Keyword, Kind, MAX_CHAIN, Parsed};
use crate::snake::bytecode::{Constant, Position};

type Node<'a> = &'a Expression<'a>;

/// How tightly a binary operator binds; 0 for any other token.
fn precedence(kind: Kind) -> u8 {
    match kind {
        Kind::OrOr => 1,
        Kind::AndAnd => 2,
        Kind::Comparison(Comparison::Equal | Comparison::NotEqual) => 3,
        Kind::Comparison(_) => 4,
        Kind::Arithmetic(operator) => match operator {
            Arithmetic::Join => 5,
            Arithmetic::Or => 6,
            Arithmetic::Xor => 7,
            Arithmetic::And => 8,
            Arithmetic::ShiftLeft | Arithmetic::ShiftRight => 9,
            Arithmetic::Add | Arithmetic::Subtract => 10,
            Arithmetic::Multiply | Arithmetic::Divide | Arithmetic::Remainder => 11,
            Arithmetic::Power => 12,
        },
        _ => 0,
    }
}

impl<'a> Cursor<'a, '_> {
    pub(super) fn expression(&mut self) -> Parsed<Node<'a>> {
        self.nested(|cursor| {
            let start = cursor.token.position;
            let left = cursor.binary(1)?;
            let operator = cursor.token;
            let kind = if let Kind::Assign(compound) = operator.kind {
                cursor.advance();
                ExpressionKind::Assign(compound, left, cursor.expression()?)
            } else if cursor.eat(Kind::Question) {
                let yes = cursor.expression()?;
                cursor.expect(Kind::Colon, "`:`")?;
                ExpressionKind::Conditional(left, yes, cursor.expression()?)
            } else {
                return Ok(left);
            };
            cursor.node(kind, start, operator.position)
        })
    }

    /// Makes a node of the tokens from `start` on. If they span lines, errors will point at `focus` alone.
    pub(super) fn node(
        &mut self,
        kind: ExpressionKind<'a>,
        start: Position,
        focus: Position,
    ) -> Parsed<Node<'a>> {
        let mut node = Expression {
            kind,
            position: if start.line == self.previous.position.line { self.since(start) } else { focus },
            height: 1,
            calls: matches!(kind, ExpressionKind::Call(..)),
            assigns: matches!(kind, ExpressionKind::Assign(..) | ExpressionKind::Step { .. }),
        };
        kind.any_child(|child| {
            node.height = node.height.max(child.height + 1);
            node.calls |= child.calls;
            node.assigns |= child.assigns;
            false
        });
        if node.height > MAX_CHAIN {
            self.error(
                focus,
                format!("this expression is too long: the limit is {MAX_CHAIN} operators in a row"),
            );
            return Err(self.abandon());
        }
        Ok(self.arena.alloc(node))
    }

    fn binary(&mut self, loosest: u8) -> Parsed<Node<'a>> {
        let start = self.token.position;
        let mut left = self.unary()?;
        while precedence(self.token.kind) >= loosest {
            let operator = self.advance();
            let to_the_left = operator.kind != Kind::Arithmetic(Arithmetic::Power);
            let right =
                self.nested(|cursor| cursor.binary(precedence(operator.kind) + u8::from(to_the_left)))?;
            let kind = match operator.kind {
                Kind::Arithmetic(operator) => ExpressionKind::Arithmetic(operator, left, right),
                Kind::Comparison(operator) => ExpressionKind::Comparison(operator, left, right),
                Kind::AndAnd => ExpressionKind::And(left, right),
                _ => ExpressionKind::Or(left, right),
            };
            left = self.node(kind, start, operator.position)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Node<'a>> {
        let first = self.token;
        let operator = match first.kind {
            Kind::MINUS if self.peek(1).kind == Kind::IntMinMagnitude => return self.postfix(),
            Kind::MINUS => Some(Unary::Negate),
            Kind::PLUS => Some(Unary::Plus),
            Kind::Bang => Some(Unary::Not),
            Kind::Tilde => Some(Unary::Complement),
            Kind::PlusPlus | Kind::MinusMinus => None,
            _ => return self.postfix(),
        };
        self.advance();
        let operand = self.nested(Self::unary)?;
        let kind = match operator {
            Some(operator) => ExpressionKind::Unary(operator, operand),
            None => {
                ExpressionKind::Step { target: operand, up: first.kind == Kind::PlusPlus, gives_old: false }
            }
        };
        self.node(kind, first.position, first.position)
    }

    fn postfix(&mut self) -> Parsed<Node<'a>> {
        let start = self.token.position;
        let mut left = self.primary()?;
        loop {
            let mut focus = self.token.position;
            let kind = if self.eat(Kind::OpenParen) {
                focus = left.position;
                let arguments = self.list(Kind::CloseParen, Self::expression)?;
                ExpressionKind::Call(left, self.arena.alloc_slice_copy(&arguments))
            } else if self.eat(Kind::OpenBracket) {
                let index = self.expression()?;
                self.expect(Kind::CloseBracket, "`]`")?;
                ExpressionKind::Element(left, index)
            } else if self.eat(Kind::Dot) {
                let member = self.member_name()?;
                focus = member.position;
                ExpressionKind::Member(left, member.text)
            } else if self.eat(Kind::PlusPlus) || self.eat(Kind::MinusMinus) {
                ExpressionKind::Step {
                    target: left,
                    up: self.previous.kind == Kind::PlusPlus,
                    gives_old: true,
                }
            } else {
                return Ok(left);
            };
            left = self.node(kind, start, focus)?;
        }
    }

    fn primary(&mut self) -> Parsed<Node<'a>> {
        let start = self.token.position;
        let kind = if self.eat(Kind::Name) {
            ExpressionKind::Name(self.previous.text)
        } else if self.eat(Kind::Keyword(Keyword::SelfEntity)) {
            ExpressionKind::SelfEntity
        } else if self.eat(Kind::OpenParen) {
            let inner = self.expression()?;
            self.expect(Kind::CloseParen, "`)`")?;
            return Ok(inner);
        } else if self.eat(Kind::OpenBracket) {
            let items = self.list(Kind::CloseBracket, Self::expression)?;
            ExpressionKind::Array(self.arena.alloc_slice_copy(&items))
        } else if self.at(Kind::OpenBrace) {
            self.map()?
        } else if self.at(Kind::Keyword(Keyword::Func)) && !self.at_line_start() {
            return Err(self.error(
                start,
                "Snake has no closures; define the function at the top level and use its name",
            ));
        } else {
            let constant = self.constant("an expression")?;
            ExpressionKind::Scalar(self.scalar(&constant))
        };
        self.node(kind, start, start)
    }

    fn map(&mut self) -> Parsed<ExpressionKind<'a>> {
        self.advance();
        let mut keys = HashSet::default();
        let entries = self.list(Kind::CloseBrace, |cursor| {
            let start = cursor.token.position;
            let key = cursor.key()?;
            if !keys.insert(key.clone()) {
                cursor.error(cursor.since(start), format!("the key {key} is given twice"));
            }
            cursor.expect(Kind::Colon, "`:` after the key")?;
            Ok((cursor.scalar(&key), cursor.expression()?))
        });
        match entries {
            Ok(entries) => Ok(ExpressionKind::Map(self.arena.alloc_slice_copy(&entries))),
            Err(reported) => {
                // Left open, the map's `}` would be taken for the end of the function.
                self.skip_to_closing_brace();
                Err(reported)
            }
        }
    }

    fn skip_to_closing_brace(&mut self) {
        let mut open = 1;
        while open > 0 && !matches!(self.token.kind, Kind::Semicolon | Kind::End) {
            match self.advance().kind {
                Kind::OpenBrace => open += 1,
                Kind::CloseBrace => open -= 1,
                _ => {}
            }
        }
    }

    fn scalar(&self, constant: &Constant) -> Scalar<'a> {
        match *constant {
            Constant::Null => Scalar::Null,
            Constant::Bool(value) => Scalar::Bool(value),
            Constant::Int(value) => Scalar::Int(value),
            Constant::Float(value) => Scalar::Float(value),
            Constant::String(ref text) => Scalar::String(self.arena.alloc_str(text)),
        }
    }
}
