//! Linking source, assembly and bytecode into one program.

use plait::snake::bytecode::{Atom, Initial, Operand};
use plait::snake::driver::{EngineNames, Input, compile, disassemble, encode};

use crate::{all_scripts, build, engine, errors_of};

const CALLER: (&str, &str) = ("a.snk", "const K = 3; var total; func back(x) { return twice(x) + hits; }");
const CALLEE: (&str, &str) =
    ("b.sasm", "SetPriority Low\nVar hits\nFunc twice\n{\nParam x\nAdd total, K\nPush x\nCall back\n}");

#[test]
fn source_and_assembly_use_each_others_names() {
    let program = build(&[CALLER, CALLEE]);
    assert_eq!(program.files, ["a.snk", "b.sasm"]);
    assert_eq!((program.priority, program.functions[1].file), (Some(20), 1));
    let twice = errors_of(&[CALLER, CALLEE, ("c.snk", "var twice;\nfunc f() { back(); }")]);
    assert_eq!(
        twice,
        [
            "c.snk:1:5: `twice` is already declared, on line 3 of b.sasm",
            "c.snk:2:12: `back` takes 1 argument but is given 0; it is defined on line 1 of a.snk"
        ]
    );
}

#[test]
fn bytecode_links_like_the_files_it_came_from() {
    let library = bytecode_of("lib.snk", "func root() { return sqrt; }");
    let main = bytecode_of("main.snk", "func f() { return sqrt; }");
    let inputs = [
        Input::bytecode("lib.sbc", &library),
        Input::bytecode("main.sbc", &main),
        Input::text("c.snk", "g() { root(); f(); }"),
    ];
    let program = compile(&inputs, None).unwrap();
    assert_eq!(program.files, ["lib.snk", "main.snk", "c.snk"]);
    assert_eq!(program.functions.len(), 4);
}

#[test]
fn the_books_dialects_ignore_case() {
    let source =
        "HOST spawn(); Var Count; FUNC _main() { VAR x; X = COUNT; IF (TRUE) SPAWN(x); PRINT(helper()); }";
    let assembly = "func HELPER\n{\nvar Y\nLoop:\nmov y, count\npush key.space\ncallhost SPAWN\njmp LOOP\n}";
    let program = build(&[("a.XSS", source), ("b.xasm", assembly)]);
    assert_eq!(program.functions[0].name, "_Main");
    assert_eq!(program.imports.iter().map(|import| &import.name).collect::<Vec<_>>(), ["Spawn", "print"]);
    assert_eq!(program.host_constants, ["Key.Space"]);
    assert_eq!(errors_of(&[("a.xss", "var a; var A;")]), ["a.xss:1:12: `A` is already declared, on line 1"]);
}

#[test]
fn host_names_need_declarations_or_a_promise() {
    let (call, promise) = ("func f() { Game.Add(1, 2); }", "host Game.Add();");
    let errors = compile(&[Input::text("t.snk", call)], None).unwrap_err();
    assert_eq!(errors[0].message, "undeclared name `Game`; if the engine declares it, pass `--api`");
    let promised = compile(&[Input::text("t.snk", call), Input::text("u.snk", promise)], None).unwrap();
    assert_eq!(promised, compile(&[Input::text("t.snk", call)], Some(&engine())).unwrap());
}

fn bytecode_of(name: &str, text: &str) -> Vec<u8> {
    encode(&build(&[(name, text)]))
}

fn link_errors(inputs: &[Input], engine: &EngineNames) -> Vec<String> {
    compile(inputs, Some(engine)).unwrap_err().iter().map(ToString::to_string).collect()
}

#[test]
fn every_program_links_as_bytecode_to_the_same_bytes_as_its_disassembly() {
    // It comes first and fills every pool, so that all of the other file's indices have to move.
    let first = Input::text(
        "first.snk",
        "var first_table = {k: random()}; func first_function() { return Spawn(Gravity, {q: 0.25}); }",
    );

    for (name, text) in all_scripts().iter().filter(|(name, _)| !name.starts_with("error_")) {
        let program = build(&[(name, text)]);
        let as_bytecode = compile(&[first, Input::bytecode("t.sbc", &encode(&program))], Some(&engine()));
        let as_assembly = compile(&[first, Input::text("t.sasm", &disassemble(&program))], Some(&engine()));
        assert_eq!(as_bytecode.unwrap(), as_assembly.unwrap(), "{name}");
    }
}

#[test]
fn a_computed_default_in_bytecode_keeps_its_function() {
    let library = bytecode_of("lib.snk", "var roll = random();");
    let inputs =
        [Input::text("main.snk", "var a; func f() { return roll; }"), Input::bytecode("lib.sbc", &library)];
    let program = compile(&inputs, None).unwrap();

    let initializer = program.function_named("roll%init").unwrap();
    assert_eq!(program.globals[1].initial, Initial::Computed(initializer));
}

#[test]
fn another_files_variable_hides_a_host_constant_in_bytecode_as_it_does_in_source() {
    let library = bytecode_of("lib.snk", "func f() { print(Gravity, Key.Space); }");
    let inputs = [Input::text("main.snk", "var Gravity, Key;"), Input::bytecode("lib.sbc", &library)];
    let program = compile(&inputs, Some(&engine())).unwrap();

    let code = &program.functions[0].code;
    assert_eq!(code[0].operands[0], Atom::Global(0).into());
    assert!(matches!(code[1].operands[0], Operand::Member(Atom::Global(1), _)));
    assert!(program.host_constants.is_empty());
}

#[test]
fn link_errors_in_bytecode_point_into_its_disassembly() {
    let library = [("lib.snk", "var n; func f(a) { Spawn(a[Gravity]); }"), ("p.sasm", "SetPriority 2")];
    let library = encode(&build(&library));
    let inputs = [Input::text("main.sasm", "SetPriority 1\nVar n"), Input::bytecode("lib.sbc", &library)];

    assert_eq!(
        link_errors(&inputs, &EngineNames::default()),
        [
            "lib.sbc:1:1: the script's priority is already set, to 1",
            "lib.sbc:7:5: `n` is already declared, on line 2 of main.sasm",
            "lib.sbc:12:12: undeclared name `Gravity`",
            "lib.sbc:13:14: undeclared host function `Spawn`",
        ]
    );
}

#[test]
fn damaged_bytecode_stops_the_link_with_one_error() {
    let inputs = [Input::text("main.snk", "func f() { g(); }"), Input::bytecode("lib.sbc", b"\x89SB")];
    assert_eq!(
        link_errors(&inputs, &engine()),
        ["lib.sbc: the bytecode is truncated: it ends inside its header"]
    );
}

#[test]
fn a_host_constant_in_bytecode_that_a_function_hides_is_an_error() {
    let library = bytecode_of("lib.snk", "func f() { return Key.Space; }");
    let inputs = [Input::text("main.snk", "func Key() {}"), Input::bytecode("lib.sbc", &library)];
    let errors = link_errors(&inputs, &engine());
    assert!(matches!(&errors[..], [only] if only.ends_with("`Key` is not a variable")), "{errors:?}");
}
