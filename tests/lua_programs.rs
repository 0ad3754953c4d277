//! Editing a Lua file that runs as a program, as under `plait run --watch`.
#![cfg(feature = "lua")]

use plait::languages::PROVIDERS;
use plait::runtime::{Budget, Runtime, Status};
use std::cell::RefCell;
use std::rc::Rc;

const AMPLE_FUEL: u64 = 1 << 20;

/// Runs two frames of each version of `template`, with its word in place of WORD. Gives what was printed.
fn edit_through(template: &str, words: &[&str]) -> String {
    let rt = Runtime::new(&PROVIDERS).unwrap();
    let output = Rc::new(RefCell::new(Vec::new()));
    let printed = output.clone();
    let failed = output.clone();
    rt.set_log_handler(Some(Rc::new(move |_, line| printed.borrow_mut().push(line.to_owned()))));
    rt.set_error_handler(Some(Rc::new(move |error| failed.borrow_mut().push(error.to_string()))));

    for (version, word) in words.iter().enumerate() {
        match rt.load_source("Main.lua", template.replace("WORD", word).as_bytes(), true) {
            Ok(file) if version == 0 => drop(rt.start_entries(&[file]).unwrap()),
            Ok(_) => {}
            // Only the stray quote may fail.
            Err(error) => assert_eq!((error.status, *word), (Status::Compile, "'")),
        }
        for _ in 0..2 {
            rt.update(1.0, Budget::Fuel(AMPLE_FUEL)).unwrap();
        }
    }

    rt.close();
    output.take().join(" ")
}

#[test]
fn one_that_has_ended_is_merged() {
    let program = "local n = 0
        local function step() n = n + 1 print('WORD' .. n) end
        function Loop() while true do Step() plait.wait() end end
        Step = step
        plait.start(Loop)";
    assert_eq!(edit_through(program, &["a", "'", "b"]), "a1 a2 a3 a4 b5 b6");
}

#[test]
fn one_that_is_running_starts_again_with_its_globals() {
    let program = "N = N or 0
        plait.start(function() plait.wait(2.5) print('late WORD') end)
        while true do N = N + 1 print('WORD' .. N) plait.wait() plait.wait() end";
    assert_eq!(edit_through(program, &["a", "'", "b", "c"]), "a1 a2 late a b3 c4");
}
