//! Snake's part of `plait compile`, `plait disasm`, and the linking of Snake files for `plait run`.

use crate::write_to_stdout;
use plait::runtime::{self, Error, Result, Runtime, Source, SourceId};
use plait::snake::driver::{self, Api, Input};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(clap::Args)]
pub struct DisasmArguments {
    /// A .sbc file
    file: PathBuf,
}

pub fn compile(
    rt: &Runtime,
    files: &[PathBuf],
    api: Option<&runtime::Api>,
    to_assembly: bool,
) -> Result<Vec<u8>> {
    let (api, sources) = (api.map(Api::from), read(rt, files)?);
    Ok(if to_assembly {
        driver::compile_to_assembly(&inputs(&sources), api.as_ref())?.into_bytes()
    } else {
        driver::encode(&driver::compile(&inputs(&sources), api.as_ref())?)
    })
}

pub fn disassemble(rt: &Runtime, arguments: &DisasmArguments) -> Result<()> {
    let path = arguments.file.to_string_lossy();
    let program =
        driver::compile(&[Input::bytecode(&path, &crate::read_file(rt, Path::new(&*path))?)], None)?;
    write_to_stdout(driver::disassemble(&program).as_bytes())
}

fn is_snake(rt: &Runtime, path: &Path) -> bool {
    rt.files().types.of(path).is_some_and(|found| found.language == plait::languages::SNAKE) && !path.is_dir()
}

fn read(rt: &Runtime, files: &[PathBuf]) -> Result<Vec<Arc<Source>>> {
    let read = |file: &PathBuf| match is_snake(rt, file) {
        true => rt.files().read_untracked(file).map(Arc::new),
        false => Err(Error::argument(format!(
            "'{}' is not a Snake file: .snk, .sasm, .xss, .xasm or .sbc",
            file.display()
        ))),
    };
    let read: Vec<_> = files.iter().map(read).collect();
    Error::collect(read.iter().filter_map(|source| source.clone().err()))?;
    read.into_iter().collect()
}

fn inputs(sources: &[Arc<Source>]) -> Vec<Input<'_>> {
    sources.iter().map(|source| Input::from(&**source)).collect()
}

/// Snake files that were named together, and so are one script.
pub struct Linked {
    files: Vec<PathBuf>,
    is_entry: bool,
    last: Option<Result<Vec<Arc<Source>>>>,
}

impl Linked {
    /// `None` for fewer than two Snake files, and for scripts of entities that each stand alone.
    pub fn among(rt: &Runtime, paths: &[&Path], is_entry: bool) -> Option<Self> {
        let files: Vec<_> =
            paths.iter().filter(|path| is_snake(rt, path)).map(|path| path.to_path_buf()).collect();
        let linked = Some(Self { files, is_entry, last: None }).filter(|linked| linked.files.len() > 1)?;
        let api = Api::from(&*rt.api());
        let stand_alone = |sources: Vec<_>| {
            inputs(&sources).iter().all(|input| driver::compile(&[*input], Some(&api)).is_ok())
        };
        (is_entry || !read(rt, &linked.files).is_ok_and(stand_alone)).then_some(linked)
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.files.iter().any(|file| file == path)
    }

    /// Every compile error of the files as one script.
    pub fn check(&self, rt: &Runtime) -> Result<()> {
        Ok(driver::compile(&inputs(&read(rt, &self.files)?), Some(&Api::from(&*rt.api()))).map(drop)?)
    }

    pub fn load_if_changed(&mut self, rt: &Runtime) -> Result<Option<SourceId>> {
        let sources = read(rt, &self.files);
        let unchanged = match (&self.last, &sources) {
            (Some(Ok(old)), Ok(new)) => old.iter().zip(new).all(|(old, new)| old.content == new.content),
            (Some(Err(old)), Err(new)) => old == new,
            _ => false,
        };
        if unchanged {
            return Ok(None);
        }
        let sources = self.last.insert(sources).clone()?;
        let bytes = driver::encode(&driver::compile(&inputs(&sources), Some(&Api::from(&*rt.api())))?);
        rt.serve(|| rt.load_source(&format!("{}.sbc", sources[0].name), &bytes, self.is_entry)).map(Some)
    }
}
