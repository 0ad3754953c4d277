//! Turns pieces of syntax into their counterparts in bytecode. Neither of those two layers knows the other.

use crate::snake::bytecode::{Annotations, Constant, Position};
use crate::snake::syntax::ast::{AnnotationKind, AnnotationNode, MapKey, Scalar};
use crate::snake::syntax::{LineIndex, Span, Underline};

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

impl From<&[AnnotationNode<'_>]> for Annotations {
    fn from(written: &[AnnotationNode]) -> Self {
        let mut annotations = Self::default();
        for annotation in written {
            match annotation.kind {
                AnnotationKind::Entity => annotations.entity = true,
                AnnotationKind::Range { low, high } => annotations.range = Some((low, high)),
                AnnotationKind::Tooltip(text) => annotations.tooltip = Some(text.to_owned()),
            }
        }
        annotations
    }
}
