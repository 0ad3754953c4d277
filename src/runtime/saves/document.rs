//! A saved entity: a JSON object with the format's name, its version, and a list of scripts.

use super::fields::SavedFields;
use crate::runtime::base::{Error, Result, Status};
use crate::runtime::files::decode;
use serde_json::{Value as Json, json};

const ENTITY: Format = Format { name: "plait-entity", what: "saved entity", newest_version: 2 };

#[derive(Clone)]
pub struct SavedScript {
    pub name: String,
    /// False if it was switched off.
    pub is_enabled: bool,
    pub fields: SavedFields,
}

/// Writes the oldest version that can hold the scripts, so that older tools go on reading what they could.
pub fn write(scripts: Vec<SavedScript>) -> String {
    let needs_version_2 = |script: &SavedScript| !script.is_enabled || script.fields.needs_version_2();
    let version = if scripts.iter().any(needs_version_2) { 2 } else { 1 };
    let mut document = json!({"format": ENTITY.name, "version": version});
    document["scripts"] = write_scripts(scripts);
    format!("{document:#}\n")
}

pub(super) fn write_scripts(scripts: Vec<SavedScript>) -> Json {
    scripts.into_iter().map(write_script).collect()
}

fn write_script(script: SavedScript) -> Json {
    let mut entry = json!({"script": script.name});
    if !script.is_enabled {
        entry["enabled"] = false.into();
    }
    entry["fields"] = script.fields.values.into();
    if !script.fields.objects.is_empty() {
        entry["objects"] = script.fields.objects.into();
    }
    entry
}

pub fn read(bytes: &[u8]) -> Result<Vec<SavedScript>> {
    ENTITY.read_scripts(&mut ENTITY.parse(bytes)?["scripts"])
}

/// A kind of document that has scripts in it.
pub(super) struct Format {
    pub name: &'static str,
    /// As errors call it.
    pub what: &'static str,
    pub newest_version: u32,
}

impl Format {
    /// The document, if it has this format and a version that can be read.
    pub fn parse(&self, bytes: &[u8]) -> Result<Json> {
        let text = decode("", bytes).map_err(|error| error.with_status(Status::Argument))?;
        // An engine may count the NUL of a C string in its length.
        let document: Json = serde_json::from_str(text.trim_end_matches('\0')).map_err(|cause| {
            self.refusal(&cause.to_string()).at("", cause.line() as u32, cause.column() as u32)
        })?;
        if document["format"] != self.name {
            return Err(self.refusal(&format!("its \"format\" is not \"{}\"", self.name)));
        }
        self.check_version(&document["version"])?;
        Ok(document)
    }

    fn check_version(&self, version: &Json) -> Result<()> {
        let Self { what, newest_version, .. } = *self;
        if version.is_null() {
            return Err(self.refusal("it has no \"version\""));
        }
        // A tool that reads every number as a double may write 1 back as 1.0.
        match version.as_f64().filter(|number| number.fract() == 0.0 && *number >= 1.0) {
            None => {
                Err(self.refusal(&format!("its \"version\" must be a whole number from 1 up, not {version}")))
            }
            Some(number) if number > newest_version.into() => Err(Error::argument(format!(
                "the {what} has version {version}, but this Plait reads up to {newest_version}"
            ))),
            Some(_) => Ok(()),
        }
    }

    pub fn read_scripts(&self, list: &mut Json) -> Result<Vec<SavedScript>> {
        let scripts = list.as_array_mut().and_then(|entries| entries.iter_mut().map(read_script).collect());
        scripts
            .ok_or_else(|| self.refusal("\"scripts\" must list objects with a \"script\" and its \"fields\""))
    }

    pub fn refusal(&self, cause: &str) -> Error {
        Error::argument(format!("not a {}: {cause}", self.what))
    }
}

fn read_script(entry: &mut Json) -> Option<SavedScript> {
    let name = entry["script"].as_str()?.to_owned();
    let is_enabled = entry.get("enabled").map_or(Some(true), Json::as_bool)?;
    let mut fields = SavedFields::default();
    match entry["fields"].take() {
        Json::Null => {}
        Json::Object(values) => fields.values = values,
        _ => return None,
    }
    match entry["objects"].take() {
        Json::Null => {}
        Json::Array(objects) => fields.objects = objects,
        _ => return None,
    }
    Some(SavedScript { name, is_enabled, fields })
}
