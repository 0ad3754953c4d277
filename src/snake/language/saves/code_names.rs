//! The names by which a save knows classes and functions: `Creep`, `lib/units:Creep`, `library Queue`.

use crate::snake::vm::base::Owner;
use crate::snake::vm::code::{ClassKey, FunctionCell};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{CellKey, Instance, Script};
use crate::snake::vm::values::{ClassObject, NO_HOME, VmValue};
use std::rc::Rc;

/// Starts the name of one of the library's classes.
const LIBRARY_PREFIX: &str = "library ";

/// Only what the instance's script can reach by its imports has a name, since nothing else is sure to be there later.
pub struct CodeNames<'a> {
    vm: &'a Vm,
    instance: &'a Instance,
    /// Each with the path of its nearest import.
    modules: Vec<(String, Rc<Script>)>,
}

impl<'a> CodeNames<'a> {
    pub fn new(vm: &'a Vm, instance: &'a Instance) -> Self {
        let mut modules: Vec<(String, Rc<Script>)> = Vec::new();
        let mut importer = Some(instance.script.clone());
        let mut next = 0;
        while let Some(script) = importer {
            for (path, id) in &script.current().imports {
                let is_known = modules.iter().any(|(other, module)| other == path || module.id == *id);
                let module = vm.modules.script(*id).filter(|module| module.has_code() && !is_known);
                modules.extend(module.map(|module| (path.clone(), module)));
            }
            importer = modules.get(next).map(|(_, module)| module.clone());
            next += 1;
        }
        Self { vm, instance, modules }
    }

    /// The instance that has each module's variables, with what goes before their names.
    pub fn module_instances(&self) -> impl Iterator<Item = (String, Rc<Instance>)> {
        let with_instance = |(path, module): &(String, Rc<Script>)| {
            Some((format!("{path}:"), self.vm.instances.get(Owner::Shared(module.id))?))
        };
        self.modules.iter().filter_map(with_instance)
    }

    fn module_at(&self, path: &str) -> Option<&Rc<Script>> {
        self.modules.iter().find(|(other, _)| other == path).map(|(_, module)| module)
    }

    pub fn of_class(&self, object: ClassObject) -> Option<String> {
        let class = self.vm.classes.at(object.layout().class);
        let ClassKey { script, name, is_builtin, .. } = &class.key;
        if *is_builtin {
            return Some(format!("{LIBRARY_PREFIX}{name}"));
        }
        if *script == self.instance.script.id {
            // The name alone would be that of the engine's struct.
            let prefix = if self.vm.api.borrow().structure(name).is_some() { ":" } else { "" };
            return Some(format!("{prefix}{name}"));
        }
        let (path, _) = self.modules.iter().find(|(_, module)| module.id == *script)?;
        Some(format!("{path}:{name}"))
    }

    /// Its place in the VM's table, if the newest code has such a class.
    pub fn class(&self, name: &str) -> Option<u32> {
        let own = &self.instance.script;
        if let Some(name) = name.strip_prefix(LIBRARY_PREFIX) {
            let in_module = || self.modules.iter().find_map(|(_, module)| class_in(module, true, name, true));
            return class_in(own, false, name, true)
                .or_else(in_module)
                .or_else(|| self.library_class_of_console(name));
        }
        match name.split_once(':').unwrap_or(("", name)) {
            ("", name) => class_in(own, false, name, false),
            (path, name) => class_in(self.module_at(path)?, true, name, false),
        }
    }

    /// A script that has no use for the library itself may have got it from a console.
    fn library_class_of_console(&self, name: &str) -> Option<u32> {
        let key = ClassKey {
            script: self.instance.script.id,
            name: name.into(),
            is_of_module: false,
            is_builtin: true,
        };
        let class = self.vm.classes.find(&key)?;
        let has_code = class.definition()?.methods.iter().all(|(_, method)| method.current().is_some());
        has_code.then_some(class.index)
    }

    /// For a function that has a name in the script or in a module.
    pub fn of_function(&self, function: VmValue, cell: &FunctionCell) -> Option<String> {
        let is_of = |script: &Script, is_of_module| {
            script
                .find_cell(&CellKey::plain(&cell.name, is_of_module))
                .is_some_and(|own| std::ptr::eq(&*own, cell))
        };
        if is_of(&self.instance.script, false) {
            return [NO_HOME, self.instance.home].contains(&function.aux()).then(|| cell.name.to_string());
        }
        let (path, _) = self.modules.iter().find(|(_, module)| is_of(module, true))?;
        Some(format!("{path}:{}", cell.name))
    }

    pub fn function(&self, name: &str) -> Option<VmValue> {
        let Some((path, name)) = name.split_once(':') else {
            return self.instance.script.function_value(name, self.instance);
        };
        let module = self.module_at(path)?;
        module.function_value(name, &*self.vm.instances.get(Owner::Shared(module.id))?)
    }

    /// What the object's class calls the method.
    pub fn of_method(&self, object: ClassObject, cell: &FunctionCell) -> Option<String> {
        let classes = &self.vm.classes;
        let lineage = classes.lineage_of(&classes.at(object.layout().class)).ok()?;
        let mut methods = lineage.iter().flat_map(|(_, definition)| &definition.methods);
        methods.find(|(_, other)| std::ptr::eq(&**other, cell)).map(|(name, _)| name.text().to_owned())
    }
}

fn class_in(script: &Script, is_of_module: bool, name: &str, is_builtin: bool) -> Option<u32> {
    let version = script.current();
    let code = if is_of_module { version.as_module.get()? } else { &version.module };
    let mut classes = code.classes.iter().map(|(class, _)| class);
    classes
        .find(|class| *class.key.name == *name && class.key.is_builtin == is_builtin)
        .map(|class| class.index)
}
