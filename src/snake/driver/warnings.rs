//! Finds code that compiles but is nearly sure to be a mistake. It looks at the whole linked program, since the cause
//! may be in another function or file.

use super::Diagnostic;
use crate::snake::bytecode::{Atom, Builtin, Function, Initial, Opcode, Operand, Program};
use crate::snake::linker::{FilePosition, LinkWarning, Linker};
use crate::snake::syntax::MAX_ERRORS;
use foldhash::HashMap;

pub(super) fn find_warnings(linker: &Linker) -> Vec<Diagnostic> {
    let program = &linker.program;
    let mut found = early_reads(program);
    let mut gives_vectors = HashMap::default();
    for &(place, warning) in &linker.warnings {
        let whole = match warning {
            LinkWarning::WriteToCopy => "a copy that nothing keeps".to_owned(),
            LinkWarning::WriteToResultOf(index) => {
                let function = &program.functions[index as usize];
                if !*gives_vectors.entry(index).or_insert_with(|| returns_vector(program, function)) {
                    continue;
                }
                format!("a copy of the vector that `{}` returns", function.name)
            }
        };
        found.push((place, format!("this assignment has no effect: it changes {whole}")));
    }

    found.sort_by_key(|(place, _)| (place.file, place.position.line, place.position.column));
    found.truncate(MAX_ERRORS);
    let describe = |(place, message): (FilePosition, String)| Diagnostic {
        file: program.files[place.file as usize].clone(),
        span: None,
        underline: place.position.into(),
        message,
    };
    found.into_iter().map(describe).collect()
}

/// Whether some `return` gives a new vector, or a top-level variable whose default is one.
fn returns_vector(program: &Program, function: &Function) -> bool {
    function.code.windows(2).filter(|pair| pair[1].opcode == Opcode::Ret).any(|pair| {
        match (pair[0].opcode, &pair[0].operands[..]) {
            (Opcode::Mov, &[Operand::Atom(Atom::RetVal), Operand::Atom(Atom::Global(index))]) => {
                let initial = &program.globals[index as usize].initial;
                matches!(initial, Initial::Literal(literal) if literal.as_vector().is_some())
            }
            (Opcode::CallHost, &[Operand::Import(index)]) => {
                Builtin::named(&program.imports[index as usize].name).is_some_and(Builtin::makes_vector)
            }
            _ => false,
        }
    })
}

/// A read of a top-level variable whose default is computed.
#[derive(Clone, Copy)]
struct ComputedRead {
    global: u32,
    place: FilePosition,
}

/// The reads that a default reaches through its calls before the variable has been computed. The resolver refuses those
/// that are in the default's own expression.
fn early_reads(program: &Program) -> Vec<(FilePosition, String)> {
    let latest_reads = latest_reads(program);
    let mut found = Vec::new();
    for (index, global) in (0..).zip(&program.globals) {
        let Initial::Computed(function) = global.initial else { continue };
        let Some(read) = latest_reads[function as usize].filter(|read| read.global > index) else { continue };
        let late = &program.globals[read.global as usize].name;
        let message = format!(
            "`{late}` is still null when the value of `{0}` reads it here; declare `{late}` before `{0}`",
            global.name
        );
        found.push((read.place, message));
    }
    found
}

/// For each function, the last of the computed variables that it or its callees read.
fn latest_reads(program: &Program) -> Vec<Option<ComputedRead>> {
    let mut callers = vec![Vec::new(); program.functions.len()];
    let mut reads = Vec::new();
    for (index, function) in program.functions.iter().enumerate() {
        let makes_indirect_calls = program.makes_indirect_calls(function);
        for instruction in &function.code {
            let place = FilePosition { file: function.file, position: instruction.position };
            for atom in instruction.read_atoms() {
                match atom {
                    Atom::Function(callee) if instruction.opcode == Opcode::Call || makes_indirect_calls => {
                        callers[callee as usize].push(index);
                    }
                    Atom::Global(global)
                        if matches!(program.globals[global as usize].initial, Initial::Computed(_)) =>
                    {
                        reads.push((index, ComputedRead { global, place }));
                    }
                    _ => {}
                }
            }
        }
    }

    // The last variable is spread up the calls first, so each function is visited once.
    reads.sort_by_key(|(_, read)| std::cmp::Reverse(read.global));
    let mut latest = vec![None; program.functions.len()];
    for (reader, read) in reads {
        let mut pending = vec![reader];
        while let Some(function) = pending.pop() {
            if latest[function].is_none() {
                latest[function] = Some(read);
                pending.extend(&callers[function]);
            }
        }
    }
    latest
}
