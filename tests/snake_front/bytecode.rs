//! The `.sbc` format and its verifier.

use plait::snake::bytecode::{
    AnnotationMeaning, Atom, Constant, HEADER_BYTES, Initial, Literal, Opcode, Operand, Program, decode, seal,
};
use plait::snake::driver::{EngineNames, Input, compile, encode};

use crate::build;

pub const VERSION_1: &[u8] = include_bytes!("fixtures/version1.sbc");
pub const VERSION_2: &[u8] = include_bytes!("fixtures/version2.sbc");
/// It has the parts of version 2 that may be left out.
pub const VERSION_2_DECLARATIONS: &[u8] = include_bytes!("fixtures/version2_declarations.sbc");

#[test]
fn a_version_1_file_still_reads_and_is_written_back_the_same() {
    let program = decode(VERSION_1).unwrap();
    assert_eq!(program.files, ["version1.snk"]);
    assert_eq!(program.globals[1].annotations.range, Some((0.0, 10.0)));
    assert_eq!(program.globals[3].initial, Initial::Literal(Literal::Vec3([1.0, 2.0, 3.0])));
    assert_eq!(encode(&program), VERSION_1);
}

#[test]
fn a_version_2_file_still_reads_and_is_written_back_the_same() {
    let program = decode(VERSION_2).unwrap();
    assert_eq!(program.order, Some(-10));
    assert!(program.globals[0].annotations.has(AnnotationMeaning::Header("Waves")));
    assert!(program.globals[2].is_listed() && !program.globals[1].is_listed());
    assert_eq!(encode(&program), VERSION_2);
}

#[test]
fn a_file_with_classes_and_modules_still_reads_and_is_written_back_the_same() {
    let program = decode(VERSION_2_DECLARATIONS).unwrap();
    assert_eq!(program.classes[0].base.as_deref(), Some("stock:Item"));
    assert_eq!(program.embedded[0].program.enums[0].members[1], ("Rare".to_owned(), 5));
    assert_eq!(encode(&program), VERSION_2_DECLARATIONS);
}

#[test]
fn version_2_is_written_only_for_what_needs_it() {
    let version_of = |text| encode(&build(&[("t.snk", text)]))[4];
    assert_eq!(version_of("@range(0, 1) @tooltip(\"a\") var a; func f() { a.b.c = wait_for(a); }"), 1);
    assert_eq!(version_of("@hide var a;"), 2);
    assert_eq!(version_of("@order(0);"), 2);
    assert_eq!(version_of(r#"func f(a) { var [b, c] = a?.d ?? [1_000, {[a]: 2}]; return "\(b)" $ c; }"#), 1);
    for needs_more in [
        "class A {}",
        "enum A { B }",
        "var a: int;",
        "func f(a = 1) {}",
        "func f(a) { return () => a; }",
        "func f() { try {} catch (e) {} }",
    ] {
        assert_eq!(version_of(needs_more), 2, "{needs_more}");
    }
}

#[test]
fn every_truncation_is_refused() {
    for (version, file) in [(1, VERSION_1), (2, VERSION_2)] {
        for length in 0..file.len() {
            assert!(decode(&file[..length]).unwrap_err().contains("truncated"), "{length}");
        }

        // With a header that agrees with what is left, it is the reader that has to notice.
        for length in HEADER_BYTES..file.len() {
            let resealed = seal(version, &file[HEADER_BYTES..length]);
            assert!(decode(&resealed).unwrap_err().contains("malformed"), "{length}");
        }
    }
}

#[test]
fn every_altered_bit_is_noticed() {
    for bit in 0..VERSION_1.len() * 8 {
        let mut file = VERSION_1.to_vec();
        file[bit / 8] ^= 1 << (bit % 8);
        assert!(decode(&file).is_err(), "{bit}");
    }
}

#[test]
fn the_header_says_what_is_wrong() {
    let altered = |index: usize, byte| {
        let mut file = VERSION_1.to_vec();
        file[index] = byte;
        decode(&file).unwrap_err()
    };
    assert!(altered(0, b'f').contains("not Snake bytecode"));
    assert!(altered(4, 3).contains("format version 3, newer than"));
    assert!(altered(40, 0xff).contains("checksum"));
}

#[test]
fn a_false_count_claims_no_memory() {
    // It has no stack size, no priority, and then claims four thousand million files.
    let body = [0, 0, 0xff, 0xff, 0xff, 0xff, 0x0f];
    assert!(decode(&seal(1, &body)).unwrap_err().contains("ends too early"));
}

#[test]
fn the_verifier_refuses_each_kind_of_unsound_program() {
    fn set_first_operands(program: &mut Program, operands: [Operand; 2]) {
        program.functions[0].code[0].operands = operands.into();
    }
    const LOCAL: Operand = Operand::Atom(Atom::Local(0));
    type Damage = fn(&mut Program);
    let cases: [(Damage, &str); 17] = [
        (
            |p| set_first_operands(p, [Atom::Local(9).into(), LOCAL]),
            "out of range, at instruction 0 (Mov) of `f`",
        ),
        (|p| set_first_operands(p, [LOCAL, Atom::Global(9).into()]), "out of range"),
        (
            |p| set_first_operands(p, [LOCAL, Operand::Element(Atom::Local(0), Atom::Constant(99))]),
            "out of range",
        ),
        (|p| set_first_operands(p, [LOCAL, Atom::HostConstant(0).into()]), "out of range"),
        (|p| set_first_operands(p, [Atom::Constant(0).into(), LOCAL]), "wrong kind"),
        (|p| set_first_operands(p, [Atom::Global(0).into(), LOCAL]), "wrong kind"),
        (|p| set_first_operands(p, [LOCAL, Operand::Member(Atom::Local(0), 0)]), "wrong kind"),
        (|p| set_first_operands(p, [LOCAL, Operand::Label(0)]), "wrong kind"),
        (|p| p.functions[0].code[1].operands[1] = Operand::Label(99), "out of range"),
        (|p| p.functions[0].code.retain(|instruction| instruction.opcode != Opcode::Ret), "runs off its end"),
        (|p| p.functions[0].parameters = 9, "too many parameters"),
        (|p| p.functions[0].file = 1, "file does not exist"),
        (|p| p.functions[0].name = "T".into(), "defined twice"),
        (|p| p.globals[0].initial = Initial::Computed(0), "not a function without parameters"),
        (|p| p.shapes[0][1] = p.shapes[0][0], "not distinct"),
        (|p| p.constants[0] = Constant::Float(f64::NAN), "not a number"),
        (|p| p.stack_size = Some(u32::MAX), "stack size"),
    ];
    let sound = build(&[("t.snk", "const T = []; func f(a) { a = 1; if (a) a = {x: 1, y: 2}; }")]);
    for (damage, expected) in cases {
        let mut program = sound.clone();
        damage(&mut program);
        let problem = decode(&encode(&program)).unwrap_err();
        assert!(problem.contains(expected), "{problem} lacks {expected}");
    }
}

#[test]
fn host_names_in_bytecode_are_checked_against_the_engine() {
    let bytes = encode(&build(&[("t.snk", "func f() {\n  Game.Add(1, Key.Space);\n}")]));
    let mut other = EngineNames::default();
    other.add_function("Game.Add", 3, Some(3), "Game.Add(int a, int b, int c)");
    let errors = compile(&[Input::bytecode("t.sbc", &bytes)], Some(&other)).unwrap_err();
    assert_eq!(
        errors.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "t.snk:2:3: the engine declares no `Key.Space`",
            "t.snk:2:3: `Game.Add` takes 3 arguments but is given 2: Game.Add(int a, int b, int c)"
        ]
    );
}
