//! The file of a saved world, and `plait diff`.

use crate::Desk;
use plait::languages::PROVIDERS;
use plait::runtime::graph::{Graph, Item, NodeId, file};
use plait::runtime::{Budget, OpenedWorld, Runtime};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const NODES: usize = 6;

#[derive(Clone, Debug)]
enum Part {
    Plain(Item),
    Text(Vec<u8>),
    Node(usize),
}

/// A node's items and entries.
type Contents = (Vec<Part>, Vec<(Part, Part)>);

fn part() -> impl Strategy<Value = Part> + Clone {
    prop_oneof![
        any::<i64>().prop_map(|int| Part::Plain(Item::Int(int))),
        any::<f64>().prop_map(|float| Part::Plain(Item::Float(float))),
        any::<[f32; 3]>().prop_map(|parts| Part::Plain(Item::Vec3(parts))),
        any::<u64>().prop_map(|entity| Part::Plain(Item::Entity(entity))),
        any::<bool>().prop_map(|is_set| Part::Plain(Item::flag(is_set))),
        prop::collection::vec(254..=255_u8, 0..3).prop_map(Part::Text),
        (0..NODES).prop_map(Part::Node),
    ]
    .boxed()
}

fn nodes() -> impl Strategy<Value = Vec<Contents>> {
    let contents = (prop::collection::vec(part(), 0..5), prop::collection::vec((part(), part()), 0..3));
    prop::collection::vec(contents, NODES)
}

/// The graph whose root is the first of the nodes. They are made in this order.
fn graph_of(nodes: &[Contents], order: &[usize]) -> (Graph, Item) {
    let mut graph = Graph::default();
    let mut ids: Vec<(usize, NodeId)> = order.iter().map(|node| (*node, graph.reserve())).collect();
    ids.sort();
    for node in order {
        let mut item = |part: &Part| match part {
            Part::Plain(item) => *item,
            Part::Text(bytes) => graph.text(bytes),
            Part::Node(other) => Item::Node(ids[*other].1),
        };
        let items: Vec<_> = nodes[*node].0.iter().map(&mut item).collect();
        let entries: Vec<_> = nodes[*node].1.iter().map(|(key, value)| (item(key), item(value))).collect();
        let kind = graph.intern(format!("kind {}", node % 2));
        graph.fill(ids[*node].1, kind, &items, &entries);
    }
    (graph, Item::Node(ids[0].1))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_graph_has_one_file_however_it_was_made(
        nodes in nodes(),
        order in Just(Vec::from_iter(0..NODES)).prop_shuffle(),
    ) {
        let (graph, root) = graph_of(&nodes, &Vec::from_iter(0..NODES));
        let bytes = file::write(&graph, &[root]).unwrap();
        let (shuffled, root) = graph_of(&nodes, &order);
        prop_assert_eq!(&file::write(&shuffled, &[root]).unwrap(), &bytes);

        let (read, roots) = file::read(&bytes).unwrap();
        prop_assert_eq!(file::write(&read, &roots).unwrap(), bytes);
        prop_assert_eq!(read.node_at(roots[0]).unwrap().items.len(), nodes[0].0.len());
    }

    #[test]
    fn any_sealed_bytes_are_refused_or_make_a_whole_graph(body in prop::collection::vec(0..16_u8, 0..40)) {
        let mut bytes = [vec![0; file::HEADER_BYTES], body].concat();
        file::seal(&mut bytes);
        match file::read(&bytes) {
            Ok((graph, roots)) => prop_assert!(file::read(&file::write(&graph, &roots).unwrap()).is_ok()),
            Err(error) => prop_assert!(error.message.contains("damaged"), "{}", error),
        }
    }
}

const GUARDS: [(&str, &str); 3] = [
    (
        "Guard.cs",
        "using System.Collections; using System.Collections.Generic;
        public class Guard : Plait.Entity {
            static int alarms;
            int health = 90;
            List<double> route = new List<double> { 4, 0.5 };
            Dictionary<string, int> keys = new Dictionary<string, int> { { \"gate\", 1 } };
            void Hurt() { health -= 5; route[1] = 0.25; keys[\"gate\"] = 2; alarms++; }
            void OnCreate() { StartCoroutine(Patrol()); }
            IEnumerator Patrol() { while (true) { int seen = health; yield return null; health = seen; } }
        }",
    ),
    (
        "Guard.lua",
        "local Guard = { health = 90, route = { 4, 0.5 }, keys = { gate = 1 } }
        alarms = 0
        function Guard:Hurt()
          self.health, self.route[2], self.keys.gate, alarms = self.health - 5, 0.25, 2, alarms + 1
        end
        function Guard:OnCreate()
          plait.start(function() while true do local seen = self.health plait.wait() self.health = seen end end)
        end
        return Guard",
    ),
    (
        "Guard.snk",
        "import \"Barracks\";
        var health = 90, route = [4, 0.5], keys = {gate: 1};
        func Hurt() { health -= 5; route[1] = 0.25; keys.gate = 2; alarms++; }
        func _Main() { while (true) { var seen = health; wait(); health = seen; } }",
    ),
];

fn world_of(file: &str, source: &str, guards: u64, is_hurt: bool) -> Vec<u8> {
    let rt = Runtime::new(&PROVIDERS).unwrap();
    rt.set_deterministic(true).unwrap();
    rt.set_error_handler(Some(std::rc::Rc::new(|error| panic!("{error}"))));
    rt.load_source("Barracks.snk", b"var alarms = 0;", false).unwrap();
    rt.load_source(file, source.as_bytes(), false).unwrap();
    for entity in 1..=guards {
        rt.serve(|| rt.attach(entity, rt.find_script("Guard")?)).unwrap();
    }
    rt.serve(|| rt.send(2, if is_hurt { "Hurt" } else { "Nothing" }, &[])).unwrap();
    rt.serve(|| rt.update(0.1, Budget::Fuel(100_000))).unwrap();
    rt.serve(|| rt.save_world()).unwrap()
}

#[test]
fn diff_names_the_instance_and_the_field_in_each_language() {
    for (file, source) in GUARDS {
        let desk = Desk::with(&[]);
        for (name, guards, is_hurt) in
            [("well", 2, false), ("again", 2, false), ("hurt", 2, true), ("more", 3, false)]
        {
            std::fs::write(desk.path(name), world_of(file, source, guards, is_hurt)).unwrap();
        }
        assert_eq!(desk.output_of("diff well again"), "");

        let hurt = desk.plait("diff well hurt");
        let has_line =
            |start, end| hurt.out.lines().any(|line| line.starts_with(start) && line.ends_with(end));
        assert_eq!(hurt.code, 1);
        assert!(has_line("Guard on entity 2: health", ": 90 / 85"), "{file}: {hurt:?}");
        let second_item =
            if file.ends_with(".lua") { "route[2]: 0.5 / 0.25" } else { "route[1]: 0.5 / 0.25" };
        assert!(has_line("Guard on entity 2: ", second_item), "{file}: {hurt:?}");
        assert!(has_line("Guard on entity 2: keys", "gate: 1 / 2"), "{file}: {hurt:?}");
        assert!(has_line("task 2 (", "seen: 90 / 85"), "{file}: {hurt:?}");
        // C# leaves out the statics that are as their initializers made them.
        let alarms = if file.ends_with(".cs") { "absent / a class with alarms = 1" } else { "alarms: 0 / 1" };
        assert!(has_line("", alarms) && !hurt.out.contains("entity 1"), "{file}: {hurt:?}");
        assert_eq!(desk.plait("diff well hurt --most 2").out.lines().count(), 3);

        let more = desk.plait("diff well more");
        assert!(more.out.starts_with("Guard on entity 3: absent / present\n"), "{file}: {more:?}");
    }
}

#[test]
fn diff_says_which_file_it_cannot_read() {
    let desk = Desk::with(&[("notes.txt", "no world")]);
    let (file, source) = GUARDS[1];
    let world = world_of(file, source, 1, false);
    std::fs::write(desk.path("whole"), &world).unwrap();
    std::fs::write(desk.path("half"), &world[..world.len() / 2]).unwrap();
    assert!(OpenedWorld::open(&world).is_ok());

    for (name, cause) in
        [("notes.txt", "not a saved world"), ("half", "cut short"), ("missing", "cannot read")]
    {
        let outcome = desk.plait(&format!("diff whole {name}"));
        assert!(
            outcome.code == 2 && outcome.errors.contains(name) && outcome.errors.contains(cause),
            "{outcome:?}"
        );
    }
}
