//! Writes classes, functions and the frames of tasks in terms that outlast the process: names, and the bytecode.
//!
//! Two things that are written alike get one node, since they are one thing after a load.

use super::save::Saver;
use super::{ProgramCode, kind};
use crate::runtime::graph::{Item, TextId};
use crate::runtime::{LanguageToken, ScriptId, WorldWriter};
use crate::snake::bytecode::Constant;
use crate::snake::language::Snake;
use crate::snake::optimizer::{FramePlace, InstructionPart, IrConstant, IrOperand, Register};
use crate::snake::vm::code::{FunctionCell, VmFunction, VmInstruction};
use crate::snake::vm::state::{CellKey, Script, ScriptVersion};
use crate::snake::vm::values::{ClassLayout, ShapeId};
use foldhash::HashMap;
use std::rc::Rc;
use std::sync::Arc;

/// The nodes that one save has made for code.
pub struct CodeNodes {
    classes: HashMap<ShapeId, Rc<SavedClass>>,
    /// `None` for code from a console, here and in `frames`.
    cells: HashMap<*const FunctionCell, Option<Rc<SavedCell>>>,
    functions: HashMap<FunctionName, Item>,
    closures: HashMap<*const ScriptVersion, Item>,
    /// By the instruction, and whether the frame is calling.
    frames: HashMap<(*const VmInstruction, bool), Result<Rc<FramePlan>, &'static str>>,
    places: HashMap<(FunctionName, u64, FramePlace), Item>,
    task: TextId,
    frame: TextId,
    at: Item,
    instance: Item,
}

impl CodeNodes {
    pub fn new(writer: &mut WorldWriter) -> Self {
        Self {
            classes: HashMap::default(),
            cells: HashMap::default(),
            functions: HashMap::default(),
            closures: HashMap::default(),
            frames: HashMap::default(),
            places: HashMap::default(),
            task: writer.intern(kind::TASK),
            frame: writer.intern(kind::FRAME),
            at: writer.text("$at"),
            instance: writer.text("$instance"),
        }
    }
}

pub struct SavedClass {
    pub node: Item,
    pub fields: Vec<Item>,
}

pub struct SavedCell {
    pub node: Item,
    /// The name of each capture that the code uses, and its index in the cell's closures.
    pub captures: Vec<(Item, usize)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct FunctionName {
    script: ScriptId,
    is_of_module: bool,
    name: Arc<str>,
    /// For a function inside another: its version, and its position among that one's closures.
    closure: Option<(*const ScriptVersion, usize)>,
}

/// How to write any frame that is at one place.
struct FramePlan {
    place: Item,
    variables: Vec<(Item, FrameValue)>,
}

enum FrameValue {
    Register(Register),
    Fixed(Item),
    /// The name of a `kind::CONSTANT`.
    Named(Item),
}

const IN_CONSOLE: &str = "a task that is in code from a console";

/// The kept version that a function of the script is in, and its index in that one's program. A console's code is in none.
fn origin_of(snake: &Snake, script: &Script, function: &VmFunction) -> Option<(Rc<ScriptVersion>, usize)> {
    let version = snake.relinkable.version_with(script.id, function.module())?;
    let index = match closure_in(script, &version, function.cell()) {
        // It may be a copy for older closures.
        Some((position, _)) => version.closures[position].outline.function,
        None => function.module().functions.element_offset(function)?,
    };
    Some((version, index))
}

/// The position among the version's closures of the one that has this cell, and the cell's key.
fn closure_in<'a>(
    script: &Script,
    version: &'a ScriptVersion,
    cell: &FunctionCell,
) -> Option<(usize, &'a CellKey)> {
    let is_its_key = |key: &&CellKey| {
        let in_form = || script.find_cell(&CellKey { is_of_module: cell.is_of_module, ..(*key).clone() });
        key.name == cell.name && in_form().is_some_and(|other| std::ptr::eq(&*other, cell))
    };
    let mut closures = version.closures.iter().enumerate();
    closures.find_map(|(position, closure)| Some((position, closure.keys().find(is_its_key)?)))
}

impl Saver<'_> {
    pub(super) fn class_of(&mut self, layout: &ClassLayout) -> Rc<SavedClass> {
        if let Some(known) = self.code.classes.get(&layout.shape) {
            return known.clone();
        }
        let key = &self.snake.vm.classes.at(layout.class).key;
        let mut entries = vec![
            (self.writer.text("$script"), self.script(key.script)),
            (self.writer.text("$name"), self.writer.text(&*key.name)),
        ];
        for (name, _) in
            [("$module", key.is_of_module), ("$library", key.is_builtin)].iter().filter(|it| it.1)
        {
            entries.push((self.writer.text(name), Item::Bool(true)));
        }
        let fields: Vec<_> = layout.fields.iter().map(|field| self.writer.text(field.name.text())).collect();
        for (field, &name) in layout.fields.iter().zip(&fields).filter(|(field, _)| field.computed.is_none())
        {
            entries.push((name, self.value(field.start)));
        }
        let class = Rc::new(SavedClass { node: self.writer.add(kind::CLASS, &[], &entries), fields });
        self.code.classes.insert(layout.shape, class.clone());
        class
    }

    /// `None` for a function inside a console's code.
    pub(super) fn code_of_cell(&mut self, cell: &FunctionCell) -> Option<Rc<SavedCell>> {
        if let Some(known) = self.code.cells.get(&std::ptr::from_ref(cell)) {
            return known.clone();
        }
        let saved = self.describe_cell(cell).map(Rc::new);
        self.code.cells.insert(cell, saved.clone());
        saved
    }

    fn describe_cell(&mut self, cell: &FunctionCell) -> Option<SavedCell> {
        let script = self.snake.script_or_new(cell.script);
        let Some(function) = cell.current().filter(|_| cell.is_closure()) else {
            return Some(SavedCell { node: self.function_node(&name_of(cell)), captures: Vec::new() });
        };
        // SAFETY: a cell points to code that its script keeps, and nothing is reloaded during a save.
        let (version, _) = origin_of(self.snake, &script, unsafe { function.as_ref() })?;
        let (position, key) = closure_in(&script, &version, cell)?;
        let outline = &version.closures[position].outline;
        let capture = |name: &String| {
            (
                self.writer.text(name),
                key.captures.iter().position(|other| other == name).expect("it has each"),
            )
        };
        let captures = outline.captures.iter().map(capture).collect();
        let name = self.name_in(cell, &version, outline.function);
        Some(SavedCell { node: self.function_node(&name), captures })
    }

    /// The name of the function with this index in the version's program, in the form that the cell is of.
    fn name_in(&mut self, cell: &FunctionCell, version: &Rc<ScriptVersion>, index: usize) -> FunctionName {
        let Some(position) = version.closures.iter().position(|closure| closure.outline.function == index)
        else {
            return name_of(cell);
        };
        if !self.code.closures.contains_key(&Rc::as_ptr(version)) {
            let closures = self.closures_of(cell.script, version);
            self.code.closures.insert(Rc::as_ptr(version), closures);
        }
        let name = version.closures[position].outline.name.clone();
        FunctionName { name, closure: Some((Rc::as_ptr(version), position)), ..name_of(cell) }
    }

    fn closures_of(&mut self, script: ScriptId, version: &Rc<ScriptVersion>) -> Item {
        let writer = &mut *self.writer;
        let closures = self.snake.relinkable.with_code(script, version, |code| {
            let outlines = version.closures.iter().map(|closure| &closure.outline);
            Vec::from_iter(outlines.map(|outline| {
                let fields = [
                    ("$name", writer.text(&*outline.name)),
                    ("$label", writer.text(&outline.label)),
                    ("$parameters", Item::Int(outline.parameters.into())),
                    ("$hash", Item::Int(code.fingerprint(outline.function) as i64)),
                ];
                writer.record(kind::CLOSURE, &fields)
            }))
        });
        let is_old = !Rc::ptr_eq(version, &self.snake.script_or_new(script).current());
        let node = writer.reserve();
        writer.fill_record(node, kind::CLOSURES, &closures, &[("$old", Item::flag(is_old))]);
        Item::Node(node)
    }

    fn function_node(&mut self, name: &FunctionName) -> Item {
        if let Some(&known) = self.code.functions.get(name) {
            return known;
        }
        let fields = [
            ("$script", self.script(name.script)),
            ("$name", self.writer.text(&*name.name)),
            ("$module", Item::flag(name.is_of_module)),
            ("$closures", name.closure.map_or(Item::Nil, |(version, _)| self.code.closures[&version])),
            ("$index", name.closure.map_or(Item::Nil, |(_, position)| Item::Int(position as i64))),
        ];
        let node = self.writer.record(kind::CODE, &fields);
        self.code.functions.insert(name.clone(), node);
        node
    }

    pub(super) fn task(&mut self, token: LanguageToken) -> Item {
        let task = self.snake.vm.task(token).filter(|task| task.can_resume());
        let Some((instance, task)) = task.and_then(|task| self.instance(&task.instance).zip(Some(task)))
        else {
            return self.writer.list(kind::TASK, &[]);
        };

        let mut frames = smallvec::SmallVec::<[Item; 8]>::new();
        let mut entries = smallvec::SmallVec::<[_; 16]>::new();
        for frame in task.stack.frames() {
            let plan = match self.plan_for(frame.instruction, !frames.is_empty()) {
                Ok(plan) => plan,
                Err(what) => return self.writer.lost(what),
            };
            entries.clear();
            entries.push((self.code.at, plan.place));
            for (name, value) in &plan.variables {
                let value = match *value {
                    FrameValue::Register(register) => self.value(task.stack.register_of(frame, register)),
                    FrameValue::Fixed(item) => item,
                    FrameValue::Named(name) => self.writer.record(kind::CONSTANT, &[("$name", name)]),
                };
                entries.push((*name, value));
            }
            let node = self.writer.reserve();
            self.writer.fill(node, self.code.frame, &[], &entries);
            frames.push(Item::Node(node));
        }
        frames.reverse();
        let node = self.writer.reserve();
        self.writer.fill(node, self.code.task, &frames, &[(self.code.instance, instance)]);
        Item::Node(node)
    }

    /// The error says what the task is, if it cannot be saved.
    fn plan_for(
        &mut self,
        instruction: &VmInstruction,
        is_calling: bool,
    ) -> Result<Rc<FramePlan>, &'static str> {
        let key = (std::ptr::from_ref(instruction), is_calling);
        if let Some(known) = self.code.frames.get(&key) {
            return known.clone();
        }
        let plan = self.new_plan(instruction, is_calling).map(Rc::new);
        self.code.frames.insert(key, plan.clone());
        plan
    }

    fn new_plan(&mut self, instruction: &VmInstruction, is_calling: bool) -> Result<FramePlan, &'static str> {
        let (snake, function) = (self.snake, instruction.function());
        let cell = function.cell();
        if function.file.is_none() {
            let (code, index) = snake.relinkable.library_function(&function.name).ok_or(IN_CONSOLE)?;
            return self.plan_in(code, index, (name_of(cell), false), (instruction, is_calling));
        }

        let script = snake.script_or_new(cell.script);
        let (version, index) = origin_of(snake, &script, function).ok_or(IN_CONSOLE)?;
        // Old code that the newest version still has is saved as that, as it would be after a load.
        let newest = script.current();
        let unchanged = snake.relinkable.with_code(script.id, &version, |old| {
            snake.relinkable.with_code(script.id, &newest, |new| {
                let namesake = new.program.function_named(&old.program.functions[index].name)? as usize;
                (new.fingerprint(namesake) == old.fingerprint(index)).then_some(namesake)
            })
        });
        let name = match unchanged {
            Some(namesake) => self.name_in(cell, &newest, namesake),
            None => self.name_in(cell, &version, index),
        };
        snake.relinkable.with_code(script.id, &version, |code| {
            self.plan_in(code, index, (name, unchanged.is_none()), (instruction, is_calling))
        })
    }

    fn plan_in(
        &mut self,
        code: ProgramCode,
        index: usize,
        (name, is_old): (FunctionName, bool),
        (instruction, is_calling): (&VmInstruction, bool),
    ) -> Result<FramePlan, &'static str> {
        let stop = code.stops(index).stop_at(&instruction.function().ir, instruction.index(), is_calling);
        let stop = stop.ok_or("a task that the engine has paused in the middle of joining text")?;
        let variables = stop.variables.iter().map(|(name, place)| {
            let value = match *place {
                IrOperand::Register(register) => FrameValue::Register(register),
                IrOperand::Constant(constant) => constant_of(self.writer, code, constant),
            };
            (self.writer.text(name), value)
        });
        let variables = variables.collect();

        let key = (name, code.fingerprint(index), stop.place);
        if !self.code.places.contains_key(&key) {
            let part = match stop.place.code.part {
                InstructionPart::Start => Item::Nil,
                InstructionPart::Call => self.writer.text("call"),
                InstructionPart::LibraryCall => self.writer.text("library call"),
                InstructionPart::WaitFor => self.writer.text("wait_for"),
                InstructionPart::Step(count) => Item::Int(count.into()),
            };
            let fields = [
                ("$code", self.function_node(&key.0)),
                ("$hash", Item::Int(key.1 as i64)),
                ("$old", Item::flag(is_old)),
                ("$instruction", stop.place.code.instruction.map_or(Item::Nil, |at| Item::Int(at.into()))),
                ("$part", part),
                ("$unpaid", Item::flag(stop.place.owes_fuel)),
            ];
            self.code.places.insert(key.clone(), self.writer.record(kind::PLACE, &fields));
        }
        Ok(FramePlan { place: self.code.places[&key], variables })
    }
}

fn name_of(cell: &FunctionCell) -> FunctionName {
    FunctionName {
        script: cell.script,
        is_of_module: cell.is_of_module,
        name: cell.name.clone(),
        closure: None,
    }
}

/// The value of a variable that the optimizer keeps in no register. Another optimizer may need it.
fn constant_of(writer: &mut WorldWriter, code: ProgramCode, constant: IrConstant) -> FrameValue {
    let program = code.program;
    let value = match constant {
        IrConstant::Null => &Constant::Null,
        IrConstant::Int(int) => &Constant::Int(int),
        IrConstant::Pooled(index) => &program.constants[index as usize],
        IrConstant::HostConstant(index) => {
            let name = &program.host_constants[index as usize];
            let Some((_, value)) = code.constants.find(name) else {
                return FrameValue::Named(writer.text(name));
            };
            value
        }
        IrConstant::Extern(index) => {
            let external = &program.externs[index as usize];
            return FrameValue::Named(writer.text(format!("{}:{}", external.module, external.name)));
        }
        IrConstant::Function(_) => unreachable!("a function is bound to its instance before it is moved"),
    };
    FrameValue::Fixed(match value {
        Constant::Null => Item::Nil,
        Constant::Bool(truth) => Item::Bool(*truth),
        Constant::Int(int) => Item::Int(*int),
        Constant::Float(float) => Item::Float(*float),
        Constant::String(text) => writer.text(&**text),
    })
}
