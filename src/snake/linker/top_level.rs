//! The one name space of functions, variables and constants that all the files of a script share.

use foldhash::HashSet;

use super::{CallShape, CodeBuilder, ExternalFunction, FilePosition, Linker};
use crate::snake::bytecode::limits::MAX_GLOBALS;
use crate::snake::bytecode::{Atom, Constant, Function, Global, Opcode, Position};
use crate::snake::names::{GENERATED_MARK, NameTable, generated, is_reserved};

/// The functions that the runtime calls by name, whatever case an `.xss` or `.xasm` file gives them.
const CALLBACKS: [&str; 5] = ["_Main", "OnCreate", "OnUpdate", "OnDestroy", "OnReload"];

/// Identifies a top-level declaration among all the files. Later declarations have greater ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TopLevelId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TopLevelKind {
    /// A function, or the class whose objects it makes.
    Function,
    /// A variable, or a `const` whose value is not a [`Constant`].
    Global,
    /// A `const` whose value is in the constant pool, or a member of an enum, whose name then has its dot.
    Constant,
    Enum,
    /// What an `as` declares. Each public name of the module is declared too, with this and a dot before it.
    Module,
    ExternVariable,
    ExternFunction,
}

/// What a top-level name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TopLevelName {
    pub id: TopLevelId,
    pub kind: TopLevelKind,
    /// An index into the program's functions, globals, constants, enums or externs, according to the kind. That of a
    /// module is the linker's own.
    pub index: u32,
}

impl TopLevelName {
    /// It is `None` for an enum or a module, which only lead to other names.
    pub fn atom(self) -> Option<Atom> {
        Some(match self.kind {
            TopLevelKind::Function => Atom::Function(self.index),
            TopLevelKind::Global => Atom::Global(self.index),
            TopLevelKind::Constant => Atom::Constant(self.index),
            TopLevelKind::ExternVariable => Atom::ExternVariable(self.index),
            TopLevelKind::ExternFunction => Atom::ExternFunction(self.index),
            TopLevelKind::Enum | TopLevelKind::Module => return None,
        })
    }
}

#[derive(Default)]
pub(super) struct TopLevelTable {
    names: NameTable<TopLevelName>,
    /// Where each name is declared, indexed by its id.
    places: Vec<FilePosition>,
    /// The functions whose parameters a syntax error hid. Calls to them are not checked.
    unknown_parameters: HashSet<u32>,
}

impl Linker<'_> {
    pub fn lookup(&self, name: &str, ignore_case: bool) -> Option<TopLevelName> {
        self.top_level.names.get(name, ignore_case).copied()
    }

    /// The top-level names that source can spell, for suggestions.
    pub fn top_level_names(&self) -> impl Iterator<Item = &str> {
        self.top_level.names.names().filter(|name| !name.contains(GENERATED_MARK))
    }

    /// The atom for a top-level name that is a value.
    pub fn lookup_atom(&self, name: &str, ignore_case: bool) -> Option<Atom> {
        self.lookup(name, ignore_case)?.atom()
    }

    /// Every name, in the order of declaration.
    pub(super) fn names_in_order(&self) -> Vec<(&str, TopLevelName)> {
        let names = self.top_level.names.names();
        let mut names: Vec<_> = names.filter_map(|name| Some((name, self.lookup(name, false)?))).collect();
        names.sort_by_key(|(_, declared)| declared.id);
        names
    }

    /// A function's parameters, unless an error hid them.
    pub fn call_shape(&self, function: u32) -> Option<CallShape> {
        let Function { parameters, form, .. } = self.program.functions[function as usize];
        (!self.top_level.unknown_parameters.contains(&function)).then_some(CallShape { parameters, form })
    }

    pub fn set_call_shape(&mut self, index: u32, shape: Option<CallShape>) {
        match shape {
            Some(_) => self.top_level.unknown_parameters.remove(&index),
            None => self.top_level.unknown_parameters.insert(index),
        };
        let function = &mut self.program.functions[index as usize];
        CallShape { parameters: function.parameters, form: function.form } = shape.unwrap_or_default();
    }

    /// `line 3`, or `line 3 of other.snk` if the place is not in `reader_file`.
    pub fn describe_line(&self, place: FilePosition, reader_file: u32) -> String {
        let line = place.position.line;
        if place.file == reader_file || place.position == Position::default() {
            return format!("line {line}");
        }
        format!("line {line} of {}", self.program.files[place.file as usize])
    }

    /// Declares a function whose locals and code are filled in later. `shape` is `None` if a syntax error hid its
    /// parameters.
    pub fn declare_function(
        &mut self,
        name: &str,
        shape: Option<CallShape>,
        place: FilePosition,
        ignore_case: bool,
    ) -> Result<TopLevelName, String> {
        let callback =
            CALLBACKS.into_iter().find(|callback| ignore_case && callback.eq_ignore_ascii_case(name));
        let name = callback.unwrap_or(name);

        let index = self.program.functions.len() as u32;
        let declared = self.declare(name, TopLevelKind::Function, index, place, ignore_case)?;

        self.program.functions.push(Function {
            name: name.to_owned(),
            parameters: 0,
            form: Default::default(),
            locals: Vec::new(),
            code: Vec::new(),
            debug_locals: Vec::new(),
            file: place.file,
            position: place.position,
        });
        self.set_call_shape(index, shape);
        Ok(declared)
    }

    pub fn declare_global(&mut self, global: Global, ignore_case: bool) -> Result<TopLevelName, String> {
        let index = self.program.globals.len() as u32;
        let place = FilePosition { file: global.file, position: global.position };
        let declared = self.declare(&global.name, TopLevelKind::Global, index, place, ignore_case)?;
        self.program.globals.push(global);

        // Only the first variable past the limit is reported. It and the rest stay declared, so their uses are no
        // errors.
        if index as usize == MAX_GLOBALS {
            return Err(format!("a script may have at most {MAX_GLOBALS} top-level variables"));
        }
        Ok(declared)
    }

    pub fn declare_constant(
        &mut self,
        name: &str,
        value: Constant,
        place: FilePosition,
        ignore_case: bool,
    ) -> Result<TopLevelName, String> {
        let index = self.constant(value.clone());
        let declared = self.declare(name, TopLevelKind::Constant, index, place, ignore_case)?;
        self.declare_live_constant(declared.id, name, value);
        Ok(declared)
    }

    /// Gives a name its meaning, or says why it cannot have it.
    pub fn declare(
        &mut self,
        name: &str,
        kind: TopLevelKind,
        index: u32,
        place: FilePosition,
        ignore_case: bool,
    ) -> Result<TopLevelName, String> {
        if is_reserved(name) {
            return Err(format!("`{name}` is reserved, and cannot be declared"));
        }
        if let Some(earlier) = self.lookup(name, ignore_case) {
            let earlier_place = self.top_level.places[earlier.id.0 as usize];
            if earlier_place.position == Position::default() {
                return Err(format!("`{name}` is already declared"));
            }
            return Err(format!(
                "`{name}` is already declared, on {}",
                self.describe_line(earlier_place, place.file)
            ));
        }

        let declared = TopLevelName { id: TopLevelId(self.top_level.places.len() as u32), kind, index };
        self.top_level.names.insert(name, declared);
        self.top_level.places.push(place);
        Ok(declared)
    }

    /// Two compiled files may each bring the same wrapper. This finds the first, which then serves both.
    pub fn existing_wrapper(&self, name: &str) -> Option<TopLevelName> {
        self.lookup(name, false)
            .filter(|found| generated::is_wrapper(name) && found.kind == TopLevelKind::Function)
    }

    /// Only the script's own functions are values, so a host function or built-in that is used as one gets a function
    /// of the script that calls it. This gives that function, and makes it at `place` if it is the first use.
    pub fn wrapper(
        &mut self,
        wrapped: ExternalFunction,
        parameters: u32,
        place: FilePosition,
    ) -> Result<Atom, String> {
        let name = generated::wrapper(self.engine.signature(wrapped).name);
        if let Some(existing) = self.existing_wrapper(&name) {
            return Ok(Atom::Function(existing.index));
        }

        let declared = self.declare_function(&name, Some(CallShape::plain(parameters)), place, false)?;

        let mut code = CodeBuilder::default();
        for local in 0..parameters {
            code.emit(Opcode::Push, &[Atom::Local(local).into()], place.position);
        }
        let import = self.import(wrapped, parameters);
        code.emit(Opcode::CallHost, &[import], place.position);

        let function = &mut self.program.functions[declared.index as usize];
        function.locals = (0..parameters).map(|local| format!("{GENERATED_MARK}{local}")).collect();
        function.code = code.finish(place.position);
        Ok(Atom::Function(declared.index))
    }
}
