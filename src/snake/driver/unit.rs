//! One parsed file of either kind.

use bumpalo::Bump;

use super::{Content, Input};
use crate::snake::assembly::{Assembler, Linker, disassemble};
use crate::snake::bytecode::{Position, decode};
use crate::snake::compiler::Compiler;
use crate::snake::syntax::Diagnostics;

pub(super) enum Unit<'a> {
    Source(Compiler<'a>),
    Assembly(Assembler<'a>),
}

macro_rules! steps {
    ($($step:ident),*) => {
        [$(|unit, linker, errors| match unit {
            Unit::Source(compiler) => compiler.$step(linker, errors),
            Unit::Assembly(assembler) => assembler.$step(linker, errors),
        }),*]
    };
}

impl<'a> Unit<'a> {
    /// Every file takes each step before any takes the next, so that they may use each other's names.
    pub(super) const STEPS: [fn(&mut Self, &mut Linker, &mut Diagnostics); 4] =
        steps![declare_functions, declare_variables, settle_defaults, generate];

    /// Gives `None` if the file could not be read to its end.
    pub(super) fn parse(input: &Input<'a>, arena: &'a Bump, errors: &mut Diagnostics) -> Option<Self> {
        let extension =
            input.name.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase();
        let ignore_case = matches!(&*extension, "xss" | "xasm");
        let assembly = match input.content {
            Content::Text(text) if matches!(&*extension, "sasm" | "xasm") => text,
            Content::Text(text) => {
                return Compiler::parse(input.name, text, ignore_case, arena, errors).map(Self::Source);
            }
            Content::Bytecode(bytes) => {
                let program =
                    decode(bytes).map_err(|problem| errors.report(Position::default(), problem)).ok()?;
                arena.alloc_str(&disassemble(&program))
            }
        };
        Assembler::parse(input.name, assembly, ignore_case, arena, errors).map(Self::Assembly)
    }
}
