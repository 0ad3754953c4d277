//! Seeded property tests. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a run longer or different.

use std::sync::LazyLock;

use plait::snake::bytecode::{Atom, Opcode, Operand, Program, decode, seal};
use plait::snake::driver::{Input, compile, disassemble, encode};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::running::{Outcome, run, run_three_ways};
use crate::{build, model, scripts};

fn seeded() -> ProptestConfig {
    let config = ProptestConfig::default();
    let rng_seed = if config.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { config.rng_seed };
    ProptestConfig { rng_seed, failure_persistence: None, ..config }
}

static SCRIPTS: LazyLock<Vec<(String, String)>> =
    LazyLock::new(|| [scripts("conformance"), scripts("programs")].concat());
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
        run("mutant.sbc", file, 3, 20);
    }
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
    fn mutated_bytes_are_refused_or_run_safely(program: Index, edits in prop::collection::vec((any::<Index>(), 0..48u8), 8)) {
        for (place, byte) in edits {
            let mut body = encode(program.get(&PROGRAMS)).split_off(16);
            *place.get_mut(&mut body) = byte;
            is_refused_or_safe(&seal(&body));
        }
    }

    /// Most changes to bytes are refused. These are mostly accepted, and so reach the optimizer and the VM.
    #[test]
    fn mutated_instructions_are_refused_or_run_safely(program: Index, edits in prop::collection::vec(any::<[Index; 4]>(), 1..6)) {
        let mut program = program.get(&PROGRAMS).clone();
        for [kind, function, place, other] in edits {
            let code = &mut function.get_mut(&mut program.functions).code;
            let (place, donor) = (place.index(code.len()), other.get(code).clone());
            let target = other.index(code.len()) as u32;
            let instruction = &mut code[place];
            match (kind.index(4), instruction.operands.last_mut()) {
                (0, Some(Operand::Label(label))) => *label = target,
                (0 | 1, Some(Operand::Atom(atom))) => *atom = Atom::Constant(other.index(program.constants.len()) as u32),
                (2, _) => {
                    let alike = Opcode::ALL.iter().filter(|opcode| opcode.roles() == instruction.opcode.roles());
                    instruction.opcode = **other.get(&alike.collect::<Vec<_>>());
                }
                _ => *instruction = donor,
            }
        }
        is_refused_or_safe(&encode(&program));
    }

    #[test]
    fn mangled_text_gives_placed_errors_or_a_program(script: Index, edits in prop::collection::vec(any::<[Index; 2]>(), 1..4)) {
        let (name, text) = script.get(&SCRIPTS);
        let mut pieces: Vec<&str> = text.split_inclusive(|character: char| !character.is_alphanumeric()).collect();
        for [place, other] in edits {
            *place.get_mut(&mut pieces) = *other.get(&pieces);
        }
        let text = pieces.concat();
        match compile(&[Input::text(name, &text)], None) {
            Ok(_) => _ = build(&[(name, &text)]),
            Err(errors) => prop_assert!(errors.iter().all(|error| error.position.line > 0), "{errors:?}"),
        }
    }
}
