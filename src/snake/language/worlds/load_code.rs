//! Finds the classes and functions that a saved world names, and makes objects and function values of them.
//!
//! Code reads its instance's variables with no check, and a closure's captures too. So a value's home must be of the
//! script whose code it has, and a closure gets just the captures that its cell's code expects.

use super::declarations::named_entries;
use super::kind;
use super::load::Loader;
use crate::runtime::graph::{Item, Node, NodeId, damaged};
use crate::runtime::{Error, Result};
use crate::snake::bytecode::FunctionKind;
use crate::snake::language::reload::match_closures;
use crate::snake::names::{GENERATED_MARK, generated};
use crate::snake::vm::code::{ClassCell, ClassKey, FunctionCell};
use crate::snake::vm::state::{CellKey, ClosureOutline, LinkedClosure, Script, ScriptVersion};
use crate::snake::vm::values::{ClassLayout, ClassObject, Closure, HomeId, Map, NO_HOME, VmValue};
use foldhash::HashMap;
use std::rc::Rc;
use std::sync::Arc;

/// What has been found so far, by node.
#[derive(Default)]
pub struct LoadedCode<'a> {
    classes: HashMap<NodeId, Option<Rc<LoadedClass<'a>>>>,
    /// Also by the script: the version that saved closures are now of, and the position in it of each.
    closures: HashMap<(NodeId, u32), Rc<MatchedClosures>>,
    gone_homes: HashMap<NodeId, HomeId>,
    pub places: HashMap<(NodeId, bool), Result<Rc<super::load_tasks::LoadedPlace>, String>>,
}

type MatchedClosures = (Rc<ScriptVersion>, HashMap<usize, usize>);

pub struct LoadedClass<'a> {
    script: Rc<Script>,
    cell: Rc<ClassCell>,
    layout: &'a ClassLayout,
    /// The position of each field now, and its old default if that was a literal.
    pub fields: HashMap<String, (usize, Option<Item>)>,
}

/// A function inside another, in a version that is kept.
pub struct FoundClosure {
    pub version: Rc<ScriptVersion>,
    pub closure: LinkedClosure,
}

fn is_library(name: &str) -> bool {
    name.starts_with(GENERATED_MARK)
}

fn key_of(name: &str, kind: FunctionKind, is_of_module: bool) -> CellKey {
    CellKey { kind, ..CellKey::plain(name, is_of_module) }
}

impl<'a> Loader<'a> {
    /// The script's code is in the hands of the instance whose values are being made.
    pub(super) fn note_use_of(&mut self, script: &Script) {
        let holder = self.instances[self.values.holder].instance.script.id;
        if holder != script.id {
            self.sharing.extend([holder.0, script.id.0]);
        }
    }

    /// Each script and form that may have a copy of some of the library, the one that is named first.
    fn library_hosts(&self, script: &Rc<Script>, is_of_module: bool) -> Vec<(Rc<Script>, bool)> {
        let mut all: Vec<_> = self.snake.scripts.borrow().values().cloned().collect();
        all.sort_by_cached_key(|other| self.snake.vm.services.script(other.id).name.clone());
        let others = all.into_iter().map(|other| (other, false));
        [(script.clone(), is_of_module), (script.clone(), false)].into_iter().chain(others).collect()
    }

    /// That of an object's node. `None` if there is no such class now.
    pub(super) fn class_of(&mut self, object: Node<'a>) -> Result<Option<Rc<LoadedClass<'a>>>> {
        let node = self.reader.graph().node_of_kind(object.get("$class"), kind::CLASS)?;
        if !self.code.classes.contains_key(&node.id) {
            let class = self.find_class(node)?;
            if class.is_none() {
                let name = node.str("$name")?;
                self.warnings.insert(format!(
                    "the class {name} is gone, so its saved objects are maps of their fields"
                ));
            }
            self.code.classes.insert(node.id, class.map(Rc::new));
        }
        Ok(self.code.classes[&node.id].clone())
    }

    fn find_class(&mut self, node: Node<'a>) -> Result<Option<LoadedClass<'a>>> {
        let vm = &self.snake.vm;
        let Some(script) = self.script_of(node)? else { return Ok(None) };
        let (name, is_builtin): (Arc<str>, _) = (node.str("$name")?.into(), node.flag("$library"));
        let hosts = match is_builtin {
            true => self.library_hosts(&script, node.flag("$module")),
            false => vec![(script, node.flag("$module"))],
        };
        let found = hosts.into_iter().find_map(|(script, is_of_module)| {
            let cell = vm.classes.find(&ClassKey {
                script: script.id,
                name: name.clone(),
                is_of_module,
                is_builtin,
            })?;
            let layout = self.has_its_code(&cell).then(|| vm.classes.layout_of(&vm.memory, &cell))?.ok()?;
            Some((script, cell, layout))
        });
        let Some((script, cell, layout)) = found else { return Ok(None) };

        let old_defaults: HashMap<_, _> = named_entries(self.reader, node)?.into_iter().collect();
        let names = layout.fields.iter().map(|field| field.name.text()).enumerate();
        let fields =
            names.map(|(position, name)| (name.to_owned(), (position, old_defaults.get(name).copied())));
        Ok(Some(LoadedClass { script, cell, layout, fields: fields.collect() }))
    }

    /// A class outlives a script that is unloaded, and the cells of its last definition then point to nothing that is kept.
    fn has_its_code(&self, class: &ClassCell) -> bool {
        let is_kept = |cell: &Rc<FunctionCell>| {
            let key = key_of(&cell.name, cell.kind, cell.is_of_module);
            let own = self.snake.script_or_new(cell.script).find_cell(&key);
            own.is_some_and(|own| Rc::ptr_eq(&own, cell))
                && (!class.key.is_builtin || cell.current().is_some())
        };
        self.snake.vm.classes.lineage_of(class).is_ok_and(|lineage| {
            lineage.iter().all(|(_, definition)| {
                definition.methods.iter().all(|(_, method)| is_kept(method))
                    && definition.fields.iter().filter_map(|field| field.initializer.as_ref()).all(is_kept)
            })
        })
    }

    /// The home in a node, for something whose code needs an instance of `script`, or else needs none.
    fn home_of(&mut self, node: Node, script: Option<&Rc<Script>>) -> Result<HomeId> {
        let Some(script) = script else { return Ok(NO_HOME) };
        let home = node.node("$home")?;
        match self.instance_nodes.get(&home.id).map(|&position| &self.instances[position].instance) {
            Some(instance) if Rc::ptr_eq(&instance.script, script) => Ok(instance.home),
            Some(_) => Err(damaged("a value belongs to an instance of another script than its own")),
            None => {
                Ok(*self.code.gone_homes.entry(home.id).or_insert_with(|| self.snake.vm.instances.new_home()))
            }
        }
    }

    /// It is a map if its class is gone.
    pub(super) fn empty_object(&mut self, node: Node<'a>) -> Result<VmValue> {
        let heap = &self.snake.vm.memory.heap;
        let Some(class) = self.class_of(node)? else { return self.made(Map::empty(heap)).map(VmValue::from) };
        self.note_use_of(&class.script);
        let needs_home = !class.cell.key.is_of_module && !class.cell.key.is_builtin;
        let home = self.home_of(node, needs_home.then_some(&class.script))?;
        // SAFETY: the VM keeps every layout.
        self.made(unsafe { ClassObject::new(heap, class.layout, home) }).map(VmValue::from)
    }

    /// What a `kind::CODE` of the script stands for now, if it is a function inside another that still has code.
    pub(super) fn find_closure(&mut self, code: Node, script: &Rc<Script>) -> Result<Option<FoundClosure>> {
        let Some(saved) = code.optional("$closures", Node::node)? else { return Ok(None) };
        let key = (saved.id, script.id.0);
        if !self.code.closures.contains_key(&key) {
            self.code.closures.insert(key, Rc::new(self.match_closures(saved, script)?));
        }
        let (version, positions) = &*self.code.closures[&key];
        let found = |&position: &usize| FoundClosure {
            version: version.clone(),
            closure: version.closures[position].clone(),
        };
        Ok(positions.get(&code.int("$index")?).map(found))
    }

    /// As a reload does, but that it has no more of the old code than its fingerprints.
    fn match_closures(&self, saved: Node, script: &Script) -> Result<MatchedClosures> {
        let outline = |name: &str, label: &str, parameters, code_hash| {
            let outline = ClosureOutline {
                function: 0,
                name: name.into(),
                parent: generated::parent_of(name).unwrap_or(name).to_owned(),
                label: label.to_owned(),
                parameters,
                kind: FunctionKind::Plain,
                captures: Vec::new(),
                code_hash,
                traits: Default::default(),
            };
            LinkedClosure::new(&Arc::new(outline), 0)
        };
        let mut old = Vec::new();
        for &item in saved.items {
            let node = self.reader.node_of_kind(item, kind::CLOSURE)?;
            let (name, label) = (node.str("$name")?, node.str("$label")?);
            self.reader.take_room(size_of::<ClosureOutline>() + 2 * name.len() + label.len())?;
            old.push(outline(name, label, node.int("$parameters")?, node.int::<i64>("$hash")? as u64));
        }
        let closures_in = |version: &Rc<ScriptVersion>| {
            self.snake.relinkable.with_code(script.id, version, |code| {
                let outlines = version.closures.iter().map(|closure| &closure.outline);
                Vec::from_iter(
                    outlines
                        .map(|it| outline(&it.name, &it.label, it.parameters, code.fingerprint(it.function))),
                )
            })
        };

        let is_same = |new: &[LinkedClosure]| {
            let essence = |closure: &LinkedClosure| (closure.outline.name.clone(), closure.outline.code_hash);
            new.iter().map(essence).eq(old.iter().map(essence))
        };
        let older = if saved.flag("$old") { self.snake.relinkable.old_versions(script) } else { Vec::new() };
        if let Some(same) =
            older.into_iter().chain([script.current()]).find(|version| is_same(&closures_in(version)))
        {
            return Ok((same, (0..old.len()).map(|position| (position, position)).collect()));
        }
        let newest = script.current();
        let pairs = match_closures(&old, &closures_in(&newest));
        Ok((newest, pairs.into_iter().collect()))
    }

    /// The cell of a function that has a name, if that has code.
    pub(super) fn find_named(
        &self,
        script: &Rc<Script>,
        name: &str,
        is_of_module: bool,
        kinds: &[FunctionKind],
    ) -> Option<Rc<FunctionCell>> {
        let find_in = |script: &Script, is_of_module| {
            let mut cells =
                kinds.iter().filter_map(|&kind| script.find_cell(&key_of(name, kind, is_of_module)));
            cells.find(|cell| cell.current().is_some())
        };
        let elsewhere = || {
            let hosts = is_library(name).then(|| self.library_hosts(script, is_of_module))?;
            hosts.into_iter().find_map(|(script, is_of_module)| find_in(&script, is_of_module))
        };
        find_in(script, is_of_module).or_else(elsewhere)
    }

    /// A closure has yet to get its captures. A function that has no code now fails when it is called, as after a reload.
    pub(super) fn empty_function(&mut self, node: Node<'a>) -> Result<VmValue> {
        let heap = &self.snake.vm.memory.heap;
        let code = self.reader.graph().node_of_kind(node.get("$code"), kind::CODE)?;
        let Some(script) = self.script_of(code)? else { return Ok(VmValue::NULL) };
        let (name, is_of_module) = (code.str("$name")?, code.flag("$module"));
        let this = node.optional("$this", Node::node)?;
        let kind = if this.is_some() { FunctionKind::Method } else { FunctionKind::Plain };

        let cell = match self.find_closure(code, &script)?.filter(|_| this.is_none()) {
            Some(FoundClosure { closure, .. }) => {
                let has_captures = closure.key.captures.iter().all(|capture| has_entry(self, node, capture));
                script.find_cell(&CellKey { is_of_module, ..closure.key }).filter(|_| has_captures)
            }
            None => self.find_named(&script, name, is_of_module, &[kind]),
        };
        let cell = cell.unwrap_or_else(|| script.cell(key_of(name, kind, is_of_module)));
        if cell.current().is_none() {
            let script = &self.snake.vm.services.script(script.id).name;
            let function = cell.described();
            self.warnings
                .insert(format!("{script}: the saved world has {function}, for which there is no code now"));
        }

        let script = self.snake.script_or_new(cell.script);
        self.note_use_of(&script);
        let needs_home = !cell.is_of_module && !is_library(&cell.name);
        if let Some(this) = this {
            return self.method(&cell, needs_home, this);
        }
        let home = self.home_of(node, needs_home.then_some(&script))?;
        // SAFETY: the cell is the script's, which is made to share its code with any other that gets the value. The home
        // is of that script, or is none's. A closure gets as many captures as its cell's kind says.
        unsafe {
            let function = cell.value().at_home(home);
            let FunctionKind::Closure(count) = cell.kind else { return Ok(function) };
            let closure =
                Closure::new(heap, count as usize, |index| if index == 0 { function } else { VmValue::NULL });
            self.made(closure).map(VmValue::from)
        }
    }

    fn method(&mut self, cell: &FunctionCell, needs_home: bool, this: Node) -> Result<VmValue> {
        let vm = &self.snake.vm;
        if !this.is(kind::OBJECT) {
            return Err(damaged("a method has no object"));
        }
        let has_its_home = |object: &ClassObject| {
            let class = &vm.classes.at(object.layout().class).key;
            !needs_home || (class.script == cell.script && !class.is_of_module && !class.is_builtin)
        };
        let Some(object) = self.value(Item::Node(this.id))?.as_class_object().filter(has_its_home) else {
            return Err(Error::script(format!("the class of {} is gone", cell.described())));
        };
        // SAFETY: the cell is a method's. If that needs an instance, the object's home is one of its script.
        let method = unsafe {
            Closure::of_method(&vm.memory.heap, cell.value().at_home(object.home()), object.into())
        };
        self.made(method).map(VmValue::from)
    }

    pub(super) fn fill_captures(&mut self, node: Node<'a>, function: VmValue) -> Result<()> {
        let Some(closure) = function.as_closure().filter(|closure| closure.object().is_none()) else {
            return Ok(());
        };
        let script =
            self.snake.script_or_new(FunctionCell::of_callable(function).expect("it has one").script);
        let found = self.find_closure(node.node("$code")?, &script)?.expect("the closure was made of it");
        for (index, name) in found.closure.key.captures.iter().enumerate() {
            closure.set_capture(&self.snake.vm.memory.heap, index, self.value(node.get(name))?);
        }
        Ok(())
    }
}

fn has_entry(loader: &Loader, node: Node, name: &str) -> bool {
    loader.reader.find_text(name).is_some_and(|id| node.entries.iter().any(|&(key, _)| key == Item::Text(id)))
}
