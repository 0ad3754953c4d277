//! What stands for `worlds` with the engine's own Lua, whose insides Plait does not know.

use crate::lua::state::Lua;
use crate::runtime::{
    Error, LiveState, Result, SavedState, WorldLoad, WorldReader, WorldWriter, WrittenState,
};

fn refusal() -> Error {
    Error::unavailable(
        "the engine's own Lua has no saved worlds and no checksum: build Plait with its bundled Lua",
    )
}

impl Lua {
    pub(crate) fn write_world(&self, _: &LiveState, _: &mut WorldWriter) -> Result<WrittenState> {
        Err(refusal())
    }

    pub(crate) fn read_world(&self, _: &SavedState, _: &WorldReader) -> Result<Box<dyn WorldLoad>> {
        Err(refusal())
    }
}
