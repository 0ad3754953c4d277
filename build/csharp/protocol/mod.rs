//! Writes the C# side of the protocol, from the description in `src/csharp/protocol/description`.
//!
//! Each managed assembly gets one source file. To read one, look for `*Protocol.cs` in Cargo's `OUT_DIR`.

mod description;
mod names;
mod requests;
mod writer;

use writer::ProtocolWriter;

pub fn for_core() -> String {
    let mut writer = ProtocolWriter::new("Plait.Hosting");
    writer.constants(&description::constants());
    writer.enums(&description::runtime_enums());
    writer.enums(&description::protocol_enums());
    writer.records(&description::records());
    writer.records(&description::world_records());
    writer.core_requests(&description::core_requests());
    writer.service_requests(&description::service_requests());
    writer.finish()
}

pub fn for_weaver() -> String {
    let mut writer = ProtocolWriter::new("Plait.Weaving");
    writer.records(&description::weaver_records());
    writer.finish()
}

pub fn for_contexts() -> String {
    let mut writer = ProtocolWriter::new("Plait.Hosting");
    writer.records(&description::contexts_records());
    writer.finish()
}
