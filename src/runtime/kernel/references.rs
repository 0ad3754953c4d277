//! The functions and objects inside values that the runtime keeps for later, such as the arguments of a message.

use super::Kernel;
use crate::runtime::base::{Error, Holder, Result};
use crate::runtime::values::Value;

// A stale handle or object is an error for whoever comes to use it, so these two pass over it.

#[inline]
pub(super) fn retain_all(kernel: &Kernel, values: &[Value], holder: Holder) {
    for value in values {
        value.for_each_reference(&mut |reference| match *reference {
            Value::Function(function) => drop(kernel.world.callables.retain(function, holder)),
            Value::Object(object) => drop(kernel.objects.retain(object.id, holder)),
            _ => {}
        });
    }
}

#[inline]
pub(super) fn release_all(kernel: &Kernel, values: &[Value], holder: Holder) {
    for value in values {
        value.for_each_reference(&mut |reference| match *reference {
            Value::Function(function) => drop(kernel.world.callables.release(function, holder)),
            Value::Object(object) => kernel.objects.release(object.id, holder),
            _ => {}
        });
    }
}

/// Refuses values from the engine that have a struct or an object which this runtime does not know. Otherwise the
/// script that got them would take the blame.
#[inline]
pub fn check_known(kernel: &Kernel, values: &[Value]) -> Result<()> {
    let api = kernel.api.borrow();
    let mut outcome = Ok(());
    for value in values {
        value.for_each_reference(&mut |reference| match *reference {
            Value::Struct(value) if api.type_item(value.type_number()).is_none() => {
                outcome = Err(Error::argument(format!("this runtime has not declared {}", value.ty().name)));
            }
            Value::Object(object) if let Err(error) = kernel.objects.get(object.id) => outcome = Err(error),
            _ => {}
        });
    }
    outcome
}
