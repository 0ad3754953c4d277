//! Calls to the engine's functions.

use super::Vm;
use super::border::{Outside, import_plain, lend};
use super::fault::Outcome;
use super::instance::Owner;
use super::stack::Frame;
use super::step::Arguments;
use super::value::{Tags, Value, tag};
use crate::runtime::{HOST_CALL_FUEL, HostFunction, Type};
use crate::snake::optimizer::Source;
use smallvec::SmallVec;
use std::mem::MaybeUninit;
use std::sync::Arc;

/// The most arguments that the direct path takes.
pub const MAX_DIRECT_ARGUMENTS: usize = 8;

/// A function of the engine, as called with one number of arguments.
pub struct HostImport {
    pub declared: Arc<HostFunction>,
    /// If no argument needs a default, a copy or a check beyond its type: the type of each.
    pub direct: Option<SmallVec<[Tags; MAX_DIRECT_ARGUMENTS]>>,
}

/// The one tag that a declared type's values have, if they can be passed as they are.
pub fn direct_tag(declared: &Type) -> Option<Tags> {
    Some(match declared {
        Type::Bool => tag::BOOL,
        Type::Int => tag::INT,
        Type::Float => tag::FLOAT,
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
    pub fn new(declared: Arc<HostFunction>, arguments: usize) -> HostImport {
        let params = &declared.params;
        let fixed = params.len() - usize::from(declared.variadic);
        let is_exact = arguments == fixed || (declared.variadic && arguments > fixed);
        let tags = (0..arguments).map(|index| direct_tag(&params[index.min(params.len() - 1)].ty));
        let direct = if is_exact && arguments <= MAX_DIRECT_ARGUMENTS { tags.collect() } else { None };
        HostImport { declared, direct }
    }
}

impl Vm {
    #[inline(never)]
    pub(super) fn call_host(
        &self,
        owner: Owner,
        host: &HostImport,
        frame: Frame,
        sources: &[Source<Value>],
    ) -> Outcome<Value> {
        let mut room = [MaybeUninit::<Outside>::uninit(); MAX_DIRECT_ARGUMENTS];
        let mut count = 0;
        for ((place, source), &wanted) in room.iter_mut().zip(sources).zip(host.direct.iter().flatten()) {
            let value = frame.read(source);
            let argument = match wanted {
                tag::INT => value.as_int().map(Outside::Int),
                tag::FLOAT => value.as_number().map(Outside::Float),
                // SAFETY: a string is lent for the call. It is in the frame or a constant, and so outlives that.
                _ => unsafe { lend(value) }.filter(|_| value.is(wanted)),
            };
            let Some(argument) = argument else { break };
            place.write(argument);
            count += 1;
        }
        if count < sources.len() || host.direct.is_none() {
            let arguments: Arguments = sources.iter().map(|source| frame.read(source)).collect();
            return self.call_declared(owner, &host.declared, &arguments);
        }
        // SAFETY: that many have just been written.
        let arguments = unsafe { room[..count].assume_init_ref() };
        self.control().spend_fuel(HOST_CALL_FUEL);
        self.rt().call_host_exact(&host.declared, arguments, |results| match *results {
            [] => Ok(Value::NULL),
            [Outside::Int(int)] => Ok(Value::int(int)),
            [only] if let Some(plain) = import_plain(only) => Ok(plain),
            _ => self.import_results(owner, results),
        })?
    }

    /// Calls a function, a method or a property's accessor, with every check and conversion.
    #[inline(never)]
    pub(super) fn call_declared(
        &self,
        owner: Owner,
        function: &HostFunction,
        arguments: &[Value],
    ) -> Outcome<Value> {
        self.with_exported(owner, arguments, |arguments| {
            let mut exact = SmallVec::new();
            function.conform_arguments(arguments, &mut exact)?;
            self.control().spend_fuel(HOST_CALL_FUEL);
            self.rt().call_host_exact(function, &exact, |results| self.import_results(owner, results))?
        })
    }
}
