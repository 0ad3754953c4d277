//! A domain whose scripts the runtime is using, with what has been looked up in it.

use super::console::Console;
use super::frames::Frames;
use crate::csharp::compile::{BuiltDomain, restore_paths};
use crate::csharp::domain::Domain;
use crate::csharp::interop::Connection;
use crate::csharp::protocol::{ClassIndex, CoreRequest, FindMethod, FunctionNumber, HasPlainReply};
use crate::runtime::{
    Error, FieldInfo, LanguageToken, Result, Schema, ScriptId, Services, StackFrame, Symbol,
};
use foldhash::HashMap;
use std::cell::RefCell;
use std::rc::Rc;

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
    schemas: RefCell<HashMap<ScriptId, Schema>>,
    frames: Frames,
    pub console: Console,
}

impl ActiveDomain {
    /// `script_ids` has an id for each of the domain's classes.
    pub fn new(built: BuiltDomain, script_ids: &[ScriptId], connection: Rc<Connection>) -> Self {
        let mut scripts = HashMap::default();
        let mut classes = HashMap::default();
        let mut attachable = HashMap::default();
        for (position, (class, script)) in built.classes.into_iter().zip(script_ids).enumerate() {
            scripts.insert(class.name.clone(), *script);
            if !class.is_static {
                classes.insert(*script, ClassIndex(position as i32));
                attachable.insert(*script, class);
            }
        }

        Self {
            domain: built.domain,
            connection,
            documents: built.documents,
            scripts,
            classes,
            methods: RefCell::default(),
            schemas: RefCell::default(),
            frames: Frames::new(built.method_tables),
            console: Console::new(built.console, attachable),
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
        let connection = &self.connection;
        let send = || connection.enter(R::KIND, || self.domain.send_and_read(request, read));
        let answer = self.frames.track(connection.shared(), connection.nesting(), request, send);
        answer.map_err(|error| self.with_real_paths(error))
    }

    pub fn running_frames(&self, limit: usize) -> Vec<StackFrame> {
        self.frames.running(&self.domain, self.connection.shared(), limit)
    }

    pub fn waiting_frames(&self, coroutine: LanguageToken, limit: usize) -> Vec<StackFrame> {
        self.frames.waiting(&self.domain, coroutine, limit)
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
        let known = self.methods.borrow().get(&(script, name)).copied();
        known.map_or_else(|| self.look_up_method(services, script, name), |known| Ok(known.found()))
    }

    #[cold]
    fn look_up_method(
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

    /// `describe` is asked once for each script. A static class has no fields.
    pub fn schema(
        &self,
        script: ScriptId,
        describe: impl FnOnce(ClassIndex) -> Result<Schema>,
    ) -> Result<Schema> {
        if let Some(known) = self.schemas.borrow().get(&script) {
            return Ok(known.clone());
        }
        let Ok(class_index) = self.class_index(script) else { return Ok(Schema::default()) };

        let schema = describe(class_index)?;
        self.schemas.borrow_mut().insert(script, schema.clone());
        Ok(schema)
    }

    /// For a domain that has been replaced. A script whose fields cannot be listed counts as having none, so that a
    /// constructor which fails or hangs is not run again for each instance.
    pub fn fields_or_none(&self, services: &Services, script: ScriptId) -> Vec<FieldInfo> {
        let describe = |class_index| Ok(self.describe_fields(services, class_index).unwrap_or_default().0);
        self.schema(script, describe).unwrap_or_default().fields
    }

    /// A script that is gone keeps the fields that it had, for whoever saves its instances.
    pub fn keep_fields_of_lost_scripts(&self, old: &Self) {
        for (script, schema) in old.schemas.borrow().iter() {
            if !self.has_class(*script) {
                self.schemas.borrow_mut().insert(*script, schema.clone());
            }
        }
    }
}
