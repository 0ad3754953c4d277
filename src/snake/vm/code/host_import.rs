//! The engine's functions, as code refers to them.

use crate::runtime::{HostFunction, Type};
use crate::snake::vm::values::{Tags, tag};
use foldhash::HashMap;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The most arguments that the direct path takes.
pub const MAX_DIRECT_ARGUMENTS: usize = 8;

/// In place of a parameter's tag: its argument has to pass `Type::accept`.
pub const CHECKED: Tags = 0;

/// A function of the engine, as called with one number of arguments. The JIT's thread reads it too.
pub struct HostImport {
    /// The first of its overloads that takes that many.
    pub declared: Arc<HostFunction>,
    /// If no argument needs a default: the tag that each must have, or `CHECKED`.
    direct: Option<SmallVec<[Tags; MAX_DIRECT_ARGUMENTS]>>,
    arguments: usize,
    /// The function with all its overloads, which may yet gain more.
    overloads: Mutex<Arc<HostFunction>>,
    /// Whether the arguments' types have to choose among those.
    has_rivals: AtomicBool,
}

/// The one tag that a declared type's values have, if they can be passed as they are.
pub fn direct_tag(declared: &Type) -> Option<Tags> {
    Some(match declared {
        Type::Bool => tag::BOOL,
        Type::Int => tag::INT,
        Type::Float | Type::Float32 => tag::FLOAT,
        Type::String => tag::STRING,
        Type::Vec2 => tag::VEC2,
        Type::Vec3 => tag::VEC3,
        Type::Vec4 => tag::VEC4,
        Type::Quat => tag::QUAT,
        Type::Entity => tag::ENTITY,
        Type::Handle => tag::HANDLE,
        _ => return None,
    })
}

impl HostImport {
    pub fn new(function: &Arc<HostFunction>, arguments: usize) -> HostImport {
        let mut all = std::iter::once(function).chain(&function.overloads);
        let declared = all.find(|overload| overload.takes_count(arguments)).unwrap_or(function).clone();

        let params = &declared.params;
        let fixed = declared.fixed_count();
        let is_exact = arguments == fixed || (declared.variadic && arguments > fixed);
        let tags = (0..arguments).map(|index| match &params[index.min(params.len() - 1)] {
            // There null asks for the default, though the type would take it.
            param if param.default.is_some() && matches!(param.ty, Type::Any | Type::Optional(_)) => None,
            param => Some(direct_tag(&param.ty).unwrap_or(CHECKED)),
        });
        let direct = if is_exact && arguments <= MAX_DIRECT_ARGUMENTS { tags.collect() } else { None };

        let overloads = Mutex::new(function.clone());
        let import = HostImport { declared, direct, arguments, overloads, has_rivals: false.into() };
        import.set_overloads(function);
        import
    }

    /// The tag for each argument, if `declared` can be called with arguments that have those.
    #[inline(always)]
    pub fn direct(&self) -> Option<&[Tags]> {
        self.direct.as_deref().filter(|_| !self.has_rivals.load(Relaxed))
    }

    pub fn overloads(&self) -> Arc<HostFunction> {
        self.overloads.lock().clone()
    }

    /// `function` is the latest declaration of the same name.
    pub fn set_overloads(&self, function: &Arc<HostFunction>) {
        let able = function.with_overloads().filter(|overload| overload.takes_count(self.arguments));
        self.has_rivals.store(able.count() > 1, Relaxed);
        *self.overloads.lock() = function.clone();
    }
}

/// The methods and the properties' functions that scripts have used, so that an instruction can cache one by number.
#[derive(Default)]
pub struct Accessors {
    /// `None` for one that was looked up in earlier declarations.
    imports: RefCell<Vec<Option<Rc<HostImport>>>>,
    /// By the address of the function, which the import keeps, and the number of arguments.
    numbers: RefCell<HashMap<(usize, usize), u32>>,
}

impl Accessors {
    /// The number and the import for calls of the function with this many arguments.
    pub fn add(&self, function: &Arc<HostFunction>, arguments: usize) -> (u32, Rc<HostImport>) {
        let key = (Arc::as_ptr(function) as usize, arguments);
        let number = *self.numbers.borrow_mut().entry(key).or_insert_with(|| {
            let imports = &mut *self.imports.borrow_mut();
            imports.push(Some(Rc::new(HostImport::new(function, arguments))));
            imports.len() as u32 - 1
        });
        (number, self.get(number).expect("only those that are kept have keys"))
    }

    #[inline(always)]
    pub fn get(&self, number: u32) -> Option<Rc<HostImport>> {
        self.imports.borrow().get(number as usize)?.clone()
    }

    /// The declarations have changed, so every member must be looked up again.
    pub fn forget(&self) {
        self.numbers.borrow_mut().clear();
        self.imports.borrow_mut().fill(None);
    }
}
