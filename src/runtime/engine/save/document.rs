//! The format of a saved entity: a JSON object with the format's name, its version, and a list of scripts.

use crate::runtime::base::{Error, Result, Status};
use crate::runtime::files::decode;
use crate::runtime::world::{SavedFields, SavedScript};
use serde_json::{Value as Json, json};

const FORMAT: &str = "plait-entity";
const VERSION: u64 = 1;

pub fn write(scripts: Vec<SavedScript>) -> String {
    let scripts: Vec<_> =
        scripts.into_iter().map(|script| json!({"script": script.name, "fields": script.fields})).collect();
    let document = json!({"format": FORMAT, "version": VERSION, "scripts": scripts});
    format!("{document:#}\n")
}

pub fn read(bytes: &[u8]) -> Result<Vec<SavedScript>> {
    let text = decode("", bytes).map_err(|error| error.with_status(Status::Argument))?;
    // An engine may count the NUL of a C string in its length.
    let document: Json = serde_json::from_str(text.trim_end_matches('\0'))
        .map_err(|cause| refusal(&cause.to_string()).at("", cause.line() as u32, cause.column() as u32))?;
    if document["format"] != FORMAT {
        return Err(refusal(&format!("its \"format\" is not \"{FORMAT}\"")));
    }
    match document["version"].as_u64() {
        Some(1..=VERSION) => {}
        Some(version) => {
            let message =
                format!("the saved entity has version {version}, but this Plait reads up to {VERSION}");
            return Err(Error::argument(message));
        }
        None => return Err(refusal("it has no \"version\"")),
    }

    let scripts =
        document["scripts"].as_array().and_then(|entries| entries.iter().map(read_script).collect());
    scripts.ok_or_else(|| refusal("\"scripts\" must list objects with a \"script\" and its \"fields\""))
}

fn read_script(entry: &Json) -> Option<SavedScript> {
    let name = entry["script"].as_str()?.to_owned();
    let fields = match &entry["fields"] {
        Json::Null => SavedFields::new(),
        fields => fields.as_object()?.clone(),
    };
    Some(SavedScript { name, fields })
}

fn refusal(cause: &str) -> Error {
    Error::argument(format!("not a saved entity: {cause}"))
}
