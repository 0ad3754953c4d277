//! Links a program that is already compiled, by moving its indices into the pools and tables of the one being built.

use super::{CallShape, FilePosition, Linkable, Linker, ScriptSetting};
use crate::snake::bytecode::{
    Atom, Class, Constant, Function, Global, Initial, Instruction, Operand, Position, Program,
};
use crate::snake::syntax::{Diagnostics, MAX_ERRORS};

/// What an error in a compiled program is about. Such a program has no text for the error to point at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProgramPart {
    Setting(ScriptSetting),
    /// The name of the variable with this index.
    Global(usize),
    /// The name of the function with this index.
    Function(usize),
    /// The name of the class with this index.
    Class(usize),
    /// The name of the enum with this index.
    Enum(usize),
    /// The engine's name in an operand.
    HostName {
        function: usize,
        instruction: usize,
        operand: usize,
    },
}

/// A verified program, as one of the files of a script.
pub struct BytecodeInput {
    program: Program,
    /// What each of its functions and variables has become in the linked program. It is `None` after an error.
    functions: Vec<Option<LinkedFunction>>,
    globals: Vec<Option<u32>>,
    problems: Vec<(ProgramPart, String)>,
}

#[derive(Clone, Copy)]
struct LinkedFunction {
    atom: Atom,
    /// Whether another file brought the same wrapper first, and so supplies its code.
    is_shared: bool,
}

/// Stands for a name that could not be declared. The link has failed, so no one will run it.
const UNDECLARED: Atom = Atom::RetVal;

impl BytecodeInput {
    pub fn new(program: Program) -> Self {
        Self { program, functions: Vec::new(), globals: Vec::new(), problems: Vec::new() }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The errors that linking found. They are kept here, and not in the file's [`Diagnostics`], which need spans.
    pub fn problems(&self) -> &[(ProgramPart, String)] {
        &self.problems
    }

    /// The program was checked against some engine when it was compiled, so its names count as promises.
    fn promise_host_names(&self, linker: &mut Linker) {
        for import in &self.program.imports {
            if !import.is_builtin() {
                linker.promise_function(&import.name);
            }
        }
        for name in &self.program.host_constants {
            linker.promise_constant(name);
        }
    }

    fn apply_settings(&mut self, linker: &mut Linker) {
        let settings = [
            (ScriptSetting::StackSize, self.program.stack_size.map(i64::from)),
            (ScriptSetting::Priority, self.program.priority.map(i64::from)),
            (ScriptSetting::Order, self.program.order.map(i64::from)),
        ];
        for (setting, value) in settings {
            let Some(value) = value else { continue };
            if let Err(problem) = linker.set(setting, value) {
                self.problems.push((ProgramPart::Setting(setting), problem));
            }
        }
    }

    fn declare_function(&self, function: &Function, linker: &mut Linker) -> Result<LinkedFunction, String> {
        if let Some(wrapper) = linker.existing_wrapper(&function.name) {
            return Ok(LinkedFunction { atom: Atom::Function(wrapper.index), is_shared: true });
        }

        let file = linker.file(&self.program.files[function.file as usize]);
        let place = FilePosition { file, position: function.position };
        let declared =
            linker.declare_function(&function.name, Some(CallShape::of(function)), place, false)?;
        Ok(LinkedFunction { atom: Atom::Function(declared.index), is_shared: false })
    }

    fn place(&self, file: u32, position: Position, linker: &mut Linker) -> FilePosition {
        FilePosition { file: linker.file(&self.program.files[file as usize]), position }
    }

    fn linked_function(&self, index: u32) -> Option<u32> {
        if let Atom::Function(linked) = self.functions[index as usize]?.atom { Some(linked) } else { None }
    }

    /// A variable or a field with the indices of the linked program, in which every function has been declared.
    fn relocate_variable(&self, variable: &Global, linker: &mut Linker) -> Global {
        let initial = match variable.initial {
            Initial::Computed(function) => match self.linked_function(function) {
                Some(linked) => Initial::Computed(linked),
                None => Initial::Literal(variable.annotations.implicit_default()),
            },
            Initial::Literal(_) => variable.initial.clone(),
        };
        let file = linker.file(&self.program.files[variable.file as usize]);
        Global {
            name: variable.name.clone(),
            initial,
            annotations: variable.annotations.clone(),
            file,
            ..*variable
        }
    }

    fn declare_class(&self, class: &Class, linker: &mut Linker) -> Result<(), String> {
        let place = self.place(class.file, class.position, linker);
        let index = linker.declare_class(&class.name, place)?;
        let fields = class.fields.iter().map(|field| self.relocate_variable(field, linker)).collect();
        let relocate =
            |(name, function): &(String, u32)| Some((name.clone(), self.linked_function(*function)?));

        let linked = &mut linker.program.classes[index];
        linked.base = class.base.clone();
        linked.fields = fields;
        linked.methods = class.methods.iter().filter_map(relocate).collect();
        Ok(())
    }

    fn declare_classes_and_enums(&mut self, linker: &mut Linker) {
        for (index, class) in self.program.classes.iter().enumerate() {
            if let Err(problem) = self.declare_class(class, linker) {
                self.problems.push((ProgramPart::Class(index), problem));
            }
        }
        for (index, enumeration) in self.program.enums.iter().enumerate() {
            let place = FilePosition { file: 0, position: Position::default() };
            if let Err(problem) = linker.declare_compiled_enum(enumeration.clone(), place) {
                self.problems.push((ProgramPart::Enum(index), problem));
            }
        }
    }

    /// A function's code with every index changed to one of the linked program.
    fn relocate_code(&mut self, function_index: usize, linker: &mut Linker) -> Vec<Instruction> {
        let function = &self.program.functions[function_index];
        let mut code = function.code.clone();

        for (instruction_index, instruction) in code.iter_mut().enumerate() {
            if self.problems.len() >= MAX_ERRORS {
                break;
            }
            for (operand_index, operand) in instruction.operands.iter_mut().enumerate() {
                match self.relocate_operand(*operand, function, linker) {
                    Ok(relocated) => *operand = relocated,
                    Err(problem) => {
                        let part = ProgramPart::HostName {
                            function: function_index,
                            instruction: instruction_index,
                            operand: operand_index,
                        };
                        self.problems.push((part, problem));
                        break;
                    }
                }
            }
        }
        code
    }

    fn relocate_operand(
        &self,
        operand: Operand,
        owner: &Function,
        linker: &mut Linker,
    ) -> Result<Operand, String> {
        Ok(match operand {
            Operand::Atom(atom) => match self.member_of_variable(atom, linker)? {
                Some(member) => member,
                None => Operand::Atom(self.relocate_atom(atom, owner, linker)?),
            },
            Operand::Element(base, index) => {
                let base = self.relocate_atom(base, owner, linker)?;
                Operand::Element(base, self.relocate_atom(index, owner, linker)?)
            }
            Operand::Member(base, name) => {
                let base = self.relocate_atom(base, owner, linker)?;
                Operand::Member(base, linker.constant(self.constant(name)))
            }
            Operand::Import(index) => {
                let import = &self.program.imports[index as usize];
                let function = linker.find_external_function(&import.name, false)?;
                linker.engine().signature(function).check(import.arguments)?;
                linker.import(function, import.arguments)
            }
            Operand::Shape(index) => {
                let keys = &self.program.shapes[index as usize];
                linker.shape(keys.iter().map(|&key| self.constant(key)))
            }
            Operand::Label(_) | Operand::Count(_) => operand,
        })
    }

    fn relocate_atom(&self, atom: Atom, owner: &Function, linker: &mut Linker) -> Result<Atom, String> {
        Ok(match atom {
            Atom::Global(index) => self.globals[index as usize].map_or(UNDECLARED, Atom::Global),
            Atom::Function(index) => self.functions[index as usize].map_or(UNDECLARED, |linked| linked.atom),
            Atom::Constant(index) => Atom::Constant(linker.constant(self.constant(index))),
            Atom::HostConstant(index) => {
                let name = &self.program.host_constants[index as usize];
                // Another file's name hides the engine's, as it would if this file were linked as source.
                if let Some(own) = linker.lookup_atom(name, false) {
                    return Ok(own);
                }
                let Some(constant) = linker.engine().constant(name, false) else {
                    return Err(linker.undeclared_operand(name, owner.locals.iter().map(String::as_str)));
                };
                linker.host_constant(constant)
            }
            Atom::ExternVariable(index) => {
                Atom::ExternVariable(linker.external(self.program.externs[index as usize].clone()))
            }
            Atom::ExternFunction(index) => {
                Atom::ExternFunction(linker.external(self.program.externs[index as usize].clone()))
            }
            Atom::Local(_) | Atom::RetVal | Atom::SelfEntity => atom,
        })
    }

    /// If another file declares a variable `Key`, the engine's `Key.Space` is hidden, and means that variable's member.
    fn member_of_variable(&self, atom: Atom, linker: &mut Linker) -> Result<Option<Operand>, String> {
        if let Atom::HostConstant(index) = atom
            && let Some((root, member)) = self.program.host_constants[index as usize].split_once('.')
            && let Some(base) = linker.lookup_atom(root, false)
        {
            return linker.member_operand(base, root, member).map(Some);
        }
        Ok(None)
    }

    fn constant(&self, index: u32) -> Constant {
        self.program.constants[index as usize].clone()
    }
}

impl Linkable for BytecodeInput {
    fn declare_functions(&mut self, linker: &mut Linker, _: &mut Diagnostics) {
        self.promise_host_names(linker);
        self.apply_settings(linker);
        for module in &self.program.modules {
            let place = self.place(module.file, module.position, linker);
            linker.depend_on(&module.path, place).expect("the verifier has checked the path");
        }
        linker.embed(self.program.embedded.iter().cloned());

        for (index, function) in self.program.functions.iter().enumerate() {
            let declared = self.declare_function(function, linker);
            self.functions.push(declared.as_ref().ok().copied());
            if let Err(problem) = declared {
                self.problems.push((ProgramPart::Function(index), problem));
            }
        }
    }

    fn declare_variables(&mut self, linker: &mut Linker, _: &mut Diagnostics) {
        for (index, global) in self.program.globals.iter().enumerate() {
            let global = self.relocate_variable(global, linker);
            let declared = linker.declare_global(global, false);
            self.globals.push(declared.as_ref().ok().map(|declared| declared.index));
            if let Err(problem) = declared {
                self.problems.push((ProgramPart::Global(index), problem));
            }
        }
        self.declare_classes_and_enums(linker);
    }

    /// The variables were declared with their defaults.
    fn define_defaults(&mut self, _: &mut Linker, _: &mut Diagnostics) {}

    fn define_code(&mut self, linker: &mut Linker, _: &mut Diagnostics) {
        for index in 0..self.program.functions.len() {
            // Code that will not be kept is still checked against the engine.
            let code = self.relocate_code(index, linker);

            if let Some(LinkedFunction { atom: Atom::Function(linked), is_shared: false }) =
                self.functions[index]
            {
                let original = &self.program.functions[index];
                let function = &mut linker.program.functions[linked as usize];
                function.code = code;
                function.locals = original.locals.clone();
                function.debug_locals = original.debug_locals.clone();
            }
        }
    }
}
