//! `plait fmt`, as a user runs it. The style is tested in `tests/snake_front/formatter.rs`.

use crate::{Desk, Outcome, root};
use std::fs::{File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::SystemTime;

const UNTIDY: &str = "func _Main(){print( 1+2 );}";
const TIDY: &str = "func _Main() { print(1 + 2); }\n";

fn text_of(desk: &Desk, name: &str) -> String {
    std::fs::read_to_string(desk.path(name)).unwrap()
}

#[test]
fn folders_are_checked_and_formatted() {
    let others = ["s/.cache/Hidden.snk", "s/a.lua", "s/a.sasm"];
    let desk = Desk::with(&[("s/深/A b.snk", UNTIDY), ("s/Tidy.snk", TIDY)]);
    others.iter().for_each(|name| desk.write(name, UNTIDY));
    File::open(desk.path("s/Tidy.snk")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();

    let checked = desk.plait("fmt --check s");
    assert_eq!((checked.code, checked.out.as_str()), (1, "s/深/A b.snk\n"));
    assert_eq!(text_of(&desk, "s/深/A b.snk"), UNTIDY);

    assert_eq!(desk.output_of("fmt s"), "");
    assert_eq!(text_of(&desk, "s/深/A b.snk"), TIDY);
    assert!(others.iter().all(|name| text_of(&desk, name) == UNTIDY));
    assert_eq!(desk.path("s/Tidy.snk").metadata().unwrap().modified().unwrap(), SystemTime::UNIX_EPOCH);
    assert_eq!(desk.output_of("fmt --check s"), "");
}

#[test]
fn a_bad_file_is_left_alone_and_the_others_are_formatted() {
    let broken = "var a=1;\nvar b=;";
    let desk = Desk::with(&[("s/A.snk", broken), ("s/B.snk", UNTIDY), ("a.lua", "x=1")]);
    let Outcome { code, errors, .. } = desk.plait("fmt s a.lua ghost.snk");
    assert_eq!(code, 1);
    for expected in ["s/A.snk:2:7: expected an expression", "'a.lua' is not Snake source", "ghost.snk"] {
        assert!(errors.contains(expected), "{errors}");
    }
    assert_eq!((text_of(&desk, "s/A.snk"), text_of(&desk, "s/B.snk")), (broken.into(), TIDY.into()));
}

#[test]
fn standard_input_goes_to_standard_output() {
    let desk = Desk::with(&[("untidy", UNTIDY), ("broken", "var")]);
    let piped = |arguments, input| -> Outcome {
        desk.command(arguments).stdin(File::open(desk.path(input)).unwrap()).output().unwrap().into()
    };
    assert_eq!(piped("fmt -", "untidy").out, TIDY);
    assert_eq!(piped("fmt --check -", "untidy").code, 1);
    let refused = piped("fmt -", "broken");
    assert!(refused.code == 1 && refused.out.is_empty() && refused.errors.starts_with("<stdin>:1:"));
}

#[test]
fn a_file_keeps_its_encoding_and_its_permissions() {
    let as_saved = |code: &str| -> Vec<u8> {
        let text = format!("\u{feff}#!/usr/bin/env plait\n{code}").replace('\n', "\r\n");
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let desk = Desk::with(&[]);
    let path = desk.path("a.snk");
    std::fs::write(&path, as_saved(UNTIDY)).unwrap();
    std::fs::set_permissions(&path, Permissions::from_mode(0o550)).unwrap();
    assert!(desk.plait("fmt a.snk").errors.contains("read-only"));

    std::fs::set_permissions(&path, Permissions::from_mode(0o750)).unwrap();
    desk.output_of("fmt a.snk");
    assert_eq!(std::fs::read(&path).unwrap(), as_saved(TIDY));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(desk.output_of("run a.snk"), "3\n");
}

#[test]
fn the_examples_are_formatted() {
    let checked: Outcome =
        Desk::with(&[]).command("fmt --check").arg(root().join("examples")).output().unwrap().into();
    assert_eq!(checked.code, 0, "run `plait fmt examples`: {checked:?}");
}
