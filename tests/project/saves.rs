//! Seeded properties of the format of saved entities, with no language involved.

use plait::runtime::saves::{SavedFields, SavedScript, decode, describe_losses, document, encode};
use plait::runtime::{SavedContent, SavedGraph, SavedItem, SavedObject, Value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::HashMap;

const OBJECTS: usize = 8;

fn scalar() -> impl Strategy<Value = SavedItem> + Clone {
    let plain = prop_oneof![
        Just(Value::Nil),
        any::<bool>().prop_map(Value::Bool),
        any::<i64>().prop_map(Value::Int),
        (any::<f64>() | prop::num::f64::INFINITE).prop_map(Value::Float),
        any::<[f32; 3]>().prop_map(Value::Vec3),
        any::<[f32; 4]>().prop_map(Value::Quat),
        (0..u64::MAX).prop_map(Value::Entity),
        any::<u64>().prop_map(Value::Handle),
    ];
    prop_oneof![
        3 => plain.prop_map(SavedItem::Plain),
        1 => any::<String>().prop_map(SavedItem::Text),
        1 => any::<Vec<u8>>().prop_map(SavedItem::Bytes),
        1 => any::<String>().prop_map(SavedItem::Named),
    ]
    .boxed()
}

fn item() -> impl Strategy<Value = SavedItem> + Clone {
    prop_oneof![scalar(), (0..OBJECTS).prop_map(SavedItem::Object)]
}

fn object() -> impl Strategy<Value = SavedObject> {
    let class = prop::option::of("[A-Z$][a-z.]{0,3}");
    let name = "\\$?(class|value|ref|map|int|a|b|)";
    let members = prop::collection::btree_map(name, item(), 0..4)
        .prop_map(|members| members.into_iter().map(|(name, item)| (SavedItem::Text(name), item)).collect());
    let key = prop_oneof![
        any::<i64>().prop_map(|n| SavedItem::Plain(Value::Int(n))),
        (0..OBJECTS).prop_map(SavedItem::Object)
    ];
    let container = prop_oneof![
        prop::collection::vec(item(), 0..4).prop_map(SavedContent::List),
        members.prop_map(SavedContent::Map),
        prop::collection::vec((key, item()), 1..3).prop_map(SavedContent::Map),
    ];
    prop_oneof![
        6 => (class, container).prop_map(|(class, content)| SavedObject { class, content }),
        1 => scalar().prop_map(|item| SavedObject { class: Some("Boxed".into()), content: SavedContent::Single(item) }),
    ]
}

fn graph() -> impl Strategy<Value = SavedGraph> {
    let fields = prop::collection::btree_map("[a-e]", item(), 0..5);
    (fields, prop::collection::vec(object(), OBJECTS))
        .prop_map(|(fields, objects)| SavedGraph { fields: fields.into_iter().collect(), objects })
}

/// The same graph with its objects numbered in the order in which they are met, so that graphs can be compared.
fn canonical(graph: &SavedGraph) -> SavedGraph {
    let mut met = Vec::new();
    let mut numbers = HashMap::new();
    let mut renumber = |item: &SavedItem, met: &mut Vec<usize>| match *item {
        SavedItem::Object(index) => SavedItem::Object(*numbers.entry(index).or_insert_with(|| {
            met.push(index);
            met.len() - 1
        })),
        _ => item.clone(),
    };

    let mut result = SavedGraph::default();
    for (name, item) in &graph.fields {
        result.fields.push((name.clone(), renumber(item, &mut met)));
    }
    while let Some(&index) = met.get(result.objects.len()) {
        let mut copy = |item| renumber(item, &mut met);
        let content = match &graph.objects[index].content {
            SavedContent::List(items) => SavedContent::List(items.iter().map(copy).collect()),
            SavedContent::Map(pairs) => {
                SavedContent::Map(pairs.iter().map(|(k, v)| (copy(k), copy(v))).collect())
            }
            SavedContent::Single(item) => SavedContent::Single(copy(item)),
        };
        result.objects.push(SavedObject { class: graph.objects[index].class.clone(), content });
    }
    result
}

fn text_of(fields: SavedFields) -> String {
    document::write(vec![SavedScript { is_enabled: true, name: "Hero".into(), fields }])
}

fn through_text(fields: SavedFields) -> SavedGraph {
    let (graph, misfits) = decode(&document::read(text_of(fields).as_bytes()).unwrap()[0].fields);
    assert_eq!(misfits, []);
    canonical(&graph)
}

/// Each link is a map with a class and a key that is no string, which takes the most levels of JSON.
fn chain(length: usize, last: SavedItem) -> SavedGraph {
    let link = |next| SavedObject {
        class: Some("Link".into()),
        content: SavedContent::Map(vec![(SavedItem::Plain(Value::Int(1)), next)]),
    };
    let objects = (1..length).map(SavedItem::Object).chain([last]).map(link).collect();
    SavedGraph { fields: vec![("first".into(), SavedItem::Object(0))], objects }
}

#[test]
fn a_chain_of_any_length_comes_back() {
    let graph = chain(5_000, SavedItem::Plain(Value::Vec2([f32::INFINITY, 0.0])));
    assert!(through_text(encode(&graph)) == graph);
}

#[test]
fn a_loss_is_named_by_the_end_of_its_path() {
    let lost = || SavedItem::Lost("a function".into());
    assert_eq!(describe_losses(&chain(2, lost())), ["first[1][1] is a function"]);
    assert_eq!(
        describe_losses(&chain(500, lost())),
        [format!("first[...]{} is a function", "[1]".repeat(8))]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_graph_comes_back_exactly(graph in graph()) {
        prop_assert_eq!(through_text(encode(&graph)), canonical(&graph));
    }

    #[test]
    fn fields_that_are_kept_apart_and_written_back_lose_nothing(graph in graph()) {
        let saved = encode(&graph);
        let mut rebuilt = saved.clone();
        for names in saved.independent_groups() {
            rebuilt.overlay(&saved.select(|name| names.contains(&name)));
        }
        prop_assert_eq!(through_text(rebuilt), canonical(&graph));
    }

    #[test]
    fn a_damaged_file_is_refused_or_gives_a_sound_graph(
        graph in graph(), at in any::<prop::sample::Index>(), cut in 0..3_usize, put in "[$0-9a-z.-]{0,2}",
    ) {
        let mut characters: Vec<_> = text_of(encode(&graph)).chars().collect();
        let start = at.index(characters.len() - cut);
        characters.splice(start..start + cut, put.chars());
        for script in document::read(String::from_iter(characters).as_bytes()).unwrap_or_default() {
            let (graph, _) = decode(&script.fields);
            prop_assert_eq!(through_text(encode(&graph)), canonical(&graph));
        }
    }
}
