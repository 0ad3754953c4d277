//! A saved entity: a JSON object with the format's name, its version, and a list of scripts.

use super::fields::SavedFields;
use crate::runtime::base::{Error, Result, Status};
use crate::runtime::files::decode;
use serde_json::{Value as Json, json};

const FORMAT: &str = "plait-entity";
const NEWEST_VERSION: u32 = 2;

#[derive(Clone)]
pub struct SavedScript {
    pub name: String,
    pub fields: SavedFields,
}

/// Writes the oldest version that can hold the scripts, so that older tools go on reading what they could.
pub fn write(scripts: Vec<SavedScript>) -> String {
    let version = if scripts.iter().any(|script| script.fields.needs_version_2()) { 2 } else { 1 };
    let scripts: Vec<_> = scripts.into_iter().map(write_script).collect();
    let mut document = json!({"format": FORMAT, "version": version});
    document["scripts"] = scripts.into();
    format!("{document:#}\n")
}

fn write_script(script: SavedScript) -> Json {
    let mut entry = json!({"script": script.name});
    entry["fields"] = script.fields.values.into();
    if !script.fields.objects.is_empty() {
        entry["objects"] = script.fields.objects.into();
    }
    entry
}

pub fn read(bytes: &[u8]) -> Result<Vec<SavedScript>> {
    let text = decode("", bytes).map_err(|error| error.with_status(Status::Argument))?;
    // An engine may count the NUL of a C string in its length.
    let mut document: Json = serde_json::from_str(text.trim_end_matches('\0'))
        .map_err(|cause| refusal(&cause.to_string()).at("", cause.line() as u32, cause.column() as u32))?;
    if document["format"] != FORMAT {
        return Err(refusal(&format!("its \"format\" is not \"{FORMAT}\"")));
    }
    check_version(&document["version"])?;

    let entries = document["scripts"].as_array_mut();
    let scripts = entries.and_then(|entries| entries.iter_mut().map(read_script).collect());
    scripts.ok_or_else(|| refusal("\"scripts\" must list objects with a \"script\" and its \"fields\""))
}

fn check_version(version: &Json) -> Result<()> {
    if version.is_null() {
        return Err(refusal("it has no \"version\""));
    }
    // A tool that reads every number as a double may write 1 back as 1.0.
    match version.as_f64().filter(|number| number.fract() == 0.0 && *number >= 1.0) {
        None => Err(refusal(&format!("its \"version\" must be a whole number from 1 up, not {version}"))),
        Some(number) if number > NEWEST_VERSION.into() => Err(Error::argument(format!(
            "the saved entity has version {version}, but this Plait reads up to {NEWEST_VERSION}"
        ))),
        Some(_) => Ok(()),
    }
}

fn read_script(entry: &mut Json) -> Option<SavedScript> {
    let name = entry["script"].as_str()?.to_owned();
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
    Some(SavedScript { name, fields })
}

fn refusal(cause: &str) -> Error {
    Error::argument(format!("not a saved entity: {cause}"))
}
