//! What a script's variables and enums were when a world was saved. If they have been edited since, a load makes a
//! version of the script that has the old ones, and reloads from that.

use super::kind;
use super::save::Saver;
use crate::runtime::graph::{Item, Node, NodeId, damaged};
use crate::runtime::{Result, ScriptId, WorldReader};
use crate::snake::bytecode::{Constant, Enumeration, Initial, Literal};
use crate::snake::language::Snake;
use crate::snake::language::defaults::literal_fingerprint;
use crate::snake::vm::state::{DefaultDefinition, GlobalVariable, Script, ScriptVersion};
use foldhash::{HashMap, HashSet};
use std::rc::Rc;

/// The name and the place of each variable, and whether the newest version has it. Old code may still use the others.
pub fn variables_of(script: &Script) -> Vec<(String, u32, bool)> {
    if !script.has_code() {
        return Vec::new();
    }
    let newest = script.current();
    let describe =
        |variable: &GlobalVariable, is_current| (variable.global.name.clone(), variable.index, is_current);
    let mut removed = Vec::new();
    for old in script.old_versions() {
        let lacking =
            old.variables.iter().filter(|variable| newest.variable(&variable.global.name).is_none());
        removed.extend(lacking.map(|variable| describe(variable, false)));
    }
    removed.sort();
    removed.dedup();
    newest.variables.iter().map(|variable| describe(variable, true)).chain(removed).collect()
}

pub fn fill_script(saver: &mut Saver, id: ScriptId, node: NodeId) {
    let snake = saver.snake;
    let name = ("$name", saver.writer.text(&*snake.vm.services.script(id).name));
    let script = snake.script_or_new(id);
    if !script.has_code() {
        return saver.writer.fill_record(node, kind::SCRIPT, &[], &[name]);
    }
    let version = script.current();
    let imports: Vec<_> = version.imports.iter().map(|&(_, module)| saver.script(module)).collect();

    let writer = &mut *saver.writer;
    let mut variables = Vec::new();
    for (variable, literal) in version.variables.iter().zip(literal_fingerprints(snake, id, &version)) {
        let fields = [
            ("$own", Item::Int(variable.definition.own_hash as i64)),
            ("$full", Item::Int(variable.definition.full_hash as i64)),
            ("$constant", Item::flag(variable.global.constant)),
            ("$asks", Item::flag(variable.definition.asks_the_game)),
            ("$literal", literal.map_or(Item::Nil, |fingerprint| Item::Int(fingerprint as i64))),
            ("$int", variable.int_default().map_or(Item::Nil, Item::Int)),
        ];
        variables.push((writer.text(&variable.global.name), writer.record(kind::VARIABLE, &fields)));
    }
    let mut enums = Vec::new();
    for Enumeration { name, members } in &version.enums {
        let members: Vec<_> =
            members.iter().map(|(name, number)| (writer.text(name), Item::Int(*number))).collect();
        enums.push((writer.text(name), writer.add(kind::TABLE, &[], &members)));
    }
    let variables = ("$variables", writer.add(kind::TABLE, &[], &variables));
    let enums = ("$enums", writer.add(kind::TABLE, &[], &enums));
    writer.fill_record(node, kind::SCRIPT, &imports, &[name, variables, enums]);
}

fn literal_fingerprints(snake: &Snake, script: ScriptId, version: &Rc<ScriptVersion>) -> Vec<Option<u64>> {
    /// More than any value takes that has a fingerprint, so that how full the heap is makes no difference.
    const ROOM_FOR_ONE: usize = 256 << 20;
    let (vm, heap) = (&snake.vm, &snake.vm.memory.heap);
    let work_out = || {
        let (spent, exempt) = (vm.control.fuel_spent(), heap.exempt(heap.bytes() + ROOM_FOR_ONE));
        let all =
            version.variables.iter().map(|variable| literal_fingerprint(vm, script, variable)).collect();
        heap.exempt(exempt);
        vm.refund_fuel(spent);
        all
    };
    snake
        .relinkable
        .with_code(script, version, |code| code.descriptions.literals.get_or_init(work_out).clone())
}

/// One variable, as a saved world has it.
pub struct SavedVariable {
    pub own_hash: u64,
    full_hash: u64,
    is_constant: bool,
    asks_the_game: bool,
    pub literal: Option<u64>,
    int: Option<i64>,
}

pub struct SavedDeclarations<'a> {
    pub variables: HashMap<&'a str, SavedVariable>,
    pub enums: Vec<Enumeration>,
}

/// The entries of a `kind::TABLE` in a field. A field that is missing has none.
pub fn table<'a>(reader: &WorldReader<'a>, node: Node<'a>, name: &str) -> Result<Vec<(&'a str, Item)>> {
    let Some(table) = node.optional(name, Node::node)? else { return Ok(Vec::new()) };
    // Many nodes may have one table, and each would read all of it.
    reader.take_room(table.entries.len())?;
    named_entries(reader, table)
}

/// Those of a node whose keys are all names, but for its bookkeeping.
pub fn named_entries<'a>(reader: &WorldReader<'a>, node: Node<'a>) -> Result<Vec<(&'a str, Item)>> {
    let mut entries = Vec::with_capacity(node.entries.len());
    for &(key, value) in node.entries {
        entries.extend(Some((reader.graph().str_at(key)?, value)).filter(|(name, _)| !name.starts_with('$')));
    }
    Ok(entries)
}

impl<'a> SavedDeclarations<'a> {
    pub fn read(reader: &WorldReader<'a>, script: Node<'a>) -> Result<Self> {
        let mut variables = HashMap::default();
        for (name, item) in table(reader, script, "$variables")? {
            let node = reader.node_of_kind(item, kind::VARIABLE)?;
            let variable = SavedVariable {
                own_hash: node.int::<i64>("$own")? as u64,
                full_hash: node.int::<i64>("$full")? as u64,
                is_constant: node.flag("$constant"),
                asks_the_game: node.flag("$asks"),
                literal: node.optional("$literal", Node::int::<i64>)?.map(|print| print as u64),
                int: node.optional("$int", Node::int)?,
            };
            variables.insert(name, variable);
        }

        let mut enums = Vec::new();
        let mut seen = HashSet::default();
        for (name, item) in table(reader, script, "$enums")? {
            let node = reader.graph().node_of_kind(item, kind::TABLE)?;
            // Or else a small file could ask for any amount of memory.
            if !seen.insert(node.id) {
                return Err(damaged("two enums are one"));
            }
            let member = |(name, number): (&str, Item)| match number {
                Item::Int(number) => Ok((name.to_owned(), number)),
                _ => Err(damaged("a member of an enum has no number")),
            };
            let members = named_entries(reader, node)?.into_iter().map(member).collect::<Result<_>>()?;
            enums.push(Enumeration { name: name.to_owned(), members });
        }
        Ok(Self { variables, enums })
    }

    /// Whether a reload from these to the version would have something to do.
    pub fn differ_from(&self, version: &ScriptVersion) -> bool {
        version.variables.iter().any(|variable| {
            self.variables.get(variable.global.name.as_str()).is_none_or(|saved| {
                (saved.full_hash, saved.is_constant)
                    != (variable.definition.full_hash, variable.global.constant)
            })
        })
    }

    /// The newest version as it would be with these declarations. It is only for a reload to compare with, and never runs.
    pub fn as_version(&self, newest: &ScriptVersion) -> ScriptVersion {
        let (mut variables, mut by_name) = (newest.variables.clone(), HashMap::default());
        for (position, variable) in variables.iter_mut().enumerate() {
            if let Some(saved) = self.variables.get(variable.global.name.as_str()) {
                saved.apply_to(variable);
                by_name.insert(variable.global.name.clone(), position);
            }
        }
        ScriptVersion {
            module: newest.module.clone(),
            as_module: newest.as_module.clone(),
            imports: newest.imports.clone(),
            // The members have their new numbers already.
            enums: newest.enums.clone(),
            variables,
            by_name,
            methods: HashMap::default(),
            priority: newest.priority,
            closures: Vec::new(),
        }
    }
}

impl SavedVariable {
    fn apply_to(&self, variable: &mut GlobalVariable) {
        if self.own_hash != variable.definition.own_hash {
            // Of any other default there is only the fingerprint, which each instance that holds it gets as its origin.
            variable.global.initial = match self.int.filter(|_| variable.enumeration.is_none()) {
                Some(int) => Initial::Literal(Literal::Constant(Constant::Int(int))),
                None => Initial::Computed(0),
            };
            variable.schema = None;
        }
        variable.global.constant = self.is_constant;
        variable.definition = DefaultDefinition {
            own_hash: self.own_hash,
            full_hash: self.full_hash,
            asks_the_game: self.asks_the_game,
            ..variable.definition.clone()
        };
    }
}
