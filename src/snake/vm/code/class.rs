//! Classes across their versions, and the layouts that are made from those.
//!
//! A class may inherit from one in another file, which is reloaded by itself. So a version holds only what its own
//! text declares, and the layout is put together when it is first needed after any class has changed.

use super::{FieldSchema, FunctionCell};
use crate::runtime::ScriptId;
use crate::snake::bytecode::Global;
use crate::snake::bytecode::limits::MAX_CLASS_DEPTH;
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::values::{ClassId, ClassLayout, FieldSlot, Memory, Str};
use foldhash::HashMap;
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::Arc;

/// What a class is known by in every version.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ClassKey {
    pub script: ScriptId,
    pub name: Arc<str>,
    /// Whether it is of the script's code as a module. That has methods of its own, but is the same class to `is`.
    pub is_of_module: bool,
    /// Whether it is one of the library's. Each script has its own code for those, and they too are one class to `is`.
    pub is_builtin: bool,
}

/// One version of a class, without what it inherits.
pub struct ClassDefinition {
    /// The base's place in the table of classes.
    pub base: Option<u32>,
    pub fields: Vec<Rc<FieldDefinition>>,
    /// The names are constants that live for ever.
    pub methods: Vec<(Str, Rc<FunctionCell>)>,
}

pub struct FieldDefinition {
    pub slot: FieldSlot,
    pub declaration: Global,
    /// The file that declares it, unless that is the library's.
    pub file: Option<Arc<str>>,
    pub schema: Option<Arc<FieldSchema>>,
    /// The function that computes its default, if one has to.
    pub initializer: Option<Rc<FunctionCell>>,
}

/// What code refers to a class by. It lasts as long as the VM, and a reload gives it the new definition.
pub struct ClassCell {
    pub key: ClassKey,
    pub id: ClassId,
    /// Its place in the table of classes.
    pub index: u32,
    /// The newest that it has had. One that a reload has removed keeps its last, for the objects that are left.
    definition: RefCell<Option<Rc<ClassDefinition>>>,
    /// `None` from a change to any class until it is next needed.
    layout: Cell<Option<NonNull<ClassLayout>>>,
    /// The layout before that change, which stays if nothing in it is different.
    last_layout: Cell<Option<NonNull<ClassLayout>>>,
    /// Whether some of its objects may have another layout than the latest.
    pub has_outdated_objects: Cell<bool>,
}

impl ClassCell {
    pub fn definition(&self) -> Option<Rc<ClassDefinition>> {
        self.definition.borrow().clone()
    }

    /// The fast path of `Classes::layout_of`.
    #[inline(always)]
    pub fn known_layout<'a>(&self) -> Option<&'a ClassLayout> {
        // SAFETY: the VM keeps every layout.
        self.layout.get().map(|layout| unsafe { layout.as_ref() })
    }
}

/// With no script, it is one of the library's.
type ClassName = (Option<ScriptId>, Arc<str>);

#[derive(Default)]
pub struct Classes {
    cells: RefCell<Vec<Rc<ClassCell>>>,
    indices: RefCell<HashMap<ClassKey, u32>>,
    ids: RefCell<HashMap<ClassName, ClassId>>,
    /// A number for each name that some method has, by the name's address.
    selectors: RefCell<HashMap<usize, u32>>,
    layouts: RefCell<Vec<Rc<ClassLayout>>>,
}

impl Classes {
    /// The cell for a class, which is made if there has never been one.
    pub fn cell(&self, key: ClassKey) -> Rc<ClassCell> {
        let id = self.id_of((!key.is_builtin).then_some(key.script), key.name.clone());
        let cells = &mut *self.cells.borrow_mut();
        let index = *self.indices.borrow_mut().entry(key).or_insert_with_key(|key| {
            let (key, index) = (key.clone(), cells.len() as u32);
            let (definition, layout, last_layout, has_outdated_objects) = Default::default();
            cells.push(Rc::new(ClassCell {
                key,
                id,
                index,
                definition,
                layout,
                last_layout,
                has_outdated_objects,
            }));
            index
        });
        cells[index as usize].clone()
    }

    /// With no script, it is one of the library's.
    pub fn id_of(&self, script: Option<ScriptId>, name: Arc<str>) -> ClassId {
        let ids = &mut *self.ids.borrow_mut();
        let unused = ids.len() as ClassId;
        *ids.entry((script, name)).or_insert(unused)
    }

    pub fn at(&self, index: u32) -> Rc<ClassCell> {
        self.cells.borrow()[index as usize].clone()
    }

    pub fn find(&self, key: &ClassKey) -> Option<Rc<ClassCell>> {
        self.indices.borrow().get(key).map(|&index| self.at(index))
    }

    /// The classes that may have objects.
    pub fn in_use(&self) -> Vec<Rc<ClassCell>> {
        self.cells.borrow().iter().filter(|cell| cell.last_layout.get().is_some()).cloned().collect()
    }

    /// The newest definition of a field of the class at this place, or of one of its bases.
    pub fn field_of(&self, class: u32, name: &str) -> Option<Rc<FieldDefinition>> {
        let lineage = self.lineage_of(&self.at(class)).ok()?;
        let mut fields = lineage.iter().flat_map(|(_, definition)| &definition.fields);
        fields.find(|field| field.declaration.name == name).cloned()
    }

    /// Gives classes new definitions. Their objects, and those of their subclasses, keep the layouts that they have.
    pub fn define(&self, definitions: &[(Rc<ClassCell>, Rc<ClassDefinition>)]) {
        if definitions.is_empty() {
            return;
        }
        for (cell, definition) in definitions {
            cell.definition.replace(Some(definition.clone()));
        }
        for cell in self.cells.borrow().iter() {
            cell.layout.set(None);
        }
    }

    /// Every layout that has been made, in the order of their shapes.
    pub fn layouts(&self) -> Vec<Rc<ClassLayout>> {
        self.layouts.borrow().clone()
    }

    /// The selector of a name that is a constant, if any class has such a method.
    pub fn selector(&self, name: Str) -> Option<u32> {
        self.selectors.borrow().get(&name.address()).copied()
    }

    /// The layout that a new object of the class gets.
    pub fn layout_of<'a>(&self, memory: &Memory, cell: &ClassCell) -> VmResult<&'a ClassLayout> {
        if let Some(known) = cell.known_layout() {
            return Ok(known);
        }

        let mut layout = self.new_layout(&self.lineage_of(cell)?)?;
        let layouts = &mut *self.layouts.borrow_mut();
        // An edit that is refused or taken back gives the class a layout that it has had.
        let same = layouts.iter().filter(|earlier| earlier.class == cell.index).find(|earlier| {
            layout.shape = earlier.shape;
            ***earlier == layout
        });
        let layout = same.cloned().unwrap_or_else(|| {
            layout.shape =
                memory.shapes.add_for_class(layout.fields.iter().map(|field| field.name).collect());
            layouts.push_mut(Rc::new(layout)).clone()
        });

        let layout = NonNull::from(&*layout);
        if cell.last_layout.replace(Some(layout)).is_some_and(|last| last != layout) {
            cell.has_outdated_objects.set(true);
        }
        cell.layout.set(Some(layout));
        Ok(cell.known_layout().expect("it has just been set"))
    }

    /// The class and then its bases, each with its definition.
    pub fn lineage_of(&self, cell: &ClassCell) -> VmResult<Vec<(Rc<ClassCell>, Rc<ClassDefinition>)>> {
        let mut lineage = Vec::new();
        let mut next = Some(cell.index);
        while let Some(class) = next.map(|index| self.at(index)) {
            let Some(definition) = class.definition() else {
                fail!("{} inherits from {}, which its module does not define", cell.key.name, class.key.name);
            };
            if lineage.len() == MAX_CLASS_DEPTH {
                fail!("{} inherits from itself, or from over {MAX_CLASS_DEPTH} classes", cell.key.name);
            }
            next = definition.base;
            lineage.push((class, definition));
        }
        Ok(lineage)
    }

    /// It has no shape yet.
    fn new_layout(&self, lineage: &[(Rc<ClassCell>, Rc<ClassDefinition>)]) -> VmResult<ClassLayout> {
        let (class, _) = &lineage[0];
        let mut fields: Vec<FieldSlot> = Vec::new();
        let mut methods = Vec::new();
        for (_, definition) in lineage.iter().rev() {
            let inherited = fields.len();
            for slot in definition.fields.iter().map(|field| &field.slot) {
                if fields[..inherited].iter().any(|other| other.name.equals(slot.name)) {
                    fail!(
                        "{} and one of its bases both have the field '{}'",
                        class.key.name,
                        slot.name.text()
                    );
                }
                fields.push(slot.clone());
            }
            for (name, cell) in &definition.methods {
                let selectors = &mut *self.selectors.borrow_mut();
                let unused = selectors.len() as u32;
                let selector = *selectors.entry(name.address()).or_insert(unused) as usize;
                methods.resize(methods.len().max(selector + 1), 0);
                methods[selector] = Rc::as_ptr(cell) as usize;
            }
        }

        Ok(ClassLayout {
            name: class.key.name.clone(),
            class: class.index,
            lineage: lineage.iter().map(|(class, _)| class.id).collect(),
            shape: 0,
            fields: fields.into(),
            methods: methods.into(),
        })
    }
}

impl FunctionCell {
    /// That of the layout's method with this selector.
    #[inline(always)]
    pub fn of_method(layout: &ClassLayout, selector: u32) -> Option<&FunctionCell> {
        // SAFETY: a script keeps its cells, and is kept for as long as any object of its classes can be reached.
        unsafe { (*layout.methods.get(selector as usize)? as *const FunctionCell).as_ref() }
    }
}
