//! The values, types and buffers of a case, each resolved when it is first needed.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use indexmap::IndexSet;
use kernjob_array::{Array, Element, Layout};
use kernjob_expr::{
    ArrayRef, Binding, Error, Expr, Kind, Result, Scope, Span, Table, Value, evaluate,
};
use kernjob_plugin::{Loader, Log};

use super::source::FileMemo;
use super::{Buffer, DeviceValues, Frame, ProgramTypes, Shared};
use crate::manifest::read::all;
use crate::manifest::{Named, Text};
use crate::{Case, Problems, Recipe, Target};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// How many definitions may be waiting for one another.
const MAX_CHAIN: usize = 64;

/// What planning and making arrays need from outside.
pub struct Host<'a> {
    /// Where plugins come from.
    pub plugins: &'a dyn Loader,
    /// Where the types that programs declare come from.
    pub types: &'a dyn ProgramTypes,
    /// Where the plugins' output goes.
    pub log: Log,
    /// The most bytes that a case's arrays may take.
    pub max_bytes: usize,
    /// For a candidate of a search, what it has in common with the others.
    pub shared: Option<&'a Shared<'a>>,
}

/// A definition that may mention others, and must not come back to itself.
struct Definition<T> {
    resolved: OnceLock<Result<T>>,
    started: AtomicBool,
}

fn definitions<T, U>(named: &Named<U>) -> Vec<Definition<T>> {
    named
        .iter()
        .map(|_| Definition { resolved: OnceLock::new(), started: AtomicBool::new(false) })
        .collect()
}

/// How initial contents are made, and then those contents.
type Initial = (Recipe, OnceLock<Result<Arc<Array>>>);

/// The scope of everything outside steps and checks.
pub struct Names<'a> {
    /// The case.
    pub case: &'a Case<'a>,
    pub(super) device: Option<&'a DeviceValues>,
    host: Option<&'a Host<'a>>,
    /// What the programs have for each name that they were asked about.
    pub(super) program_types: Mutex<HashMap<String, Option<Element>>>,
    lets: Vec<Definition<Value>>,
    types: Vec<Definition<Element>>,
    buffers: Vec<Definition<Buffer>>,
    /// For each leaf of each buffer.
    initials: Vec<Definition<Vec<Initial>>>,
    chain: AtomicUsize,
    timeout: OnceLock<Duration>,
    /// The bytes of the initial contents made so far.
    made: AtomicUsize,
    pub(crate) loaded_files: Arc<FileMemo>,
    inputs: Mutex<IndexSet<PathBuf>>,
}

impl<'a> Names<'a> {
    /// Without a device, `device.*` is [deferred](Error::Deferred); without a host, arrays are.
    pub fn new(
        case: &'a Case<'a>,
        device: Option<&'a DeviceValues>,
        host: Option<&'a Host<'a>>,
    ) -> Self {
        let manifest = case.manifest();
        Self {
            case,
            device,
            host,
            program_types: Mutex::default(),
            lets: definitions(&manifest.r#let),
            types: definitions(&manifest.types),
            buffers: definitions(&manifest.buffers),
            initials: definitions(&manifest.buffers),
            chain: AtomicUsize::new(0),
            timeout: OnceLock::new(),
            made: AtomicUsize::new(0),
            loaded_files: host
                .and_then(|host| host.shared)
                .map(|shared| shared.names.loaded_files.clone())
                .unwrap_or_default(),
            inputs: Mutex::default(),
        }
    }

    pub(crate) fn bare(case: &'a Case<'a>) -> Self {
        Self::new(case, None, None)
    }

    pub(crate) fn host(&self) -> Result<&'a Host<'a>> {
        self.host.ok_or(Error::Deferred)
    }

    /// Resolves every definition, so that unused ones are checked too.
    pub(crate) fn resolve_all(&self, problems: &mut Problems) {
        let manifest = self.case.manifest();
        let frame = Frame::new(self);
        problems.keep(self.seed());
        let lets = manifest.r#let.values().enumerate();
        let _: Result<Vec<_>> = all(lets, problems, |(index, named), _| {
            frame.check_names([&named.value.0]).and_then(|()| self.let_value(index))
        });
        for index in 0..self.types.len() {
            problems.keep(self.struct_at(index));
        }
        for (index, buffer) in manifest.buffers.values().enumerate() {
            if problems.is_full() {
                return;
            }
            let init =
                buffer.value.init.as_ref().map_or(Ok(()), |init| frame.check_source_names(init));
            problems.keep(self.buffer(index));
            problems.keep(init.and_then(|()| self.initial(index)));
        }
        for (name, plugin) in &manifest.plugins {
            problems.keep(self.plugin(name, plugin.span));
        }
        problems.keep(super::buffer::check_saves(self));
    }

    fn resolve<'d, T, U>(
        &self,
        all: &'d [Definition<T>],
        named: &Named<U>,
        index: usize,
        resolve: impl FnOnce(&str, Span, &U) -> Result<T>,
    ) -> Result<&'d T> {
        let definition = &all[index];
        if definition.resolved.get().is_none() {
            let (name, entry) =
                named.get_index(index).expect("there is a definition for each name");
            if self.chain.load(Relaxed) == MAX_CHAIN {
                let error = entry.span.error(format!(
                    "more than {MAX_CHAIN} definitions depend on one another in a chain"
                ));
                return Err(error.help("define names before those that use them"));
            }
            if definition.started.swap(true, Relaxed) {
                return Err(entry.span.error(format!("`{name}` is defined in terms of itself")));
            }
            self.chain.fetch_add(1, Relaxed);
            let _ = definition.resolved.set(resolve(name, entry.span, &entry.value));
            self.chain.fetch_sub(1, Relaxed);
        }
        definition.resolved.wait().as_ref().map_err(Error::clone)
    }

    fn let_value(&self, index: usize) -> Result<&Value> {
        self.resolve(&self.lets, &self.case.manifest().r#let, index, |name, _, expr| {
            match self.case.value(name) {
                Some(set) => Ok(set.clone()),
                None => evaluate(expr, self),
            }
        })
    }

    pub(super) fn struct_at(&self, index: usize) -> Result<&Element> {
        self.resolve(&self.types, &self.case.manifest().types, index, |name, span, declared| {
            self.lay_out(name, span, declared)
        })
    }

    /// The buffer at `index`.
    pub fn buffer(&self, index: usize) -> Result<&Buffer> {
        self.resolve(&self.buffers, &self.case.manifest().buffers, index, |name, span, declared| {
            Buffer::new(index, name, span, declared, self)
        })
    }

    /// The buffer called `name` at `span`.
    pub fn buffer_named(&self, name: &str, span: Span) -> Result<&Buffer> {
        let buffers = &self.case.manifest().buffers;
        self.buffer(
            buffers
                .get_index_of(name)
                .ok_or_else(|| span.unknown("buffer", name, buffers.keys()))?,
        )
    }

    fn initial(&self, index: usize) -> Result<&Vec<Initial>> {
        let buffer = self.buffer(index)?;
        if let Some(shared) =
            self.host.and_then(|host| host.shared).filter(|shared| shared.has(&buffer.name))
        {
            return shared.names.initial(index);
        }
        self.resolve(&self.initials, &self.case.manifest().buffers, index, |_, _, declared| {
            let Some(init) = &declared.init else { return Ok(Vec::new()) };
            let leaves = Recipe::for_each_leaf(init, &Target::of_buffer(buffer), &Frame::new(self));
            Ok(leaves?.into_iter().map(|recipe| (recipe, OnceLock::new())).collect())
        })
    }

    /// The initial contents of each leaf of the buffer at `index`; none if it has no `init`.
    pub fn initial_contents(&self, index: usize) -> Result<Vec<Arc<Array>>> {
        (0..self.initial(index)?.len()).map(|leaf| self.initial_leaf(index, leaf)).collect()
    }

    fn initial_leaf(&self, index: usize, leaf: usize) -> Result<Arc<Array>> {
        let (recipe, contents) = &self.initial(index)?[leaf];
        let make = || {
            let limit = self.host()?.max_bytes;
            if self.made.fetch_add(recipe.bytes(), Relaxed).saturating_add(recipe.bytes()) > limit {
                let message = format!(
                    "the initial contents need more than the memory limit of {}",
                    bytesize::ByteSize(limit as u64)
                );
                return Err(self
                    .buffer(index)?
                    .span
                    .error(message)
                    .help("raise it with `--max-memory`"));
            }
            self.buffer(index)?.as_held(recipe.make(&Frame::new(self))?)
        };
        contents.get_or_init(make).clone()
    }

    /// The seed of the case's random values.
    pub fn seed(&self) -> Result<u64> {
        self.case.manifest().seed.as_ref().map_or(Ok(0), |seed| Ok(seed.size(self)? as u64))
    }

    /// From here on, it limits each formula too.
    pub(crate) fn timeout(&self) -> Result<Duration> {
        let given = self.case.manifest().timeout.as_ref();
        let timeout = given.map_or(Ok(DEFAULT_TIMEOUT), |timeout| timeout.duration(self))?;
        Ok(*self.timeout.get_or_init(|| timeout))
    }

    /// The file that `path` names, which is noted as an input of the case.
    pub(crate) fn input(&self, path: &Text, scope: &dyn Scope) -> Result<PathBuf> {
        let path = self.case.job.files.resolve(&path.render(scope)?, path.span);
        self.inputs.lock().expect("inserting does not panic").insert(path.clone());
        Ok(path)
    }

    /// The files that the case has read so far, its job files first. Headers are not among them.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let inputs = self.inputs.lock().expect("inserting does not panic");
        self.case.job.files.paths().map(PathBuf::from).chain(inputs.iter().cloned()).collect()
    }

    /// Whether `expr` gives true or false, rather than a number.
    pub(crate) fn is_condition(&self, expr: &Expr) -> bool {
        // A value that evaluates is not defined in terms of itself.
        let Ok(value) = evaluate(expr, self) else { return false };
        matches!(value, Value::Bool(_))
            || expr.is_condition(&|part| match &part.kind {
                Kind::Name(name) if self.case.value(name).is_none() => {
                    let defined = self.case.manifest().r#let.get(name);
                    defined.is_some_and(|defined| self.is_condition(&defined.value))
                }
                _ => matches!(evaluate(part, self), Ok(Value::Bool(_))),
            })
    }

    /// The `replaced` values, and the floats of `[let]` that are computed from them.
    pub fn following(&self, replaced: Table) -> Table {
        let mut case = self.case.clone();
        case.values.extend(replaced.clone());
        let names = Names::new(&case, self.device, self.host);
        let mut changed: IndexSet<&str> = replaced.keys().map(String::as_str).collect();
        let lets = &case.manifest().r#let;
        while let Some((name, _)) = lets.iter().find(|(name, expr)| {
            !changed.contains(name.as_str())
                && expr.value.mentions().iter().any(|mention| changed.contains(mention.name))
        }) {
            changed.insert(name);
        }
        let float = |name: &str| match names.lookup(name) {
            Ok(Some(Binding::Value(value))) if value.is_float() => Some((name.to_owned(), value)),
            _ => None,
        };
        changed.into_iter().filter_map(float).collect()
    }

    /// Whether `name` is defined, without resolving it.
    pub fn defines(&self, name: &str) -> bool {
        let manifest = self.case.manifest();
        self.case.value(name).is_some()
            || manifest.r#let.contains_key(name)
            || manifest.buffers.contains_key(name)
    }
}

impl Scope for Names<'_> {
    fn lookup(&self, name: &str) -> Result<Option<Binding>> {
        let manifest = self.case.manifest();
        let value = if let Some(value) = self.case.value(name) {
            value
        } else if let Some(index) = manifest.r#let.get_index_of(name) {
            self.let_value(index)?
        } else if let Some(index) = manifest.buffers.get_index_of(name) {
            return self
                .buffer(index)
                .map(|buffer| Some(Binding::Buffer(buffer.element.clone(), buffer.shape.clone())));
        } else {
            match name {
                "device" => &self.device.ok_or(Error::Deferred)?.device,
                "platform" => &self.device.ok_or(Error::Deferred)?.platform,
                _ => return Ok(None),
            }
        };
        Ok(Some(Binding::Value(value.clone())))
    }

    fn names(&self) -> Vec<String> {
        let manifest = self.case.manifest();
        let names =
            self.case.values.keys().chain(manifest.params.keys()).chain(manifest.r#let.keys());
        names.chain(manifest.buffers.keys()).cloned().collect()
    }

    fn struct_type(&self, name: &str) -> Option<Element> {
        match self.case.manifest().types.get_index_of(name) {
            Some(index) => self.struct_at(index).ok().cloned(),
            None if self.defines(name) => None,
            None => self.program_type(name, self.case.manifest().span).ok()?,
        }
    }

    fn layout(&self, buffer: &str) -> Option<Layout> {
        self.buffer(self.case.manifest().buffers.get_index_of(buffer)?).ok()?.layout.clone()
    }

    fn admit(&self, array: &ArrayRef) -> Result<()> {
        let name = &array.name.buffer;
        if array.name.result {
            let error = array.span.error("only steps and checks can read `result`");
            return Err(error.help(format!("`{name}` alone means its initial contents")));
        }
        if self.initial(self.buffer_named(name, array.span)?.index)?.is_empty() {
            let help = format!(
                "a buffer's name means its initial contents; write `result({name})` for what the device holds"
            );
            return Err(array.span.error(format!("`{name}` has no `init`")).help(help));
        }
        Ok(())
    }

    fn fetch(&self, array: &ArrayRef) -> Result<Arc<Array>> {
        self.initial_leaf(self.buffer_named(&array.name.buffer, array.span)?.index, array.name.leaf)
    }

    fn time_limit(&self) -> Duration {
        self.timeout.get().copied().unwrap_or(DEFAULT_TIMEOUT)
    }
}
