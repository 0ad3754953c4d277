use super::*;
use serde_json::Value;

fn call(profile: &mut Profile, name: &str, first_line: u32, line: u32) -> Call {
    let function = ProfiledFunction {
        kind: FunctionKind::Script,
        name: name.into(),
        file: "a".into(),
        line: first_line,
    };
    profile.call(function, line)
}

fn times(profile: &Profile) -> Vec<(String, u64, u64)> {
    profile.functions().into_iter().map(|time| (time.function.name, time.own, time.total)).collect()
}

fn file_of(profile: &Profile) -> Value {
    serde_json::from_slice(&profile.to_speedscope().unwrap()).unwrap()
}

#[test]
fn a_recursive_function_counts_once_in_its_total() {
    let mut profile = Profile::default();
    let (main, walk) = (call(&mut profile, "main", 1, 2), call(&mut profile, "walk", 5, 6));
    profile.charge(&[main, walk, walk, walk], 70);
    profile.charge(&[main], 30);
    assert_eq!(times(&profile), [("walk".into(), 70, 70), ("main".into(), 30, 100)]);
}

#[test]
fn a_callback_that_has_returned_joins_its_function_unless_that_is_in_doubt() {
    let mut profile = Profile::default();
    let calls = [("Guard.OnUpdate", 0), ("M:OnUpdate", 3), ("Guard.Hit", 0), ("A:Hit", 7), ("B:Hit", 9)];
    for (time, (name, line)) in (1..).zip(calls) {
        let only = call(&mut profile, name, line, line);
        profile.charge(&[only], 10 * time);
    }
    let own: Vec<_> = times(&profile).into_iter().map(|(name, own, _)| format!("{name} {own}")).collect();
    assert_eq!(own, ["B:Hit 50", "A:Hit 40", "M:OnUpdate 30", "Guard.Hit 30"]);
}

#[test]
fn a_part_with_no_file_joins_the_function_of_its_name_but_a_host_function_does_not() {
    let mut profile = Profile::default();
    let whole = call(&mut profile, "Gun.Fire", 4, 5);
    profile.charge(&[whole], 8);
    for (kind, time) in [(FunctionKind::Script, 2), (FunctionKind::Host, 1)] {
        let part =
            profile.call(ProfiledFunction { kind, name: "Gun.Fire".into(), file: String::new(), line: 0 }, 0);
        profile.charge(&[part], time);
    }
    assert_eq!(times(&profile), [("Gun.Fire".into(), 10, 10), ("Gun.Fire".into(), 1, 1)]);
}

#[test]
fn a_line_is_charged_for_the_host_function_that_it_calls() {
    let mut profile = Profile::default();
    let host =
        ProfiledFunction { kind: FunctionKind::Host, name: "Raycast".into(), file: String::new(), line: 0 };
    let host = profile.call(host, 0);
    let (second, third) = (call(&mut profile, "look", 1, 2), call(&mut profile, "look", 1, 3));
    profile.charge(&[second], 5);
    profile.charge(&[third], 1);
    profile.charge(&[third, host], 8);
    assert_eq!(Vec::from_iter(profile.lines().iter().map(|line| (line.line, line.time))), [(3, 9), (2, 5)]);
}

#[test]
fn the_file_has_the_samples_in_order_and_any_name_as_text() {
    let mut profile = Profile::default();
    let (first, second) = (call(&mut profile, "\"快\"\n", 1, 2), call(&mut profile, "b", 4, 5));
    for (calls, time) in [(&[first][..], 1), (&[first], 2), (&[first, second], 4), (&[first], 8)] {
        profile.charge(calls, time);
    }
    let file = file_of(&profile);
    assert_eq!(file["profiles"][0]["weights"].to_string(), "[3,4,8]");
    assert_eq!(file["profiles"][0]["samples"].to_string(), "[[0],[0,1],[0]]");
    assert_eq!(file["profiles"][1]["samples"].to_string(), "[[2],[2,3],[2]]");
    assert_eq!(file["shared"]["frames"][0]["name"], "\"快\"\n");
    assert_eq!(file["shared"]["frames"][3]["name"], "b:5");
}

#[test]
fn a_profile_past_its_limits_stops_growing_and_loses_no_time() {
    let mut profile = Profile::default();
    let leaf = call(&mut profile, "leaf", 1, 1);
    let count = MOST_STACKS as u32;
    for line in 0..count {
        profile.charge(&[Call { line, ..leaf }, leaf], 2);
    }
    assert!(profile.stacks.len() <= MOST_STACKS + 2);
    assert_eq!(profile.timeline.len(), LONGEST_TIMELINE);
    assert_eq!(times(&profile), [("leaf".into(), 2 * u64::from(count), 2 * u64::from(count))]);
}
