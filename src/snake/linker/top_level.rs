//! The one name space of functions, variables and constants that all the files of a script share.

use foldhash::HashSet;

use super::{CodeBuilder, ExternalFunction, FilePosition, Linker};
use crate::snake::bytecode::limits::MAX_GLOBALS;
use crate::snake::bytecode::{Atom, Constant, Function, Global, Opcode};
use crate::snake::names::{GENERATED_MARK, NameTable, is_reserved};

/// The functions that the runtime calls by name, whatever case an `.xss` or `.xasm` file gives them.
const CALLBACKS: [&str; 5] = ["_Main", "OnCreate", "OnUpdate", "OnDestroy", "OnReload"];

/// Ends the name of a function that stands for a built-in or a host function as a value: `sqrt%value`.
const WRAPPER_SUFFIX: &str = "%value";

/// Identifies a top-level declaration among all the files. Later declarations have greater ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TopLevelId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TopLevelKind {
    Function,
    /// A variable, or a `const` whose value is not a [`Constant`].
    Global,
    /// A `const` whose value is in the constant pool.
    Constant,
}

/// What a top-level name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TopLevelName {
    pub id: TopLevelId,
    pub kind: TopLevelKind,
    /// An index into the program's functions, globals or constants, according to the kind.
    pub index: u32,
}

impl From<TopLevelName> for Atom {
    fn from(name: TopLevelName) -> Self {
        match name.kind {
            TopLevelKind::Function => Self::Function(name.index),
            TopLevelKind::Global => Self::Global(name.index),
            TopLevelKind::Constant => Self::Constant(name.index),
        }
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

    /// How many parameters a function has, unless a syntax error hid them.
    pub fn parameter_count(&self, function: u32) -> Option<u32> {
        let is_known = !self.top_level.unknown_parameters.contains(&function);
        is_known.then_some(self.program.functions[function as usize].parameters)
    }

    /// `line 3`, or `line 3 of other.snk` if the place is not in `reader_file`.
    pub fn describe_line(&self, place: FilePosition, reader_file: u32) -> String {
        let line = place.position.line;
        if place.file == reader_file {
            return format!("line {line}");
        }
        format!("line {line} of {}", self.program.files[place.file as usize])
    }

    /// Declares a function whose locals and code are filled in later. `parameters` is `None` if a syntax error hid
    /// them.
    pub fn declare_function(
        &mut self,
        name: &str,
        parameters: Option<u32>,
        place: FilePosition,
        ignore_case: bool,
    ) -> Result<TopLevelName, String> {
        let callback =
            CALLBACKS.into_iter().find(|callback| ignore_case && callback.eq_ignore_ascii_case(name));
        let name = callback.unwrap_or(name);

        let index = self.program.functions.len() as u32;
        let declared = self.declare(name, TopLevelKind::Function, index, place, ignore_case)?;

        if parameters.is_none() {
            self.top_level.unknown_parameters.insert(index);
        }
        self.program.functions.push(Function {
            name: name.to_owned(),
            parameters: parameters.unwrap_or(0),
            locals: Vec::new(),
            code: Vec::new(),
            debug_locals: Vec::new(),
            file: place.file,
            position: place.position,
        });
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
    fn declare(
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
        if name.ends_with(WRAPPER_SUFFIX) { self.lookup(name, false) } else { None }
    }

    /// Only the script's own functions are values, so a host function or built-in that is used as one gets a function
    /// of the script that calls it. This gives that function, and makes it at `place` if it is the first use.
    pub fn wrapper(
        &mut self,
        wrapped: ExternalFunction,
        parameters: u32,
        place: FilePosition,
    ) -> Result<Atom, String> {
        let name = self.engine.signature(wrapped).name.replace('.', "%") + WRAPPER_SUFFIX;
        if let Some(existing) = self.existing_wrapper(&name)
            && existing.kind == TopLevelKind::Function
        {
            return Ok(existing.into());
        }
        let declared = self.declare_function(&name, Some(parameters), place, false)?;

        let mut code = CodeBuilder::default();
        for local in 0..parameters {
            code.emit(Opcode::Push, &[Atom::Local(local).into()], place.position);
        }
        let import = self.import(wrapped, parameters);
        code.emit(Opcode::CallHost, &[import], place.position);

        let function = &mut self.program.functions[declared.index as usize];
        function.locals = (0..parameters).map(|local| format!("{GENERATED_MARK}{local}")).collect();
        function.code = code.finish(place.position);
        Ok(declared.into())
    }
}
