//! Drafts the tables for one kernel, from the driver's signature and from what its source shows.

use kernjob_array::Element;
use kernjob_engine::{Parameter, Signature, Takes, Type};
use kernjob_import::kernels::{Kernel, Use};
use kernjob_import::write::{Keys, list, section, string, table};
use kernjob_protocol::{Access, Space};

use super::checks::{self, Output, commented};
use super::sizes::{Role, Shape, Sizes};

const EDGES: &str = "\"edge_values()\"";

const OVERFLOW_ADVICE: &str = "# These overflow. In `expect`, cast each step as the kernel does: `float(a * b)`, `int(a + b)`.\n";

type Lines = Vec<(String, String)>;

pub(super) struct Draft<'a> {
    signature: &'a Signature,
    kernel: &'a Kernel,
    sizes: Sizes<'a>,
    params: Lines,
    lets: Lines,
    buffers: Lines,
    args: Lines,
    outputs: Vec<Output>,
    /// The inputs that may hold any value.
    data: Vec<String>,
    /// The most axes that a buffer has.
    rank: usize,
    are_shapes_sure: bool,
}

impl<'a> Draft<'a> {
    /// None, if the kernel has nothing that it could write to.
    pub(super) fn new(signature: &'a Signature, kernel: &'a Kernel) -> Option<Self> {
        let (params, lets, buffers, args, outputs, data) = Default::default();
        let sizes = Sizes::new(signature, kernel);
        let mut draft = Self {
            signature,
            kernel,
            sizes,
            params,
            lets,
            buffers,
            args,
            outputs,
            data,
            rank: 1,
            are_shapes_sure: true,
        };
        (0..signature.parameters.len()).for_each(|position| draft.parameter(position));
        draft.add_sizes();
        Some(draft).filter(|draft| !draft.outputs.is_empty())
    }

    /// Sizes differ only where the shapes are sure to follow them.
    fn add_sizes(&mut self) {
        let names = self.sizes.names();
        let (mut params, mut lets) = (Lines::new(), Lines::new());
        for (nth, name) in names.iter().enumerate() {
            let value = self.sizes.value(nth, self.rank).to_string();
            if nth > 0 && !self.are_shapes_sure {
                lets.push((name.clone(), guess(string(&names[0]), "a size")));
            } else if self.sizes.needs_whole_groups() {
                params.push((name.clone(), guess(value, "the kernel needs whole work-groups")));
            } else {
                params.push((name.clone(), value));
            }
        }
        self.params.splice(..0, params);
        self.lets.splice(..0, lets);
    }

    fn parameter(&mut self, position: usize) {
        let Parameter { name, takes, .. } = &self.signature.parameters[position];
        let name = name.clone();
        match (takes, self.sizes.roles[position]) {
            (_, Role::Size) => {}
            (_, Role::Offset) => self.params.push((name, guess("0".into(), "an offset"))),
            (_, Role::Pitch) => {
                let width = &self.sizes.row(position);
                let row = match (0..self.sizes.roles.len()).find_map(|at| self.behind_bytes(at)) {
                    Some(element) => {
                        guess(string(&format!("{width} * sizeof({element})")), "the bytes in a row")
                    }
                    None => guess(string(width), "the elements in a row"),
                };
                self.are_shapes_sure = false;
                self.lets.push((name, row));
            }
            (_, Role::ByteStride(axis)) => {
                let element = (0..self.sizes.roles.len()).find_map(|at| self.behind_bytes(at));
                let inner = format!("{} * ", self.sizes.axes[0]).repeat(axis);
                let bytes = format!(
                    "{inner}sizeof({})",
                    element.cloned().unwrap_or_else(|| named("float"))
                );
                self.lets.push((
                    name,
                    guess(string(&bytes), "a stride in bytes; see `layout` and `strides(b)`"),
                ));
            }
            (Takes::Value(_), _) => match self.element(position) {
                Some(element @ Element::Numeric(..)) => {
                    self.params.push((name, guess(some_value(&element, position), "any value")))
                }
                other => {
                    let value =
                        other.map_or("{}".to_owned(), |element| some_value(&element, position));
                    self.args.push((name, guess(value, "any values")));
                }
            },
            (Takes::Pointer(Space::Local, _), _) => {
                let each = self
                    .element(position)
                    .map_or("64".to_owned(), |element| format!("sizeof({element})"));
                let items: usize =
                    self.sizes.group.as_ref().map_or(64, |group| group.iter().product());
                let bytes = table(&[("local", string(&format!("{items} * {each}")))]);
                self.args.push((name, guess(bytes, "one element for each work-item")));
            }
            (Takes::Pointer(..), _) => self.pointer(position),
            (Takes::Image(ty, _), _) => self.image(position, ty),
            (Takes::Sampler | Takes::Unknown, _) => {
                let sampler =
                    table(&[("sampler", table(&[("addressing", string("clamp_to_edge"))]))]);
                self.args.push((name, guess(sampler, "the addressing")));
            }
        }
    }

    fn used(&self, position: usize) -> &'a Use {
        &self.kernel.usage.parameters[position]
    }

    /// The type that a parameter has or points to, if a job can describe it.
    fn element(&self, position: usize) -> Option<Element> {
        match &self.signature.parameters[position].takes {
            Takes::Value(Type::Numeric(element)) | Takes::Pointer(_, Type::Numeric(element)) => {
                Some(element.clone())
            }
            _ => self.kernel.parameters.get(position)?.ty.element.clone(),
        }
    }

    /// The type that the kernel finds behind a `char *` or a `void *`.
    fn behind_bytes(&self, position: usize) -> Option<&'a Element> {
        let is_bytes = matches!(self.signature.parameters[position].takes, Takes::Pointer(..))
            && self.element(position).is_none_or(|element| element.size() == 1);
        self.used(position).seen_as.as_ref().filter(|_| is_bytes)
    }

    fn pointer(&mut self, position: usize) {
        let name = &self.signature.parameters[position].name;
        let own = self.element(position);
        let element = self.behind_bytes(position).or(own.as_ref()).cloned();
        if own.is_none() || element != own {
            let cast = table(&[("buffer", string(name)), ("reinterpret", true.to_string())]);
            self.args.push((name.clone(), cast));
        }
        let Shape { sizes, is_sure } = self.sizes.shape(position);
        self.are_shapes_sure &= is_sure;
        let doubt = if element.is_none() {
            Some("the type and the shape")
        } else {
            (!is_sure).then_some("the shape")
        };
        let element = element.unwrap_or_else(|| named("uint4"));
        self.buffer(position, ("type", string(&element.to_string())), &element, &sizes, doubt);
    }

    fn image(&mut self, position: usize, ty: &str) {
        let pixel = self.used(position).seen_as.clone().unwrap_or_else(|| named("float4"));
        let channel = match &*pixel.to_string() {
            "int4" => "signed_int32",
            "uint4" => "unsigned_int32",
            _ => "float",
        };
        let rank = ["image1", "image2", "image3"].iter().position(|start| ty.starts_with(start));
        let axes = self.sizes.axes.iter().cycle().take(rank.unwrap_or(1) + 1);
        let mut sizes: Vec<_> = axes.cloned().collect();
        sizes.reverse();
        let format = table(&[("order", string("rgba")), ("channel", string(channel))]);
        self.buffer(position, ("image", format), &pixel, &sizes, Some("the format and the shape"));
    }

    fn buffer(
        &mut self,
        position: usize,
        kind: (&'static str, String),
        element: &Element,
        sizes: &[String],
        doubt: Option<&str>,
    ) {
        let (name, used) = (&self.signature.parameters[position].name, self.used(position));
        let is_seen_written = |at: usize| self.is_writable(at) && !self.used(at).writes.is_empty();
        // A kernel that seems to write nothing must still fill all that it could.
        let is_idle = !(0..self.sizes.roles.len()).any(is_seen_written);
        let is_output = is_seen_written(position) || is_idle && self.is_writable(position);
        let is_fresh = is_output && !used.is_read;
        let is_struct = matches!(element, Element::Struct(_));

        let mut keys: Keys = vec![kind, ("shape", one_or_list(sizes))];
        if used.is_counter {
            keys.push(("init", 0.to_string()));
        } else if !is_fresh {
            keys.push(("init", random(element, used.steers)));
            self.data.extend((!used.steers && !is_struct).then(|| name.clone()));
        }
        if is_output {
            keys.extend((!is_struct).then(|| ("save", string(&format!("{name}.npy")))));
            self.add_outputs(name, element, is_fresh);
        }
        let range = (used.steers && !is_fresh).then_some("the range of its values");
        let doubts = doubt.into_iter().chain(range).collect::<Vec<_>>().join(", ");
        let line = if doubts.is_empty() { table(&keys) } else { guess(table(&keys), &doubts) };
        self.buffers.push((name.clone(), line));
        self.rank =
            self.rank.max(sizes.iter().filter(|size| size.parse::<usize>().is_err()).count());
    }

    fn is_writable(&self, position: usize) -> bool {
        let parameter = &self.signature.parameters[position];
        match parameter.takes {
            Takes::Pointer(space, _) => space == Space::Global && !parameter.is_const,
            Takes::Image(_, access) => access != Some(Access::ReadOnly),
            _ => false,
        }
    }

    /// Of a struct, only the fields that the kernel assigns count, if there are any.
    fn add_outputs(&mut self, buffer: &str, element: &Element, is_fresh: bool) {
        let mut leaves = element.leaves();
        let is_assigned = |path: &str| {
            path.split('.').any(|field| self.kernel.usage.assigned_fields.contains(field))
        };
        if leaves.iter().any(|leaf| is_assigned(&leaf.path)) {
            leaves.retain(|leaf| is_assigned(&leaf.path));
        }
        self.outputs.extend(leaves.iter().map(|leaf| Output {
            buffer: buffer.to_owned(),
            field: leaf.name_in(""),
            is_float: leaf.scalar.is_float(),
            numbers: leaf.dims.iter().product(),
            is_fresh,
        }));
    }

    /// As the job's own tables, or as one of its cases.
    pub(super) fn write(&self, is_case: bool) -> String {
        let name = string(&self.signature.name);
        let (mut text, prefix) = match is_case {
            true => (section("[[cases]]", &[("name", name.clone())]), "cases."),
            false => (String::new(), ""),
        };
        for (header, lines) in
            [("params", &self.params), ("let", &self.lets), ("buffers", &self.buffers)]
        {
            text += &section(&format!("[{prefix}{header}]"), lines);
        }
        let mut global = one_or_list(&self.sizes.global());
        if !(0..self.sizes.axes.len()).all(|axis| self.sizes.is_limited(axis)) {
            global = guess(global, "one work-item for each element");
        }
        let mut step = vec![("kernel", name), ("global", global)];
        if let (Some(group), None) = (&self.sizes.group, self.signature.required_work_group_size) {
            let group: Vec<_> = group.iter().map(usize::to_string).collect();
            step.push(("local", guess(one_or_list(&group), "a usual size")));
        }
        text += &section(&format!("[[{prefix}steps]]"), &step);
        text += &section(&format!("[{prefix}steps.args]"), &self.args);
        let input = self.data.first().map(String::as_str);
        text += &checks::write(&format!("[[{prefix}checks]]"), &self.outputs, input);
        if !is_case && !self.data.is_empty() {
            text += &self.edge_case();
        }
        text
    }

    fn edge_case(&self) -> String {
        let name = |name| ("name".to_owned(), string(name));
        let inits =
            self.data.iter().map(|input| (format!("buffers.{input}.init"), EDGES.to_owned()));
        let edges: Lines = [name("edge values")].into_iter().chain(inits).collect();
        let cases = section("[[cases]]", &[name("random")]) + &section("[[cases]]", &edges);
        let cases = cases + OVERFLOW_ADVICE;
        // Edge values may rightly stay as they are.
        if self.outputs.iter().any(|output| output.is_fresh) {
            cases
        } else {
            format!("\n# With a real check, try edge values too:{}\n", commented(&cases))
        }
    }
}

fn guess(value: String, what: &str) -> String {
    format!("{value}   # guess: {what}")
}

fn named(name: &str) -> Element {
    Element::from_name(name).expect("it is one of OpenCL's types")
}

fn one_or_list(sizes: &[String]) -> String {
    let size =
        |size: &String| if size.parse::<usize>().is_ok() { size.clone() } else { string(size) };
    if let [one] = sizes { size(one) } else { list(sizes.iter().map(size)) }
}

/// Floats differ by `position` and are not 1, which would hide a wrong factor.
fn some_value(element: &Element, position: usize) -> String {
    match element {
        Element::Numeric(scalar, lanes) if scalar.is_float() => {
            repeated((0.375 + 0.25 * position as f64).to_string(), *lanes)
        }
        Element::Numeric(_, lanes) => repeated(1.to_string(), *lanes),
        Element::Struct(layout) => {
            let fields =
                layout.fields.iter().map(|(field, _)| field).filter(|field| field.dims.is_empty());
            table(
                &fields
                    .map(|field| (&field.name, some_value(&field.element, position)))
                    .collect::<Vec<_>>(),
            )
        }
    }
}

fn repeated(value: String, count: usize) -> String {
    if count == 1 { value } else { format!("[{}]", vec![value; count].join(", ")) }
}

/// Integers that `steer` the kernel are fit to be an index or a divisor.
fn random(element: &Element, steers: bool) -> String {
    match element {
        Element::Numeric(scalar, _) if scalar.is_float() => string("uniform(0, 1)"),
        Element::Numeric(..) => string(if steers { "integers(1, 16)" } else { "integers(0, 100)" }),
        Element::Struct(layout) => {
            let fields = layout
                .fields
                .iter()
                .map(|(field, _)| (&field.name, random(&field.element, steers)));
            table(&[("fields", table(&fields.collect::<Vec<_>>()))])
        }
    }
}
