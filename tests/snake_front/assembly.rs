//! What the compiler emits, and how it reads as assembly.

use plait::snake::bytecode::{Annotations, Constant, Initial, Literal, Opcode};
use plait::snake::driver::{Input, compile_to_assembly, disassemble};

use crate::{all_scripts, build};

/// The instructions of `f`, with `; ` between them.
fn code_of(body: &str) -> String {
    let source = format!("var g; const N = 4; func f(a, b) {{ {body} }}");
    let assembly = disassemble(&build(&[("t.snk", &source)]));
    let lines = assembly.lines().skip_while(|line| *line != "{").skip(1).take_while(|line| *line != "}");
    let lines = lines.map(|line| line.split(" @").next().unwrap().trim());
    let code: Vec<_> =
        lines.filter(|line| !line.starts_with("Param ") && !line.starts_with("Var ")).collect();
    code.join("; ").trim_end_matches("; Mov _RetVal, null; Ret").to_owned()
}

#[test]
fn every_test_program_gives_the_same_bytes_by_way_of_assembly() {
    for (name, text) in all_scripts() {
        if !name.starts_with("error_") {
            build(&[(&name, &text)]);
        }
    }
}

#[test]
fn common_statements_compile_to_few_instructions() {
    for (source, code) in [
        ("a = a + b * 2;", "Mov %0, b; Mul %0, 2; Add a, %0"),
        ("a = b - a;", "Mov %0, b; Sub %0, a; Mov a, %0"),
        ("g += N * 2 + 1;", "Add g, 9"),
        ("a[b]++;", "Inc a[b]"),
        ("g.Position += vec3(a, 0, 0);", "Push a; Push 0; Push 0; CallHost vec3, 3; Add g.Position, _RetVal"),
        ("g.Position.x = 5;", "Mov %0, g.Position; Mov %0.x, 5; PutBack g.Position, %0"),
        ("a = {hp: b, 7: []};", "Push b; NewArray %0, 0; Push %0; NewMap a, {hp, 7}"),
        ("while (a < b) a++;", "Jmp L1; L0:; Inc a; L1:; JL a, b, L0"),
        ("if (!(a < b) && g) return;", "JL a, b, L0; JF g, L0; Mov _RetVal, null; Ret; L0:"),
        ("a.Push(Key.Space);", "Push Key.Space; CallMethod a, \"Push\", 1"),
        ("a = Gravity.y;", "Mov a, Gravity; Mov a, a.y"),
        ("return Game.Add(self, f);", "Push self; Push f; CallHost Game.Add, 2; Ret"),
    ] {
        assert_eq!(code_of(source), code, "{source}");
    }
}

#[test]
fn an_operand_is_copied_when_a_later_one_may_change_it() {
    assert_eq!(code_of("b = a + a++;"), "Mov b, a; Mov %0, a; Inc a; Add b, %0");
    assert_eq!(code_of("g += a();"), "Mov %0, g; CallValue a, 0; Add %0, _RetVal; Mov g, %0");
}

#[test]
fn assembly_keeps_names_and_shows_source_lines() {
    let source = "var 生命 = 100;\nfunc hurt(damage) {\n    生命 -= damage; // ouch\n}\n";
    let expected = r#"File "Hero.snk"

; 1: var 生命 = 100;
Var 生命 = 100                               @1:5+2

; 2: func hurt(damage) {
Func hurt                                    @2:6+4
{
    Param damage
    ; 3: 生命 -= damage; // ouch
    Sub 生命, damage                         @3:5+12
    ; 4: }
    Mov _RetVal, null                        @4:1+1
    Ret
}
"#;
    assert_eq!(compile_to_assembly(&[Input::text("Hero.snk", source)], None).unwrap(), expected);
}

#[test]
fn locals_that_hide_other_names_survive_assembly() {
    let source =
        "var n; func f(_retval) { { var n = 1, f = 2, Gravity = 3; { var n = n; } } return n + f(Gravity); }";
    let locals = &build(&[("t.snk", source)]).functions[0].locals;
    assert_eq!(locals[..5], ["_retval%1", "n%1", "f%1", "Gravity%1", "n%2"]);
}

#[test]
fn defaults_are_data_where_they_can_be() {
    let program = build(&[(
        "t.snk",
        r#"const N = 2; const TABLE = [N];
           @range(-1, 10) @tooltip("Metres \"a\" second") var speed = N * 1.5;
           @entity var target;
           var home = vec3(1, -2, 0.1), grid[N + 1], _stats = {hp: [null], -1: true}, roll = random();"#,
    )]);
    let scalar = Literal::Constant;
    let stats = vec![
        (Constant::String("hp".into()), Literal::Array(vec![scalar(Constant::Null)])),
        (Constant::Int(-1), scalar(Constant::Bool(true))),
    ];
    let expected = [
        ("TABLE", false, Initial::Literal(Literal::Array(vec![scalar(Constant::Int(2))]))),
        ("speed", true, Initial::Literal(scalar(Constant::Float(3.0)))),
        ("target", true, Initial::Literal(scalar(Constant::Null))),
        ("home", true, Initial::Literal(Literal::Vec3([1.0, -2.0, 0.1]))),
        ("grid", true, Initial::Literal(Literal::Zeros(3))),
        ("_stats", false, Initial::Literal(Literal::Map(stats))),
        ("roll", true, Initial::Computed(0)),
    ];
    let found: Vec<_> =
        program.globals.iter().map(|g| (g.name.as_str(), g.is_listed(), g.initial.clone())).collect();
    assert_eq!(found, expected);
    let tooltip = Some("Metres \"a\" second".to_owned());
    assert_eq!(
        program.globals[1].annotations,
        Annotations { range: Some((-1.0, 10.0)), tooltip, entity: false, others: Vec::new() }
    );
    assert!(program.globals[2].annotations.entity && program.functions[0].is_generated());
}

#[test]
fn the_first_33_opcodes_are_the_books_and_all_are_documented() {
    let reference = include_str!("../../docs/snake-assembly.md");
    assert_eq!(Opcode::ALL[32], Opcode::Exit);
    for (number, &opcode) in Opcode::ALL.iter().enumerate() {
        assert_eq!(opcode as usize, number);
        assert!(reference.contains(&format!("| {number} | `{}", opcode.mnemonic())), "{opcode:?}");
    }
}

#[test]
fn every_built_in_is_documented() {
    for builtin in plait::snake::bytecode::Builtin::ALL {
        let is_documented = if builtin.name().contains('%') {
            include_str!("../../docs/snake-assembly.md").contains(&format!("`{}`", builtin.name()))
        } else {
            include_str!("../../docs/snake-library.md").contains(&format!("`{}(", builtin.name()))
        };
        assert!(is_documented, "{builtin:?}");
    }
}
