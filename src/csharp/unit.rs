//! Builds a world from all of a runtime's C# files. Nothing here needs the runtime, or the game's thread.

use super::clr::{self, Clr};
use super::ecma::is_assembly;
use super::generator::{self, Target};
use super::link::Link;
use super::protocol::{Order, int, text};
use super::weaver::{self, Image};
use super::world::{Reply, World};
use super::{compiler, embedded, on_own_thread};
use crate::runtime::{Api, Error, Result, Services, Source, SourceId, Value};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The assembly that all `.cs` files form.
const SCRIPTS_NAME: &str = "Plait.Scripts";

/// The files and declarations that a world is made from.
pub struct Unit {
    clr: &'static dyn Clr,
    api: Arc<Api>,
    namespace: String,
    sources: Vec<Arc<Source>>,
    libraries: Vec<(Arc<Source>, Image)>,
    /// Where referenced assemblies are looked for.
    folders: BTreeSet<PathBuf>,
}

/// A subclass of `Entity`, whose position in [`Built::classes`] is ScriptCore's number for it, or a static class.
pub struct Class {
    pub name: String,
    pub source: SourceId,
    pub has_update: bool,
    pub is_static: bool,
}

pub struct Built {
    pub world: World,
    pub classes: Vec<Class>,
    /// The paths of the `.cs` files, in the order of their stand-in names.
    pub documents: Vec<String>,
}

/// Whether a file is Plait's own, left beside the scripts by `plait bindings`.
fn is_generated(source: &Source) -> bool {
    let stem = source.name.rsplit('/').next().unwrap_or_default();
    stem == embedded::CORE_NAME || stem == embedded::BINDINGS_NAME
}

impl Unit {
    pub fn gather<'a>(
        rt: &Services,
        clr: &'static dyn Clr,
        files: impl IntoIterator<Item = &'a Arc<Source>>,
    ) -> Self {
        let files: Vec<_> = files.into_iter().filter(|source| !is_generated(source)).cloned().collect();
        let on_disk = files.iter().filter_map(|source| rt.location(source.id)).filter(|path| path.is_file());
        let folders = on_disk.filter_map(|path| Some(path.parent()?.to_owned())).collect();
        let (libraries, sources): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|source| source.extension == "dll");
        let with_symbols = |library: Arc<Source>| {
            let symbols = rt
                .location(library.id)
                .into_iter()
                .flat_map(|path| symbol_files(&path))
                .find_map(|path| rt.read_file(path.to_str()?).ok());
            let image = Image { code: library.bytes().to_vec(), symbols: symbols.unwrap_or_default() };
            (library, image)
        };
        let libraries = libraries.into_iter().map(with_symbols).collect();
        let namespace = rt.options::<super::CSharpOptions>().namespace;
        Self { clr, api: rt.api(), namespace, sources, libraries, folders }
    }

    fn documents(&self) -> Vec<String> {
        self.sources.iter().map(|source| source.path.clone()).collect()
    }

    /// The assemblies in the files' folders that are not loaded themselves.
    fn neighbours(&self) -> Vec<(PathBuf, Image)> {
        let stem = |path: &Path| path.file_stem().unwrap_or_default().to_ascii_lowercase();
        let loaded = self.libraries.iter().map(|(source, _)| stem(Path::new(&source.path)));
        let own = [embedded::CORE_NAME, embedded::BINDINGS_NAME].map(|name| name.to_ascii_lowercase().into());
        let mut seen: HashSet<_> = loaded.chain(own).collect();
        let files =
            self.folders.iter().flat_map(|folder| std::fs::read_dir(folder).into_iter().flatten().flatten());
        let paths = files
            .map(|file| file.path())
            .filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("dll")));
        paths
            .filter(|path| seen.insert(stem(path)))
            .filter_map(|path| Some((path.clone(), read_library(&path)?)))
            .collect()
    }

    fn references<'a>(&'a self, bindings: &'a [u8], more: &'a [(PathBuf, Image)]) -> Vec<&'a [u8]> {
        let images = self.libraries.iter().map(|(_, image)| image).chain(more.iter().map(|(_, image)| image));
        [bindings].into_iter().chain(images.map(|image| &image.code[..])).collect()
    }

    /// Compiles the sources, and gives the neighbours too if it needed them.
    fn compile(&self, name: &str, bindings: &[u8]) -> Result<(Image, Vec<(PathBuf, Image)>)> {
        const UNKNOWN_NAME: [&str; 4] = ["(CS0246)", "(CS0103)", "(CS0234)", "(CS0012)"];
        let broken = self.libraries.iter().filter(|(_, image)| !is_assembly(&image.code));
        Error::collect(broken.map(|(source, _)| {
            Error::compile("this file is not a .NET assembly, or is not completely written").at(
                &source.path,
                0,
                0,
            )
        }))?;
        if self.sources.is_empty() {
            return Ok(Default::default());
        }
        let compile = |more: Vec<_>| {
            Ok((compiler::compile(self.clr, name, &self.sources, &self.references(bindings, &more))?, more))
        };
        // A folder may hold any number of unrelated assemblies, so they are offered only when a name is missing.
        compile(Vec::new()).or_else(|errors: Error| {
            let lacks_name =
                errors.iter().any(|error| UNKNOWN_NAME.iter().any(|code| error.message.ends_with(code)));
            let neighbours = if lacks_name { self.neighbours() } else { Vec::new() };
            if neighbours.is_empty() { Err(errors) } else { compile(neighbours) }
        })
    }

    /// Every compile error.
    pub fn check(&self) -> Result<()> {
        self.compile(SCRIPTS_NAME, &generator::emit(&self.api, &self.namespace, None).image).map(drop)
    }

    pub fn build(&self, link: &Arc<Link>, rehearse: bool) -> Result<Built> {
        let bindings =
            generator::emit(&self.api, &self.namespace, Some(Target { link, runtime: self.clr.kind() }));
        let (compiled, world) = std::thread::scope(|scope| {
            // The compiler is another process, so the world is made ready meanwhile.
            let compiling = scope.spawn(|| self.compile(SCRIPTS_NAME, &bindings.image));
            let world = self.open_world(link, &bindings, rehearse);
            (compiling.join().unwrap_or_else(|panic| Err(Error::from_panic(panic))), world)
        });
        let ((scripts, neighbours), world) = (compiled?, world?);

        let references = self.references(&bindings.image, &neighbours);
        let mut loader = Loader {
            unit: self,
            link,
            world: &world,
            references,
            loaded: HashSet::new(),
            wanted: Vec::new(),
        };
        for (source, image) in &self.libraries {
            loader.load(image, &source.path, &[])?;
        }
        if let Some(first) = self.sources.first() {
            loader.load(&scripts, &first.path, &self.documents())?;
        }
        loader.load_references()?;

        let classes = world.ask(Order::Discover, 0, 0, &[], |reply| self.classes(reply.values));
        let first = self.sources.iter().chain(self.libraries.iter().map(|(source, _)| source)).next();
        let classes = classes.map_err(|error| {
            Error::compile(&error.message).at(first.map_or("", |source| &source.path), 0, 0)
        })??;
        if rehearse {
            world.ask(Order::Rehearse, 1, 0, &[], |_| ())?;
        }
        Ok(Built { world, classes, documents: self.documents() })
    }

    fn open_world(&self, link: &Arc<Link>, bindings: &generator::Emitted, rehearse: bool) -> Result<World> {
        let mut world = World::open(self.clr, link, weaver::is_present())?;
        world.host_calls.clone_from(&bindings.host_calls);
        load_image(&world, &bindings.image, &[])?;
        if rehearse {
            world.ask(Order::Rehearse, 0, 0, &[], |_| ())?;
        }
        Ok(world)
    }

    /// The source in which each word after `class` is first found. It is only a guess, for listings and errors.
    fn homes(&self) -> HashMap<&str, &Arc<Source>> {
        let mut homes = HashMap::new();
        for source in &self.sources {
            for rest in source.text().split("class ").skip(1) {
                let name =
                    rest.trim_start().split(|next: char| !next.is_alphanumeric() && next != '_').next();
                homes.entry(name.unwrap_or_default()).or_insert(source);
            }
        }
        homes
    }

    fn classes(&self, described: &[Value]) -> Result<Vec<Class>> {
        let (homes, libraries) =
            (self.homes(), Vec::from_iter(self.libraries.iter().map(|(source, _)| source)));
        let class = |described: &[Value]| {
            let (name, assembly) = (text(&described[0]), int(&described[1]) as usize);
            let is_static = described[2] == Value::Nil;
            // Assemblies are numbered as they were loaded: libraries, sources, then what those refer to.
            if is_static && assembly >= libraries.len() + usize::from(!self.sources.is_empty()) {
                return None;
            }
            let home = libraries.get(assembly).or_else(|| homes.get(name.rsplit('.').next()?));
            let source = home.copied().or(self.sources.first()).or(libraries.first().copied())?;
            if let Value::String(fault) = described[2] {
                let error = Error::compile(format!("{name}.{}", fault.as_str()));
                return Some(Err(error.at(&source.path, line_of_update(source, name), 0)));
            }
            let has_update = described[2] == Value::Bool(true);
            Some(Ok(Class { name: name.into(), source: source.id, has_update, is_static }))
        };
        described.chunks(3).filter_map(class).collect()
    }
}

/// The first line after a class's own that names `OnUpdate`, or 0.
fn line_of_update(source: &Source, class: &str) -> u32 {
    let head = format!("class {}", class.rsplit('.').next().unwrap_or(class));
    let mut lines = (1..).zip(source.text().lines()).skip_while(|(_, line)| !line.contains(&head));
    lines.find(|(_, line)| line.contains("OnUpdate")).map_or(0, |(number, _)| number)
}

fn symbol_files(library: &Path) -> [PathBuf; 2] {
    [library.with_extension("pdb"), library.with_added_extension("mdb")]
}

fn read_library(path: &Path) -> Option<Image> {
    let code = std::fs::read(path).ok().filter(|code| is_assembly(code))?;
    Some(Image {
        code,
        symbols: symbol_files(path).iter().find_map(|path| std::fs::read(path).ok()).unwrap_or_default(),
    })
}

/// Gives the assembly's name, then those of the references that it lacks.
fn load_image(world: &World, code: &[u8], symbols: &[u8]) -> Result<Vec<String>> {
    let words = [code.as_ptr().addr(), code.len(), symbols.as_ptr().addr(), symbols.len()]
        .map(|word| Value::Int(word as i64));
    let names = |reply: Reply| reply.values.iter().map(|name| text(name).to_owned()).collect();
    // SAFETY: the addresses and lengths are those of the two slices.
    unsafe { world.ask_unchecked(Order::Load, 0, 0, &words, names) }
}

/// Rewrites assemblies and loads them, and then those that they refer to.
struct Loader<'a> {
    unit: &'a Unit,
    link: &'a Link,
    world: &'a World,
    references: Vec<&'a [u8]>,
    loaded: HashSet<String>,
    /// Each reference that was missing when last seen.
    wanted: Vec<String>,
}

impl Loader<'_> {
    fn load(&mut self, image: &Image, path: &str, documents: &[String]) -> Result<()> {
        let (clr, folders) = (self.unit.clr, &self.unit.folders);
        let rewritten = weaver::rewrite(clr, image, &self.references, folders, documents, Some(self.link));
        let names = rewritten.and_then(|image| load_image(self.world, &image.code, &image.symbols));
        let mut names = names.map_err(|error| Error::compile(&error.message).at(path, 0, 0))?.into_iter();
        self.loaded.extend(names.next());
        self.wanted.extend(names);
        Ok(())
    }

    fn load_references(&mut self) -> Result<()> {
        while let Some(name) = self.wanted.pop() {
            if !self.loaded.insert(name.clone()) {
                continue;
            }
            let candidates = self.unit.folders.iter().map(|folder| folder.join(format!("{name}.dll")));
            let Some((image, path)) =
                candidates.into_iter().find_map(|path| Some((read_library(&path)?, path)))
            else {
                // It may never be reached. The weaver has refused an assembly whose scripts are built on it.
                continue;
            };
            self.load(&image, &path.to_string_lossy(), &[])?;
        }
        Ok(())
    }
}

/// Compiles the `.cs` files among `files`, which refer to the `.dll` files among them, into the assembly `name` for
/// a game to ship. Gives its bytes and those of its portable PDB, which are empty if there is none.
pub fn compile_library(rt: &Services, files: &[Arc<Source>], name: &str) -> Result<(Vec<u8>, Vec<u8>)> {
    if name.is_empty() || name.contains(|unit: char| unit.is_control() || "\"/\\:*?<>|,=".contains(unit)) {
        return Err(Error::argument(format!("'{name}' cannot be the name of an assembly")));
    }
    let unit = Unit::gather(rt, clr::start(&rt.options())?, files);
    if unit.sources.is_empty() {
        return Err(Error::argument("there is no .cs file to compile"));
    }
    on_own_thread(|| {
        let bindings = generator::emit(&unit.api, &unit.namespace, None).image;
        let (image, neighbours) = unit.compile(name, &bindings)?;
        let image = weaver::rewrite(
            unit.clr,
            &image,
            &unit.references(&bindings, &neighbours),
            &unit.folders,
            &unit.documents(),
            None,
        )?;
        Ok((image.code, image.symbols))
    })
}
