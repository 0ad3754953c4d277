//! Turns pieces of syntax into their counterparts in bytecode. Neither of those two layers knows the other.

use crate::snake::bytecode::{Constant, Literal, Position, limits};
use crate::snake::syntax::ast::{LiteralNode, MapKey, Scalar};
use crate::snake::syntax::{LineIndex, MAX_LITERAL_DEPTH, Span, Underline};

const _: () = assert!(MAX_LITERAL_DEPTH == limits::MAX_LITERAL_DEPTH);

/// What a line table records for a span.
pub fn position_of(span: Span, lines: &LineIndex) -> Position {
    let Underline { line, column, length } = lines.underline(span);
    Position { line, column, length }
}

impl From<Position> for Underline {
    fn from(Position { line, column, length }: Position) -> Self {
        Self { line, column, length }
    }
}

impl From<Scalar<'_>> for Constant {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Null => Self::Null,
            Scalar::Bool(value) => Self::Bool(value),
            Scalar::Int(value) => Self::Int(value),
            Scalar::Float(value) => Self::Float(value),
            Scalar::String(text) => Self::String(text.into()),
        }
    }
}

impl From<MapKey<'_>> for Constant {
    fn from(key: MapKey) -> Self {
        match key {
            MapKey::Int(value) => Self::Int(value),
            MapKey::String(text) => Self::String(text.into()),
        }
    }
}

impl From<LiteralNode<'_>> for Literal {
    fn from(node: LiteralNode) -> Self {
        match node {
            LiteralNode::Scalar(scalar) => Self::Constant(scalar.into()),
            LiteralNode::Vector(constructor, parts) => {
                Self::vector(constructor, parts).expect("the parser has checked the parts")
            }
            LiteralNode::Array(items) => Self::Array(items.iter().map(|&item| item.into()).collect()),
            LiteralNode::Map(entries) => {
                Self::Map(entries.iter().map(|&(key, item)| (key.into(), item.into())).collect())
            }
            LiteralNode::EngineConstant(name) => Self::EngineConstant(name.to_owned()),
        }
    }
}
