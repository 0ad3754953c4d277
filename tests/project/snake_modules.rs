//! Snake's modules through the `plait` command: running a folder, and shipping compiled files.

use crate::{Desk, root};

const LEDGER: &str = "var total = 0, _made = print(\"made\");\nfunc earn(n) { return total += n; }";
const SHOP: &str = "import \"lib/ledger\";\nfunc OnCreate() { print(\"shop\", earn(1)); }";
const MINE: &str = "import \"lib/ledger\";\nfunc OnCreate() { print(\"mine\", earn(10)); }";

fn game() -> Desk {
    Desk::with(&[
        ("game/lib/ledger.snk", LEDGER),
        ("game/Shop.snk", SHOP),
        ("game/ai/Mine.snk", MINE),
        ("out/.keep", ""),
    ])
}

#[test]
fn a_module_with_no_callbacks_gets_no_entity() {
    assert_eq!(game().output_of("run game --frames 1"), "made\nshop 1\nmine 11\n");
}

#[test]
fn compiled_files_share_their_modules() {
    for (flag, extension) in [("", "sbc"), ("-A", "sasm")] {
        let desk = game();
        desk.output_of(&format!("compile game/Shop.snk {flag} -o out/A.{extension}"));
        desk.output_of(&format!("compile game/ai/Mine.snk -I game {flag} -o out/B.{extension}"));
        assert_eq!(desk.output_of("run out --frames 1"), "made\nshop 1\nmine 11\n");

        // A file of the module's own, such as a patch, takes the place of the copies.
        desk.write("out/lib/ledger.snk", "func earn(n) { return -n; }");
        assert_eq!(desk.output_of("run out --frames 1"), "shop -1\nmine -10\n");

        desk.write("out/lib/ledger.snk", "func spend(n) { return -n; }");
        let outcome = desk.plait("run out --frames 1");
        assert!(
            outcome.errors.contains("Shop.snk:2:") && outcome.errors.contains("has no function `earn`"),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_module_may_be_compiled_itself() {
    let desk = game();
    desk.write("out/lib/.keep", "");
    desk.output_of("compile game/lib/ledger.snk -o out/lib/ledger.sbc");
    desk.write("out/Shop.snk", SHOP);
    assert_eq!(desk.output_of("run out --frames 1"), "made\nshop 1\n");
}

#[test]
fn a_missing_module_is_an_error_at_its_import() {
    let desk = game();
    desk.write("lone.sasm", "Func _Main\n{\n}\nImport \"lib/gone\"\n");
    for (arguments, place) in [
        ("compile game/ai/Mine.snk", "Mine.snk:1:8"),
        ("check game/ai", "Mine.snk:1:8"),
        ("run lone.sasm", "lone.sasm:4"),
    ] {
        let outcome = desk.plait(arguments);
        assert!(
            outcome.code == 1
                && outcome.errors.contains(place)
                && outcome.errors.contains("cannot find the module"),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_module_that_is_named_too_is_not_linked_in() {
    let desk = Desk::with(&[
        ("lib/ledger.snk", LEDGER),
        ("main.snk", "import \"lib/ledger\";\nfunc _Main() { print(earn(2)); }"),
    ]);
    assert_eq!(desk.output_of("run main.snk lib/ledger.snk"), "made\n2\n");
    desk.output_of("compile main.snk lib/ledger.snk");
    assert_eq!(desk.output_of("run main.sbc"), "made\n2\n");
}

#[test]
fn the_tower_defence_is_won() {
    let folder = root().join("examples/tower_defence");
    let desk = Desk::with(&[]);
    std::os::unix::fs::symlink(folder, desk.path("game")).unwrap();
    let checked = desk.plait("check game --deny-warnings");
    assert!(checked.code == 0 && checked.errors.is_empty(), "{checked:?}");

    desk.output_of("compile game/Game.snk -o Game.sbc");
    for game in ["game", "game --no-jit", "Game.sbc"] {
        let said = desk.output_of(&format!("run {game} --frames 9000"));
        let wanted = [
            "> give potion lots: 'lots' is not a number",
            "Quest done: Pest control",
            "with {wolf: 30, troll: 5}",
        ];
        assert!(wanted.iter().all(|part| said.contains(part)) && said.contains("won at"), "{said}");
    }
}
