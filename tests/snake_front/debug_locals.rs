//! The tables of local names and scopes that a debugger reads.

use plait::snake::bytecode::{Function, LocalStorage, Opcode, decode, verify};
use plait::snake::driver::{Input, compile, encode};

use crate::build;

/// For each call of a host function or built-in, the names in scope there, each with its local's name in assembly.
fn scopes_at_calls(function: &Function) -> Vec<String> {
    let mut scopes = Vec::new();
    for (index, instruction) in function.code.iter().enumerate() {
        if instruction.opcode != Opcode::CallHost {
            continue;
        }
        let in_scope = function.debug_locals.iter().filter(|entry| entry.scope.contains(&(index as u32)));
        let names = in_scope.map(|entry| match &entry.storage {
            LocalStorage::Local(local) | LocalStorage::Box(local) => {
                format!("{}={}", entry.name, function.locals[*local as usize])
            }
            LocalStorage::Constant(constant) => format!("{}={constant}", entry.name),
            LocalStorage::HostConstant(name) => format!("{}={name}", entry.name),
        });
        scopes.push(names.collect::<Vec<_>>().join(" "));
    }
    scopes
}

fn scopes_in(source: &str) -> Vec<String> {
    scopes_at_calls(&build(&[("t.snk", source)]).functions[0])
}

#[test]
fn a_local_is_in_scope_from_after_its_value_to_the_end_of_its_block() {
    let source = "func f(a) { var b = random(); { var c; print(); } print(); }";
    assert_eq!(scopes_in(source), ["a=a", "a=a b=b c=c", "a=a b=b"]);
}

#[test]
fn a_local_that_hides_another_comes_later_and_has_its_source_name() {
    assert_eq!(scopes_in("func f(n) { { var n; print(); } print(); }"), ["n=n n=n%1", "n=n"]);
}

#[test]
fn loops_that_share_a_local_have_separate_scopes() {
    let source = "func f() { for (var i = 0; i < random(); i++) {} print(); for (var i in keys({})) print(); print(); }";
    assert_eq!(scopes_in(source), ["i=i", "", "", "i=i", ""]);
}

#[test]
fn temporaries_have_no_entry_and_folded_constants_have_their_values() {
    let source = "func f(a) { const K = 2; a = (a + 1) * (a + K); const L = a; print(); }";
    assert_eq!(scopes_in(source), ["a=a K=2 L=L"]);
}

#[test]
fn assembly_has_its_locals_in_scope_throughout() {
    let assembly = "Func f\n{\nParam b\nParam a\nCallHost print, 0\nVar c\nVar %0\n}";
    assert_eq!(scopes_at_calls(&build(&[("t.sasm", assembly)]).functions[0]), ["a=a b=b c=c"]);
}

#[test]
fn bytecode_gives_the_best_names_it_has_alone_and_linked() {
    let bytes = encode(&build(&[("t.snk", "var g; func f(g, n) { print(); { var n = g * g + 1; } }")]));
    let expected = ["g=g%1 n=n n%1=n%1"];
    assert_eq!(scopes_at_calls(&decode(&bytes).unwrap().functions[0]), expected);

    let inputs = [Input::text("u.snk", "func first(x) { print(); }"), Input::bytecode("t.sbc", &bytes)];
    let linked = compile(&inputs, None).unwrap();
    assert_eq!(scopes_at_calls(&linked.functions[0]), ["x=x"]);
    assert_eq!(scopes_at_calls(&linked.functions[1]), expected);
}

#[test]
fn a_variable_that_closures_share_is_in_its_box() {
    let source = "func f() { var n = 1; var more = func() { n++; }; print(); }";
    assert_eq!(scopes_in(source), ["n=n%box more=more"]);
    let decoded = decode(&encode(&build(&[("t.snk", source)]))).unwrap();
    assert_eq!(scopes_at_calls(&decoded.functions[0]), ["n=n%box more=more"]);
}

#[test]
fn the_verifier_refuses_a_table_that_is_out_of_range() {
    let mut program = build(&[("t.snk", "func f(a) {}")]);
    program.functions[0].debug_locals[0].scope.end += 1;
    assert!(verify(&program).unwrap_err().contains("table of local names"));
}
