//! Makes the stacks of a saved world's tasks.
//!
//! Bytecode may put any value in any variable, so the VM is safe whatever a frame's variables hold. What it does take for
//! granted is checked here: that each frame is at an instruction of kept code, that each but the last is at a call, that
//! code which needs an instance is its script's, and that a closure's code has that closure.

use super::load::Loader;
use super::{ProgramCode, kind};
use crate::runtime::graph::{Item, Node};
use crate::runtime::{Result, kinds};
use crate::snake::bytecode::FunctionKind;
use crate::snake::names::{GENERATED_MARK, generated};
use crate::snake::optimizer::{CLOSURE_VARIABLE, CodePlace, FramePlace, InstructionPart, Register};
use crate::snake::vm::base::Fault;
use crate::snake::vm::code::{FunctionCell, VmFunction, VmInstruction};
use crate::snake::vm::state::{Script, ScriptVersion, Stack, Task};
use crate::snake::vm::values::VmValue;
use foldhash::HashMap;
use std::ptr::NonNull;
use std::rc::Rc;

/// Why a task cannot go on, so as to follow "since".
type Lost = String;

/// What a `kind::PLACE` is in the code that is loaded.
pub struct LoadedPlace {
    script: Rc<Script>,
    /// Its script keeps it for as long as a load lasts.
    instruction: NonNull<VmInstruction>,
    /// The register of each variable that needs one.
    registers: HashMap<String, Register>,
}

impl LoadedPlace {
    fn instruction(&self) -> &VmInstruction {
        // SAFETY: see the field.
        unsafe { self.instruction.as_ref() }
    }
}

impl<'a> Loader<'a> {
    pub(super) fn task(&mut self, item: Item) -> Result<Result<Rc<Task>, Lost>> {
        let (graph, heap) = (self.reader.graph(), &self.snake.vm.memory.heap);
        if graph.node_at(item)?.is(kinds::LOST) {
            return Ok(Err("it could not be saved".into()));
        }
        let node = graph.node_of_kind(item, kind::TASK)?;
        let holder = if node.items.is_empty() { None } else { self.instance_at(node.get("$instance"))? };
        let Some(holder) = holder else { return Ok(Err("its instance is gone".into())) };
        let instance = self.instances[holder].instance.clone();
        self.values.holder = holder;

        let mut frames = Vec::new();
        for (depth, &frame) in node.items.iter().enumerate() {
            let frame = graph.node_of_kind(frame, kind::FRAME)?;
            let place = match self.place(frame.get("$at"), depth + 1 < node.items.len())? {
                Ok(place) => place,
                Err(lost) => return Ok(Err(lost)),
            };
            // A file may name one frame any number of times.
            self.reader.take_room(frame.entries.len() + place.registers.len() * size_of::<VmValue>())?;
            let function = place.instruction().function();
            if function.needs_instance && !instance.script.owns(function) {
                return Ok(Err(format!(
                    "{} now needs an instance of its script",
                    function.cell().described()
                )));
            }
            self.note_use_of(&place.script);
            match self.registers(frame, &place, holder)? {
                Some(registers) => frames.push((place, registers)),
                None => return Ok(Err(format!("{} has changed", function.cell().described()))),
            }
        }

        let frames: Vec<_> =
            frames.iter().map(|(place, values)| (place.instruction(), &values[..])).collect();
        // SAFETY: see the module. A script keeps the code that unfinished tasks are in.
        match unsafe { Stack::of_frames(heap, &frames, instance.script.stack_size()) } {
            Ok(stack) => Ok(Ok(Rc::new(Task::new(heap, instance, stack)))),
            Err(fault) if matches!(*fault, Fault::Script(_)) => Ok(Err("its stack is over the limit".into())),
            Err(fault) => self.made(Err(fault)),
        }
    }

    /// `None` if the frame's closure is not of its function.
    fn registers(
        &mut self,
        frame: Node,
        place: &LoadedPlace,
        holder: usize,
    ) -> Result<Option<Vec<(Register, VmValue)>>> {
        // A variable that the file lacks is one whose value makes no difference.
        let mut values: HashMap<_, _> =
            place.registers.values().map(|&register| (register, VmValue::NULL)).collect();
        for &(name, item) in frame.entries {
            if let Some(&register) = place.registers.get(self.reader.str_at(name)?) {
                values.insert(register, self.whole_value(item, holder)?);
            }
        }
        let is_its_closure = |value: VmValue| {
            let own = place.instruction().function().cell();
            value.as_closure().is_some()
                && FunctionCell::of_callable(value).is_some_and(|cell| std::ptr::eq(cell, &**own))
        };
        let is_sound =
            place.registers.get(CLOSURE_VARIABLE).is_none_or(|register| is_its_closure(values[register]));
        Ok(is_sound.then(|| values.into_iter().collect()))
    }

    fn place(&mut self, item: Item, is_calling: bool) -> Result<Result<Rc<LoadedPlace>, Lost>> {
        let node = self.reader.graph().node_of_kind(item, kind::PLACE)?;
        if !self.code.places.contains_key(&(node.id, is_calling)) {
            let place = self.find_place(node, is_calling)?;
            self.code.places.insert((node.id, is_calling), place.map(Rc::new));
        }
        Ok(self.code.places[&(node.id, is_calling)].clone())
    }

    fn find_place(&mut self, node: Node<'a>, is_calling: bool) -> Result<Result<LoadedPlace, Lost>> {
        let relinkable = &self.snake.relinkable;
        let saved = self.reader.graph().node_of_kind(node.get("$code"), kind::CODE)?;
        let Some(script) = self.script_of(saved)? else { return Ok(Err("its script is not loaded".into())) };
        let (name, is_of_module) = (saved.str("$name")?, saved.flag("$module"));
        let (place, fingerprint) = (frame_place(node, is_calling)?, node.int::<i64>("$hash")? as u64);
        let place_in = |script: &Rc<Script>, function: &VmFunction, code: ProgramCode, index| {
            let stops = (code.fingerprint(index) == fingerprint).then(|| code.stops(index))?;
            let at = stops.index_of(&function.ir, place)?;
            let variables = stops.stop_at(&function.ir, at, is_calling)?.variables.into_iter();
            let registers = variables.filter_map(|(name, place)| Some((name, place.register()?))).collect();
            Some(LoadedPlace {
                script: script.clone(),
                instruction: (&function.code()[at]).into(),
                registers,
            })
        };
        let place_in_version = |version: &Rc<ScriptVersion>, index: Option<usize>| {
            let module = if is_of_module { version.as_module.get()? } else { &version.module };
            relinkable.with_code(script.id, version, |code| {
                let index = index.or_else(|| Some(code.program.function_named(name)? as usize))?;
                place_in(&script, &module.functions[index], code, index)
            })
        };

        let found = if name.starts_with(GENERATED_MARK) {
            let cell =
                self.find_named(&script, name, is_of_module, &[FunctionKind::Plain, FunctionKind::Method]);
            cell.zip(relinkable.library_function(name)).and_then(|(cell, (code, index))| {
                // SAFETY: a cell points to code that its script keeps.
                let function = unsafe { cell.current()?.as_ref() };
                let is_the_librarys = function.file.is_none();
                place_in(
                    &self.snake.script_or_new(cell.script),
                    Some(function).filter(|_| is_the_librarys)?,
                    code,
                    index,
                )
            })
        } else if saved.get("$closures") != Item::Nil {
            let closure = self.find_closure(saved, &script)?;
            closure.and_then(|found| place_in_version(&found.version, Some(found.closure.outline.function)))
        } else {
            // A task that was in old code when it was saved goes on in that, if it is still kept.
            let older = if node.flag("$old") { relinkable.old_versions(&script) } else { Vec::new() };
            [script.current()].iter().chain(&older).find_map(|version| place_in_version(version, None))
        };
        Ok(found.ok_or_else(|| format!("{} has changed", generated::describe(name))))
    }
}

fn frame_place(node: Node, is_calling: bool) -> Result<FramePlace> {
    let part = match node.get("$part") {
        Item::Nil => InstructionPart::Start,
        Item::Int(_) => InstructionPart::Step(node.int("$part")?),
        _ => match node.str("$part")? {
            "call" => InstructionPart::Call,
            "library call" => InstructionPart::LibraryCall,
            "wait_for" => InstructionPart::WaitFor,
            _ => return Err(node.bad_field("$part")),
        },
    };
    let code = CodePlace { instruction: node.optional("$instruction", Node::int)?, part };
    Ok(FramePlace { code, is_calling, owes_fuel: node.flag("$unpaid") })
}
