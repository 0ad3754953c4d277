//! A domain whose scripts the runtime is using, with what has been looked up in it.

use crate::csharp::compile::{BuiltDomain, restore_paths};
use crate::csharp::domain::Domain;
use crate::csharp::interop::Connection;
use crate::csharp::protocol::{
    ClassIndex, CoreRequest, FieldDescription, FindMethod, FunctionNumber, HasPlainReply, ListFields,
};
use crate::runtime::{Enum, Error, FieldInfo, Result, ScriptId, Services, Symbol, Type, Values};
use foldhash::HashMap;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

pub struct ActiveDomain {
    domain: Domain,
    connection: Rc<Connection>,
    /// The paths of the `.cs` files, in the order of their stand-in names.
    documents: Vec<String>,
    /// Every script by its name, static classes too.
    pub scripts: HashMap<String, ScriptId>,
    /// The scripts that can be attached.
    classes: HashMap<ScriptId, ClassIndex>,
    /// Both the methods that were found and those that were not.
    methods: RefCell<HashMap<(ScriptId, Symbol), FunctionNumber>>,
    fields: RefCell<HashMap<ScriptId, Vec<FieldInfo>>>,
}

impl ActiveDomain {
    /// `script_ids` has an id for each of the domain's classes.
    pub fn new(built: BuiltDomain, script_ids: &[ScriptId], connection: Rc<Connection>) -> Self {
        let mut scripts = HashMap::default();
        let mut classes = HashMap::default();
        for (position, (class, script)) in built.classes.into_iter().zip(script_ids).enumerate() {
            if !class.is_static {
                classes.insert(*script, ClassIndex(position as i32));
            }
            scripts.insert(class.name, *script);
        }

        Self {
            domain: built.domain,
            connection,
            documents: built.documents,
            scripts,
            classes,
            methods: RefCell::default(),
            fields: RefCell::default(),
        }
    }

    /// Sends a request whose reply borrows nothing. It may run scripts.
    #[inline]
    pub fn send<T>(&self, request: &impl HasPlainReply<T>) -> Result<T> {
        self.send_and_read(request, |reply| reply)
    }

    /// Sends a request that may run scripts, and lends its reply to `read`.
    #[inline]
    pub fn send_and_read<R: CoreRequest, T>(
        &self,
        request: &R,
        read: impl FnOnce(R::Reply<'_>) -> T,
    ) -> Result<T> {
        let answer = self.connection.enter(R::KIND, || self.domain.send_and_read(request, read));
        answer.map_err(|error| self.with_real_paths(error))
    }

    /// In a build that has no weaver, the symbols still have the names that the compiler saw.
    #[cold]
    fn with_real_paths(&self, mut error: Error) -> Error {
        error.file = restore_paths(&error.file, &self.documents);
        error.traceback = restore_paths(&error.traceback, &self.documents);
        error
    }

    pub fn has_class(&self, script: ScriptId) -> bool {
        self.classes.contains_key(&script)
    }

    pub fn class_index(&self, script: ScriptId) -> Result<ClassIndex> {
        self.classes.get(&script).copied().ok_or_else(|| Error::not_found("its class is gone"))
    }

    /// Looks up an instance method of a script.
    #[inline]
    pub fn method(
        &self,
        services: &Services,
        script: ScriptId,
        name: Symbol,
    ) -> Result<Option<FunctionNumber>> {
        // A symbol that is not permanent may come to mean another name, and so cannot be a key.
        let permanent_name =
            if name.is_permanent() { Some(name) } else { services.known_symbol(&services.symbol_name(name)) };
        if let Some(name) = permanent_name
            && let Some(known) = self.methods.borrow().get(&(script, name))
        {
            return Ok(known.found());
        }

        let name = services.symbol_name(name);
        let method =
            self.send(&FindMethod { class_index: self.class_index(script)?, name: (*name).into() })?;
        // ScriptCore keeps a record for each find, so a real method must be found only once.
        if permanent_name.is_some() || method != FunctionNumber::NONE {
            self.methods.borrow_mut().insert((script, services.symbol(&name)), method);
        }
        Ok(method.found())
    }

    /// The public fields of a script. A static class has none.
    pub fn fields(&self, script: ScriptId) -> Result<Vec<FieldInfo>> {
        if let Some(known) = self.fields.borrow().get(&script) {
            return Ok(known.clone());
        }
        let Ok(class_index) = self.class_index(script) else { return Ok(Vec::new()) };

        let fields: Vec<_> = self.send_and_read(&ListFields { class_index }, |described| {
            described.get().iter().filter_map(field_info).collect()
        })?;
        self.fields.borrow_mut().insert(script, fields.clone());
        Ok(fields)
    }

    /// The same for a domain that has been replaced. A script whose fields cannot be listed counts as having none,
    /// so that a constructor which fails or hangs is not run again for each instance.
    pub fn fields_or_none(&self, script: ScriptId) -> Vec<FieldInfo> {
        let listed = self.fields(script);
        if listed.is_err() {
            self.fields.borrow_mut().insert(script, Vec::new());
        }
        listed.unwrap_or_default()
    }

    /// A script that is gone keeps the fields that it had, for whoever saves its instances.
    pub fn keep_fields_of_lost_scripts(&self, old: &Self) {
        for (script, fields) in old.fields.borrow().iter() {
            if !self.has_class(*script) {
                self.fields.borrow_mut().insert(*script, fields.clone());
            }
        }
    }
}

/// Gives `None` for a field whose type the runtime does not know.
fn field_info(field: &FieldDescription) -> Option<FieldInfo> {
    Some(FieldInfo {
        default: Values::one(field.default),
        range: field.has_range.then_some((field.range_min, field.range_max)),
        tooltip: field.tooltip.get().into(),
        ..FieldInfo::new(field.name.get(), field_type(field)?)
    })
}

fn field_type(field: &FieldDescription) -> Option<Type> {
    let name = field.type_name.get();
    if !field.is_enum {
        return Type::BUILT_IN.into_iter().find(|ty| ty.name() == name);
    }

    let members = field.enum_members.get().iter().map(|member| (member.name.get().into(), member.number));
    Some(Type::Enum(Arc::new(Enum { name: name.into(), members: members.collect(), is_flags: false })))
}
