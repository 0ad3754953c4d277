//! Fuel is exact: a script spends the same and pauses at the same safepoints, however it is run.

use crate::engine::{Engine, Recording};
use crate::generator::Generator;
use crate::random::seeds;
use plait::runtime::{Value, Values};
use plait::snake::{Collection, JitMode, Stress};

/// Polls that a game would not have, with a collector that is always at work, and with one that runs in full.
fn stresses(seed: u64) -> [Option<Stress>; 3] {
    let stress = |period, collection| {
        Some(Stress { period, pauses: false, collection, separate_objects: false, seed })
    };
    [None, stress(3, Collection::Creeping), stress(50, Collection::Constant)]
}

/// Plays the scene on each tier under each stress, and gives the recording, which must always be the same.
pub fn in_every_way(about: &str, seed: u64, scene: impl Fn(&Engine)) -> Recording {
    let play = |mode, stress| {
        let engine = Engine::new(mode, stress);
        scene(&engine);
        engine.finish()
    };
    let expected = play(JitMode::Off, None);
    for stress in stresses(seed) {
        for mode in [JitMode::Off, JitMode::Forced, JitMode::On] {
            expected.assert_same(&play(mode, stress), about, &format!("{mode:?}, under {stress:?}"));
        }
    }
    expected
}

/// Runs a task once for each budget, and swaps in the other program in the middle of one run. After each frame it
/// reads how far the task has come, so a pause in the wrong place shows even if the fuel is right.
pub fn play_with_edits(engine: &Engine, versions: &[String; 2], budgets: &[u64]) {
    const FRAME_OF_THE_EDIT: u32 = 40;
    let mut frames = 0;
    engine.load(&versions[0]);
    for (round, &fuel) in budgets.iter().enumerate() {
        engine.run_task("Task", round as i64, fuel, || {
            engine.call("Progress", 0);
            frames += 1;
            if frames == FRAME_OF_THE_EDIT {
                engine.load(&versions[1]);
            }
        });
        engine.call("Dump", 0);
    }
}

#[test]
fn generated_programs_pause_in_the_same_places() {
    let mut frames = 0;
    for seed in seeds(200..203) {
        let versions = [Generator::program(seed), Generator::program(!seed)];
        let about = format!("{}{}seed {seed}", versions[0], versions[1]);
        let recording =
            in_every_way(&about, seed, |engine| play_with_edits(engine, &versions, &[37, 1, 2, 500, 20_000]));
        frames += recording.pauses.len();
    }
    assert!(frames > 100, "the tasks paused in only {frames} frames");
}

/// Each turn does everything that has a price, or whose work depends on a capacity or a cache.
const PRICED_WORK: &str = r#"
var progress = 0, long = join(array(300, "ab"), "-"), wide = join(array(300, "\u{597d}a"), "");
var list = array(400, 1), table = {};
func Progress(unused) { return progress; }
func turn(i) {
    var made = array(i * 9, i), text = long $ i $ 0.5, short = "k" $ i;
    insert(list, i % 50, short);
    if (i % 3 == 0) remove(list, i % 70);
    table[short] = wide[i * 37 % 600] $ substr(wide, i * 11 % 500, 90) $ substr(text, i, 200);
    if (i % 4 == 0) remove(table, "k" $ (i - 2));
    for (var key in table) push(made, len(key));
    sort(made);
    var body = get_component(entity(0), "Body");
    body.i32 = Add(i, 1) + Pair(i)[0] + len(split(upper(text), "-")) + find(text, "0.5") + len(str(list));
    for (var e in entities_with("Sensor")) get_component(e, "Sensor").Path[i & 1].x = Measure(Cast(i));
    get_component(entity(0), "Sensor").Last.Tags[i & 3] += Cells()[0] + len(str(Hit({Distance: World.Scale})));
    if (i % 10 == 0) Reenter();
    priced_library(i, text, short);
}
func priced_library(i, text, short) {
    var numbers = range(40 + i), other = merged(table, {numbers: numbers});
    extend(numbers, slice(numbers, i));
    shuffle(numbers);
    reverse(numbers);
    erase(numbers, i);
    merge(other, copy(table));
    var found = [index_of(list, short), last_index_of(text, "b-a"), count(list, 1), contains(wide, short), sum(numbers),
                 min_item(numbers), max_item(numbers), random_weighted(numbers), starts_with(text, long), parse_int(text)];
    var texts = [trim(text), capitalize(wide), replace(text, "-", short), repeat(short, 50), pad_end(short, 200),
                 format(i, "200,.2f"), format(wide, ".9"), slice(wide, i), parse_float(text)];
    var before = wide;
    wide $= short;
    wide $= i;
    progress += Measure(before) + Measure(wide) > 0 ? 0 : 1000;
    from_json(to_json(deep_copy([found, texts, values(other)]), i % 3));
}
func Nested() { for (var i = 0; i < 5; i++) progress++; }
func Task(n) { for (var i = 0; i < n; i++) { turn(i); progress++; } }
func Fail(n) { return find(long, n); }
"#;

#[test]
fn built_ins_cost_the_same_on_every_tier() {
    let recording = in_every_way(PRICED_WORK, 0, |engine| {
        engine.load(PRICED_WORK);
        for fuel in [1, 3000] {
            engine.run_task("Task", 20, fuel, || engine.call("Progress", 0));
            for _ in 0..6 {
                engine.call("Fail", 1);
            }
        }
    });
    assert!(recording.pauses.len() > 40, "{:?}", recording.pauses);
    assert!(recording.transcript.contains(&"Int(60)".into()), "{:?}", recording.transcript);
}

/// The heap fills with garbage, so whether `split` is refused half way and run again is up to the collector.
#[test]
fn an_instruction_that_runs_again_for_lack_of_room_is_paid_for_once() {
    let text = r#"var text = join(array(8000, "word"), " ");
                  func Task(n) { while (n--) split(text, " "); }"#;
    let fuel_under = |memory_bytes| {
        let recording = in_every_way(text, 0, |engine| {
            engine.rt.set_limits(|limits| limits.memory_bytes = memory_bytes);
            engine.load(text);
            engine.run_task("Task", 8, 30_000, || ());
        });
        assert!(recording.transcript.is_empty(), "{:?}", recording.transcript);
        recording.pauses
    };
    assert_eq!(fuel_under(800 << 10), fuel_under(64 << 20));
}

#[test]
fn recursion_with_no_loop_pauses_in_the_same_places() {
    let text = "var calls = 0, holder = {act: by_value};
                func Progress(unused) { return calls; }
                func fib(n) { calls++; return n < 2 ? n : fib(n - 1) + fib(n - 2); }
                func by_value(n) { calls++; if (n > 0) { holder.act(n - 1); holder.act(n - 1); } }
                func in_loop(n) { calls++; while (n > 0) { in_loop(n - 1); in_loop(n - 1); if (calls) break; } }
                func Fib(n) { fib(n); }
                func ByValue(n) { by_value(n); }
                func InLoop(n) { in_loop(n); }";
    for task in ["Fib", "ByValue", "InLoop"] {
        let recording = in_every_way(text, 0, |engine| {
            engine.load(text);
            engine.run_task(task, 12, 20, || engine.call("Progress", 0));
        });
        assert!(recording.pauses.len() >= 10, "{task}: {:?}", recording.pauses);
    }
}

/// That raises only the alarm, which most safepoints of compiled code do not test.
#[test]
fn a_task_that_a_host_function_pauses_stops_at_the_same_place() {
    let turns = [
        "PauseTasksIf(i % 100 == 99);",
        "PauseTasksIf(i % 100 == 99); for (var j = 0; j < 9; j++) progress++;",
        "PauseTasksIf(i % 100 == 99); count(9);",
        "pause_and_count(i, 0); count(9);",
        "atomic { pause_and_count(i, 3); count(9); } progress *= 3;",
    ];
    for turn in turns {
        let text = format!(
            "var progress = 0;
             func Progress(unused) {{ return progress; }}
             func count(n) {{ while (n-- > 0) progress++; }}
             func pause_and_count(i, n) {{ PauseTasksIf(i % 100 == 99); while (n-- > 0) progress++; }}
             func Task(n) {{ for (var i = 0; i < n; i++) {{ {turn} progress++; }} }}"
        );
        let recording = in_every_way(&text, 0, |engine| {
            engine.load(&text);
            engine.run_task("Task", 1000, 1 << 40, || {
                engine.call("Progress", 0);
                for task in engine.rt.list_tasks() {
                    engine.rt.set_task_paused(task.id, false).unwrap();
                }
            });
        });
        assert!(recording.pauses.len() >= 10, "{turn}: {:?}", recording.pauses);
    }
}

#[test]
fn on_update_spends_the_same_on_every_tier() {
    let text = "var sum = 0;
                func OnUpdate(dt) { for (var i = 0; i < int(self) % 4; i++) sum += Add(i, 1); }";
    in_every_way(text, 0, |engine| {
        engine.load(text);
        for entity in 0..50 {
            engine.rt.attach(entity, engine.rt.find_script("Test").unwrap()).unwrap();
        }
        for _ in 0..20 {
            engine.frame(0);
        }
        assert!(engine.rt.fuel_spent() > 0);
    });
}

#[test]
fn the_engine_s_own_calls_spend_nothing() {
    let text = r#"var big[100000], names = ["a", {key: "b"}];
                  func Echo(n) { return big; }"#;
    let engine = Engine::new(JitMode::Off, None);
    let rt = &engine.rt;
    engine.load(text);
    let instance = rt.attach(1, rt.find_script("Test").unwrap()).unwrap();

    let mut values = Values::default();
    rt.get_field(instance, "big", &mut values).unwrap();
    rt.set_field(instance, "names", values.first()).unwrap();
    rt.call_method(1, "Echo", &[Value::Int(0)], &mut Values::default()).unwrap();
    engine.load(&format!("{text} var more[1000];"));
    engine.frame(0);
    assert_eq!(rt.fuel_spent(), 0);
}

#[test]
fn building_a_string_costs_fuel_in_proportion_to_its_length() {
    let text = r#"var global = "", record = {field: ""};
                  func Task(n) {
                      var local = "";
                      for (var i = 0; i < n; i++) {
                          local $= "abcdefgh";
                          global = global $ i % 10 $ "bcdefgh";
                          record.field $= "abcdefgh";
                      }
                  }"#;
    let frames_for = |turns| {
        let recording = in_every_way(text, 0, |engine| {
            engine.load(text);
            engine.run_task("Task", turns, 500, || ());
        });
        recording.pauses.len()
    };
    let (few, many) = (frames_for(500), frames_for(2000));
    assert!(few > 4 && many < few * 5, "{few} frames, and {many} for four times the length");
}
