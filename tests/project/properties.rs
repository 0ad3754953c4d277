//! Seeded properties of the runtime's own parsers: declarations, paths to fields, and text files.

use plait::runtime::{Api, FieldPath, HostClosure, PathStep, decode};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const VERSION_1: &str = include_str!("fixtures/version1.api");
const VERSION_2: &str = include_str!("fixtures/version2.api");

#[test]
fn declarations_of_each_version_open_whole() {
    for text in [VERSION_1, VERSION_2] {
        assert_eq!(Api::from_text("", text).unwrap().to_text(), text);
    }
}

fn path_step() -> impl Strategy<Value = PathStep> {
    let odd_key = "[a-z.\\[\\]\"\\\\ 名]{0,4}".prop_map(PathStep::Member);
    prop_oneof![odd_key, any::<i64>().prop_map(PathStep::Index)]
}

fn declaration() -> impl Strategy<Value = String> {
    let ty = "bool|int|float|string|vec2|vec3|vec4|quat|entity|handle|list|map|function|any|i32|f32\\??|color\\??|\
              list<(list<mat4\\?>|string|i32)>|buffer<(u8|vec2|color32)(\\[[1-9]\\]){0,2}>\\??";
    let optional = prop_oneof![
        any::<i64>().prop_map(|n| ("int", n.to_string())),
        any::<f64>().prop_map(|x| ("float", format!("{x:?}"))),
        any::<[f32; 2]>().prop_map(|[x, y]| ("vec2", format!("vec2({x:?}, {y:?})"))),
        any::<String>().prop_map(|text| ("string", serde_json::Value::from(text).to_string())),
    ];
    let lists = (
        prop::collection::vec(ty, 0..5),
        prop::collection::vec(optional, 0..3),
        prop::collection::vec(ty, 0..4),
    );
    ("[A-Z名][a-z_0-9]{0,5}(\\.[A-Z][a-z]{0,5}){0,2}", lists).prop_map(
        |(name, (required, optional, results))| {
            let required = required.iter().enumerate().map(|(i, ty)| format!("{ty} a{i}"));
            let optional = optional.iter().enumerate().map(|(i, (ty, value))| format!(" {ty}  b{i}={value}"));
            format!(
                "{name} ({}) -> ({})",
                required.chain(optional).collect::<Vec<_>>().join(","),
                results.join(",")
            )
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_declaration_is_read_back_as_it_was_saved(text in declaration()) {
        let mut api = Api::default();
        api.bind(&text, HostClosure::UNBOUND).unwrap();
        prop_assert_eq!(Api::from_text("", &api.to_text()).unwrap().to_text(), api.to_text());
    }

    #[test]
    fn a_damaged_declaration_file_opens_or_names_its_line(
        whole in prop::sample::select(&[VERSION_1, VERSION_2][..]),
        at in any::<prop::sample::Index>(), cut in 0..4_usize, put in "[(),.:=\"\\\\<>?\\[\\]0-9a-z 名-]{0,3}",
    ) {
        let mut characters: Vec<_> = whole.chars().collect();
        let start = at.index(characters.len() - cut);
        characters.splice(start..start + cut, put.chars());
        match Api::from_text("game.api", &String::from_iter(characters)) {
            Ok(api) => prop_assert_eq!(Api::from_text("", &api.to_text()).unwrap().to_text(), api.to_text()),
            Err(error) => prop_assert!(error.iter().all(|error| error.file == "game.api" && error.line > 0)),
        }
    }

    #[test]
    fn a_path_is_read_back_as_it_was_written(steps in prop::collection::vec(path_step(), 1..5)) {
        let path = FieldPath { field: "waves".to_owned(), steps };
        prop_assert_eq!(FieldPath::parse(&path.to_string()).unwrap(), path);
    }

    #[test]
    fn any_text_is_a_path_or_is_quoted_in_the_error(text in "[a1.\\[\\]\"\\\\ 名-]{0,10}") {
        match FieldPath::parse(&text) {
            Ok(path) => prop_assert_eq!(FieldPath::parse(&path.to_string()).unwrap(), path),
            Err(error) => prop_assert!(error.to_string().contains(&text)),
        }
    }

    #[test]
    fn any_bytes_decode_to_clean_text_or_name_their_line(bytes in prop::collection::vec(prop::sample::select(
        &b"\0\r\n#!a\x80\xbb\xbf\xd8\xdc\xef\xfe\xff"[..]), 0..12),
    ) {
        match decode("f", &bytes) {
            Ok(text) => prop_assert!(!text.contains('\r') && !text.starts_with('\u{feff}'), "{:?}", text),
            Err(error) => prop_assert!(error.line > 0 && error.column > 0),
        }
    }
}
