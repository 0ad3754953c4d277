//! The parts of fields that the engine names by a path, such as `waves[2].count`.

use super::fields::{field, refusal};
use super::schema::{self, TypedImporter, conform_in_vm};
use crate::runtime::{Error, FieldPath, PathEdit, PathStep, Result, Value, Values};
use crate::snake::lanes::lane_named;
use crate::snake::vm::base::{Fault, Owner, VmResult};
use crate::snake::vm::boundary::parts::{self, Place};
use crate::snake::vm::boundary::{export_for_engine, import_value};
use crate::snake::vm::code::FieldSchema;
use crate::snake::vm::library::access;
use crate::snake::vm::loader::literal_value;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::Instance;
use crate::snake::vm::values::{Key, View, VmValue, tag};
use std::borrow::Cow;
use std::rc::Rc;

pub fn get(vm: &Vm, instance: &Instance, path: &FieldPath, out: &mut Values) -> Result<()> {
    let root = instance.get(field(&instance.script.current(), &path.field)?.index);
    let walker = PathWalker { vm, owner: instance.owner, path };
    walker.run(|| {
        let containers = walker.containers(root)?;
        let part = walker.existing_part(&containers)?;
        out.push_with(|arena| export_for_engine(vm, instance.owner, part, arena))
    })
}

pub fn edit(vm: &Vm, instance: &Rc<Instance>, path: &FieldPath, edit: PathEdit) -> Result<()> {
    let version = instance.script.current();
    let variable = field(&version, &path.field)?;
    let walker = PathWalker { vm, owner: instance.owner, path };
    let containers = || walker.containers(instance.get(variable.index));
    let PathEdit::Set(value) = edit else { return walker.run(|| walker.remove(&containers()?)) };

    let whole = schema::in_detail(&vm.services.api(), variable);
    let (part, missing) = walker.run(|| {
        let containers = containers()?;
        let mut importer = TypedImporter::new(vm, instance);
        let part = walker.new_part(
            &mut importer,
            &containers,
            walker.schema_at_end(&whole, &containers).as_deref(),
            value,
        )?;
        Ok((part, importer.missing))
    })?;
    let kept = vm.keep_values();
    kept.keep(part);
    // SAFETY: the part is kept.
    unsafe { missing.compute(vm, Some(instance)) }?;

    // The defaults may have changed what the path leads through, so it is walked again.
    walker.run(|| {
        if let Some(root) = walker.set(&containers()?, part)? {
            instance.set(&vm.memory.heap, variable.index, root);
        }
        Ok(())
    })
}

fn name_in(step: &PathStep) -> Option<&str> {
    if let PathStep::Member(name) = step { Some(name) } else { None }
}

fn schema_along<'a>(whole: &'a FieldSchema, steps: &[PathStep]) -> Option<&'a FieldSchema> {
    steps.iter().try_fold(whole, |schema, step| schema.part(name_in(step)))
}

/// Nothing that it does runs a script, or the collector.
#[derive(Clone, Copy)]
struct PathWalker<'a> {
    vm: &'a Vm,
    owner: Owner,
    path: &'a FieldPath,
}

impl PathWalker<'_> {
    /// `work` must change nothing if it fails.
    fn run<T>(self, work: impl FnMut() -> VmResult<T>) -> Result<T> {
        // SAFETY: an attempt that fails keeps nothing.
        let outcome = unsafe { self.vm.with_room(self.owner, work) };
        outcome.map_err(|fault| match *fault {
            Fault::Runtime(error) => error,
            other => refusal(self.vm, &self.path.to_string(), other),
        })
    }

    /// What each step is taken from.
    fn containers(self, root: VmValue) -> VmResult<Vec<VmValue>> {
        let mut containers = vec![root];
        while containers.len() < self.path.steps.len() {
            containers.push(self.existing_part(&containers)?);
        }
        Ok(containers)
    }

    /// The last of the containers, and the step that is taken from it.
    fn last_step(&self, containers: &[VmValue]) -> (VmValue, &PathStep) {
        (containers[containers.len() - 1], &self.path.steps[containers.len() - 1])
    }

    fn key_of(self, step: &PathStep) -> VmResult<VmValue> {
        let memory = &self.vm.memory;
        match step {
            PathStep::Index(index) => Ok(VmValue::int(*index)),
            PathStep::Member(name) => {
                memory.find_constant(name).map_or_else(|| memory.string(name), |known| Ok(known.into()))
            }
        }
    }

    /// What the step from the last of the containers leads to.
    fn part(self, containers: &[VmValue]) -> VmResult<Option<VmValue>> {
        let (container, step) = self.last_step(containers);
        let key = self.key_of(step)?;
        Ok(match (container.view(), step) {
            (View::Array(array), PathStep::Index(index)) => array.get(*index as usize),
            (View::Map(map), _) => map.get(&self.vm.memory, Key::checked(key)?),
            (View::ClassObject(object), PathStep::Member(name)) => {
                object.position_of(name).map(|position| object.at(position))
            }
            (View::Struct(whole), _) => {
                Place::of(whole).part(key).ok().map(|place| place.read(self.vm, self.owner)).transpose()?
            }
            (View::Vector(vector), PathStep::Member(name)) => {
                let lane = lane_named(name).filter(|&lane| lane < vector.size());
                lane.map(|lane| VmValue::float(vector.lanes[lane].into()))
            }
            _ => None,
        })
    }

    fn existing_part(self, containers: &[VmValue]) -> VmResult<VmValue> {
        self.part(containers)?.ok_or_else(|| self.leads_nowhere(containers))
    }

    fn leads_nowhere(self, containers: &[VmValue]) -> Box<Fault> {
        let (container, step) = self.last_step(containers);
        let so_far = self.path.up_to(containers.len() - 1);
        Error::not_found(format!("'{so_far}' is {}, which has no {step}", container.described())).into()
    }

    /// What is known of the place that the path leads to. Each object on the way says that of its own fields.
    fn schema_at_end<'s>(
        self,
        whole: &'s FieldSchema,
        containers: &[VmValue],
    ) -> Option<Cow<'s, FieldSchema>> {
        let steps = &self.path.steps;
        let Some(last_object) = containers.iter().rposition(|container| container.is(tag::CLASS_OBJECT))
        else {
            return schema_along(whole, steps).map(Cow::Borrowed);
        };
        let class = containers[last_object].as_class_object()?.layout().class;
        let field = self.vm.classes.field_of(class, name_in(&steps[last_object])?)?;
        schema_along(field.schema.as_deref()?, &steps[last_object + 1..]).cloned().map(Cow::Owned)
    }

    /// Whether the last step is to just past the end of an array.
    fn is_append(self, containers: &[VmValue]) -> bool {
        let (container, step) = self.last_step(containers);
        container.as_array().is_some_and(|array| *step == PathStep::Index(array.len() as i64))
    }

    /// The engine's value as the last step's place is to hold it.
    fn new_part(
        self,
        importer: &mut TypedImporter,
        containers: &[VmValue],
        schema: Option<&FieldSchema>,
        value: Value,
    ) -> VmResult<VmValue> {
        let PathWalker { vm, owner, .. } = self;
        let old = self.part(containers)?;
        let is_append = self.is_append(containers);
        if old.is_none() && !is_append && !self.last_step(containers).0.is(tag::MAP) {
            return Err(self.leads_nowhere(containers));
        }

        match (schema, value) {
            (Some(schema), Value::Nil) if is_append && schema.class.is_some() => {
                importer.import(schema, Value::map(&[]), None)
            }
            (Some(schema), Value::Nil) if is_append => {
                conform_in_vm(vm, owner, schema, literal_value(&vm.memory, &schema.sample)?)
            }
            (Some(schema), _) => importer.import(schema, value, old),
            (None, Value::Int(int)) if old.is_some_and(|old| old.is(tag::FLOAT)) => {
                Ok(VmValue::float(int as f64))
            }
            (None, _) => import_value(vm, owner, value),
        }
    }

    /// Each struct or vector on the way is replaced, up to the first array, map or object. Gives the field's new value if there
    /// is none.
    fn set(self, containers: &[VmValue], mut part: VmValue) -> VmResult<Option<VmValue>> {
        let PathWalker { vm, owner, .. } = self;
        if self.is_append(containers)
            && let Some(array) = self.last_step(containers).0.as_array()
        {
            return array.push(&vm.memory.heap, part).map(|()| None);
        }

        for (&container, step) in containers.iter().zip(&self.path.steps).rev() {
            let key = self.key_of(step)?;
            part = match (container.view(), key.as_str()) {
                (View::Struct(whole), _) => parts::with_part(vm, owner, whole, &[key], part)?,
                (View::Vector(vector), Some(lane)) => access::with_lane(vm, vector, container, lane, part)?,
                (View::Map(map), Some(name)) => return map.set_field(&vm.memory, name, part).map(|()| None),
                _ => return access::set_index(vm, owner, container, key, part).map(|()| None),
            };
        }
        Ok(Some(part))
    }

    fn remove(self, containers: &[VmValue]) -> VmResult<()> {
        self.existing_part(containers)?;
        let (container, step) = self.last_step(containers);
        match (container.view(), step) {
            (View::Array(array), PathStep::Index(index)) => drop(array.remove(*index as usize)),
            (View::Map(map), _) => drop(map.remove(&self.vm.memory, Key::checked(self.key_of(step)?)?)?),
            _ => return Err(Fault::script(format!("{} cannot lose a part", container.described()))),
        }
        Ok(())
    }
}
