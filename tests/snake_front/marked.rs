//! Checks what the front end says of a text in which `«` and `»` surround what it must point at.

use std::sync::{Arc, LazyLock};

use plait::languages::PROVIDERS;
use plait::runtime::{Api, Runtime};
use plait::snake::driver::{Diagnostic, EngineNames, ModuleGraph, ProgramUse, Scrutiny, find_imports};
use plait::snake::syntax::Underline;

const DECLARATIONS: &str = "plait declarations 2
enum Motion(Fixed = 0, Free = 2)
struct Hit(entity32 Other, vec2 Point)
class Asset
class Texture: Asset
getter Asset.Name: string
property Texture.Smooth: bool
function Texture:Pixel(i32 x, i32 y = 0) -> int
component Body(vec2 Position, Motion:u8 Motion, f32 Mass)
read_only Body.Motion
function Game.Add(int a, int b) -> int
function Game.Move(Motion how, entity who)
function Game.Find(string name) -> Asset
function Game.Cast(vec2 from) -> Hit?
function overload Game.Cast(vec3 from) -> Hit?
property static Time.Scale: f32
constant Game.Title = \"Snake\"
";

static ENGINE: LazyLock<EngineNames> =
    LazyLock::new(|| EngineNames::from(&Api::from_text("game.api", DECLARATIONS).unwrap()));

/// What a text may import.
const MODULES: [(&str, &str); 4] = [
    ("base", "class Unit { var hp: int = 1; func init(name: string = \"\") {} func hurt(n: int) -> bool { return n > 0; } }"),
    (
        "units",
        "import \"base\" as b; class Creep : b.Unit { var speed: float; } enum Mood { Calm, Cross }
         var gold: int = 0; func heal(unit: b.Unit, mood: Mood = Mood.Calm) -> string { return \"\\(unit) \\(mood)\"; }",
    ),
    ("rival", "class Creep {} func heal() {}"),
    ("cycle", "import \"t\"; func visit(guest: Guest) -> Guest { return guest; }"),
];

/// The warnings, or else the errors. The text is the module `t`.
pub fn findings(file: &str, text: &str, scrutiny: Scrutiny) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
    let runtime = Runtime::new(&PROVIDERS).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let source = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        Arc::new(runtime.files().read_untracked(&path).unwrap())
    };

    let own = source(file, text);
    let mut graph = ModuleGraph::default();
    graph.scrutiny = scrutiny;
    let find = |path: &str| match MODULES.iter().find(|(name, _)| *name == path) {
        Some((name, text)) => Ok(source(&format!("{name}.snk"), text)),
        None if path == "t" => Ok(own.clone()),
        None => Err("there is no such module".to_owned()),
    };
    let files = graph.add_all([own.clone()], |asker| find_imports(asker, find));
    graph.read_interfaces(Some(&ENGINE));
    graph.compile(ProgramUse::File, &files, Some(&ENGINE)).map(|compiled| compiled.warnings)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    /// It stops a load.
    Error,
    /// It is an error of `plait check`, and a load says nothing.
    CheckError,
    /// It is a warning of `plait check`, and a load says nothing.
    Warning,
}

fn underline_of(marked: &str) -> Underline {
    let (before, rest) = marked.split_once('«').unwrap();
    Underline {
        line: before.split('\n').count() as u32,
        column: before.rsplit('\n').next().unwrap().chars().count() as u32 + 1,
        length: rest.split_once('»').unwrap().0.chars().count() as u32,
    }
}

/// Each case is code to put at the template's `…`, and a part of the one message that it must get. A `$` ends that.
pub fn check(verdict: Verdict, file: &str, template: &str, cases: &[(&str, &str)]) {
    let mut failures = Vec::new();
    for (case, message) in cases {
        let marked = template.replace('…', case);
        let text = marked.replace(['«', '»'], "");
        let is_it = |found: &[Diagnostic]| matches!(found, [only] if only.underline == underline_of(&marked) && (only.message.clone() + "$").contains(message));

        let (load, check) =
            (findings(file, &text, Scrutiny::Ordinary), findings(file, &text, Scrutiny::Thorough));
        let holds = match (verdict, &load, &check) {
            (Verdict::Error, Err(at_load), Err(at_check)) => is_it(at_load) && is_it(at_check),
            (Verdict::CheckError, Ok(at_load), Err(found)) | (Verdict::Warning, Ok(at_load), Ok(found)) => {
                at_load.is_empty() && is_it(found)
            }
            _ => false,
        };
        if !holds {
            failures.push(format!(
                "{case}\n  wanted {message:?}\n  load: {}\n  check: {}",
                shown(&load),
                shown(&check)
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// `plait check` must have nothing to say of any of these.
pub fn check_silent(template: &str, cases: &[&str]) {
    let mut failures = Vec::new();
    for case in cases {
        let found = findings("t.snk", &template.replace('…', case), Scrutiny::Thorough);
        if found != Ok(Vec::new()) {
            failures.push(format!("{case}\n  {}", shown(&found)));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn shown(found: &Result<Vec<Diagnostic>, Vec<Diagnostic>>) -> String {
    let (Ok(list) | Err(list)) = found;
    let show = |found: &Diagnostic| {
        let Underline { line, column, length } = found.underline;
        format!("{line}:{column}+{length} {}", found.message)
    };
    format!(
        "{} {:?}",
        if found.is_ok() { "warnings" } else { "errors" },
        list.iter().map(show).collect::<Vec<_>>()
    )
}
