//! Saving an entity's scripts and fields, and restoring them. Nothing that was saved is ever dropped.

pub mod json;

use super::{Entity, Error, FieldInfo, LogLevel, Result, Runtime, Slot, Status, Type, Value, decode};
use bumpalo::Bump;
use serde_json::{Map, Value as Json, json};

const FORMAT: &str = "plait-entity";
const VERSION: u64 = 1;

type Fields = Map<String, Json>;

/// Saved scripts that could not be attached, by entity, to be written back.
pub(super) type Unrestored = foldhash::HashMap<Entity, Vec<(String, Fields)>>;

impl Runtime {
    pub fn save_entity(&self, entity: Entity) -> Result<String> {
        let mut scripts = Vec::new();
        for slot in self.instances_of(entity) {
            // A field's getter, or a handler, may have had the engine detach it.
            if self.instances_of(entity).contains(&slot) {
                scripts.push((self.saved_name(slot), self.save_fields(slot)?));
            }
        }
        let kept = self.unrestored.borrow().get(&entity).cloned().unwrap_or_default();
        let kept: Vec<_> =
            kept.into_iter().filter(|(name, _)| self.find_instance(entity, name).is_err()).collect();
        let scripts = scripts
            .into_iter()
            .chain(kept)
            .map(|(script, fields)| json!({"script": script, "fields": fields}));
        Ok(format!(
            "{:#}\n",
            json!({"format": FORMAT, "version": VERSION, "scripts": scripts.collect::<Vec<_>>()})
        ))
    }

    /// With the extension where the name alone fits two scripts.
    fn saved_name(&self, slot: Slot) -> String {
        let script = self.script(self.instance(slot).script);
        match self.find_script(&script.name) {
            Err(error) if error.status == Status::Argument => {
                format!("{}.{}", script.name, script.file.rsplit('.').next().unwrap_or_default())
            }
            _ => script.name.to_string(),
        }
    }

    fn save_fields(&self, slot: Slot) -> Result<Fields> {
        let mut saved = Fields::new();
        for field in self.fields(self.instance(slot).script)? {
            let mut value = self.scratch();
            let encoded =
                self.get_field(slot, &field.name, &mut value).map(|()| match (&field.ty, value.first()) {
                    (Type::Enum(declared), Value::Int(n)) => {
                        Some(declared.name_of(n).map_or(n.into(), Json::from))
                    }
                    (Type::Entity, Value::Int(n)) => json::encode(&Value::Entity(n as Entity)),
                    (_, value) => json::encode(&value),
                });
            match encoded {
                Ok(encoded) => saved.extend(encoded.map(|encoded| (field.name, encoded))),
                Err(error) if matches!(error.status, Status::Timeout | Status::Memory | Status::Internal) => {
                    return Err(error);
                }
                // It holds what only a running game can, such as a component.
                Err(error) => self.log(
                    LogLevel::Debug,
                    &format!("{}.{} is not saved: {}", error.script, field.name, error.message),
                ),
            }
        }
        saved.extend(
            self.edit_instance(slot, |instance| instance.unknown_fields.as_deref().cloned())
                .unwrap_or_default(),
        );
        Ok(saved)
    }

    pub fn restore_entity(&self, entity: Entity, bytes: &[u8]) -> Result<()> {
        let scripts = parse(bytes)?;
        let (mut errors, mut unrestored) = (Vec::new(), Vec::new());
        for (name, fields) in scripts {
            let slot =
                self.find_instance(entity, &name).or_else(|_| self.attach(entity, self.find_script(&name)?));
            if let Err(error) = slot.and_then(|slot| self.restore_fields(slot, &fields)) {
                errors.push(error);
                unrestored.push((name, fields));
            }
        }
        if unrestored.is_empty() {
            self.unrestored.borrow_mut().remove(&entity);
        } else {
            self.unrestored.borrow_mut().insert(entity, unrestored);
        }
        Error::collect(errors)
    }

    fn restore_fields(&self, slot: Slot, saved: &Fields) -> Result<()> {
        let known = self.fields(self.instance(slot).script)?;
        let mut unknown = Fields::new();
        for (name, json) in saved {
            let set = known
                .iter()
                .find(|field| field.name == *name)
                .map(|field| self.restore_field(slot, field, json));
            if let Some(Err(error)) = &set {
                let script = self.saved_name(slot);
                self.log(
                    LogLevel::Warning,
                    &format!("the saved value of {script}.{name} is kept but not used: {}", error.message),
                );
            }
            if !matches!(set, Some(Ok(()))) {
                unknown.insert(name.clone(), json.clone());
            }
        }
        self.edit_instance(slot, |instance| {
            instance.unknown_fields = (!unknown.is_empty()).then(|| unknown.into())
        });
        Ok(())
    }

    fn restore_field(&self, slot: Slot, field: &FieldInfo, json: &Json) -> Result<()> {
        let arena = Bump::new();
        let value =
            json::decode(json, &arena).ok_or_else(|| Error::argument(format!("{json} is not a value")))?;
        let value = match (&field.ty, value) {
            (Type::Enum(_), Value::String(_)) => field.ty.accept(value).map_err(Error::argument)?,
            _ => value,
        };
        self.set_field(slot, &field.name, value)
    }

    /// The script has new code, which may have some of the saved fields again.
    pub(super) fn restore_returned_fields(&self, slot: Slot) {
        let Some(mut kept) = self.edit_instance(slot, |instance| instance.unknown_fields.take()) else {
            return;
        };
        for field in self.fields(self.instance(slot).script).unwrap_or_default() {
            if kept.get(&field.name).is_some_and(|json| self.restore_field(slot, &field, json).is_ok()) {
                kept.shift_remove(&field.name);
            }
        }
        self.edit_instance(slot, |instance| instance.unknown_fields = Some(kept));
    }
}

fn parse(bytes: &[u8]) -> Result<Vec<(String, Fields)>> {
    let refused = |cause: &str| Error::argument(format!("not a saved entity: {cause}"));
    let text = decode("", bytes).map_err(|error| error.with_status(Status::Argument))?;
    let document: Json = serde_json::from_str(text.trim_end_matches('\0'))
        .map_err(|fault| refused(&fault.to_string()).at("", fault.line() as u32, fault.column() as u32))?;
    if document["format"] != FORMAT {
        return Err(refused(&format!("its \"format\" is not \"{FORMAT}\"")));
    }
    match document["version"].as_u64() {
        Some(1..=VERSION) => {}
        Some(version) => {
            return Err(Error::argument(format!(
                "the saved entity has version {version}, but this Plait reads up to {VERSION}"
            )));
        }
        None => return Err(refused("it has no \"version\"")),
    }
    let script = |entry: &Json| {
        let fields =
            if entry["fields"].is_null() { Fields::new() } else { entry["fields"].as_object()?.clone() };
        Some((entry["script"].as_str()?.to_owned(), fields))
    };
    let scripts = document["scripts"].as_array().and_then(|entries| entries.iter().map(script).collect());
    scripts.ok_or_else(|| refused("\"scripts\" must list objects with a \"script\" and its \"fields\""))
}
