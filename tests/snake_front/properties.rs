//! Seeded property tests. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a run longer or different.

use std::sync::LazyLock;

use plait::snake::bytecode::{Atom, HEADER_BYTES, Opcode, Operand, Program, decode, seal};
use plait::snake::driver::{Input, compile, disassemble, encode};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::running::{Outcome, run, run_three_ways};
use crate::{all_scripts, build, model};

pub fn seeded() -> ProptestConfig {
    let config = ProptestConfig::default();
    let rng_seed = if config.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { config.rng_seed };
    ProptestConfig { rng_seed, failure_persistence: None, ..config }
}

static SCRIPTS: LazyLock<Vec<(String, String)>> = LazyLock::new(all_scripts);
static PROGRAMS: LazyLock<Vec<Program>> = LazyLock::new(|| {
    SCRIPTS
        .iter()
        .filter(|(name, _)| !name.starts_with("error_"))
        .map(|(name, text)| build(&[(name, text)]))
        .collect()
});

/// Whatever the verifier accepts must print, and run to a result or a script's error.
fn is_refused_or_safe(file: &[u8]) {
    if let Ok(program) = decode(file) {
        assert!(!disassemble(&program).contains('\0'));
        let frames = 3;
        let call_ms = 20;
        run("mutant.sbc", file, frames, call_ms);
    }
}

/// Changes one instruction's label, last operand or opcode, or else replaces it with another of its function.
fn mutate_an_instruction(program: &mut Program, [kind, function, place, other]: [Index; 4]) {
    const LABEL: usize = 0;
    const OPERAND: usize = 1;
    const OPCODE: usize = 2;
    const KINDS: usize = 4;

    let code = &mut function.get_mut(&mut program.functions).code;
    let donor_index = other.index(code.len());
    let donor = code[donor_index].clone();
    let instruction = place.get_mut(code);

    match (kind.index(KINDS), instruction.operands.last_mut()) {
        (LABEL, Some(Operand::Label(label))) => *label = donor_index as u32,
        (LABEL | OPERAND, Some(Operand::Atom(atom))) => {
            *atom = Atom::Constant(other.index(program.constants.len()) as u32);
        }
        (OPCODE, _) => {
            let roles = instruction.opcode.roles();
            let alike: Vec<Opcode> =
                Opcode::ALL.iter().copied().filter(|opcode| opcode.roles() == roles).collect();
            instruction.opcode = *other.get(&alike);
        }
        _ => *instruction = donor,
    }
}

/// Cuts the text into words, and for each edit overwrites one with another.
pub fn mangle(text: &str, edits: &[[Index; 2]]) -> String {
    let mut pieces: Vec<&str> =
        text.split_inclusive(|character: char| !character.is_alphanumeric()).collect();
    for [place, other] in edits {
        *place.get_mut(&mut pieces) = *other.get(&pieces);
    }
    pieces.concat()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn random_programs_print_what_the_model_does_from_source_assembly_and_bytecode(seed: u64) {
        let (source, output) = model::program(seed);
        build(&[("random.snk", &source)]);
        prop_assert_eq!(run_three_ways("random.snk", &source), Outcome { output, error: None }, "{}", source);
    }

    #[test]
    fn mutated_bytes_are_refused_or_run_safely(
        program: Index,
        // Small bytes are valid as opcodes, tags and indices, and so get furthest.
        edits in prop::collection::vec((any::<Index>(), 0..58u8), 8),
    ) {
        for (place, byte) in edits {
            let mut header = encode(program.get(&PROGRAMS));
            let mut body = header.split_off(HEADER_BYTES);
            *place.get_mut(&mut body) = byte;
            is_refused_or_safe(&seal(header[4].into(), &body));
        }
    }

    /// Most changes to bytes are refused. These are mostly accepted, and so reach the optimizer and the VM.
    #[test]
    fn mutated_instructions_are_refused_or_run_safely(
        program: Index,
        edits in prop::collection::vec(any::<[Index; 4]>(), 1..6),
    ) {
        let mut program = program.get(&PROGRAMS).clone();
        for choices in edits {
            mutate_an_instruction(&mut program, choices);
        }
        is_refused_or_safe(&encode(&program));
    }

    #[test]
    fn mangled_text_gives_placed_errors_or_a_program(
        script: Index,
        edits in prop::collection::vec(any::<[Index; 2]>(), 1..4),
    ) {
        let (name, text) = script.get(&SCRIPTS);
        let text = mangle(text, &edits);
        match compile(&[Input::text(name, &text)], None) {
            Ok(_) => {
                build(&[(name, &text)]);
            }
            Err(errors) => prop_assert!(errors.iter().all(|error| error.underline.line > 0), "{errors:?}"),
        }
    }
}
