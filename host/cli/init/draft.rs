//! Guesses a job that runs: sizes that agree, random inputs, and outputs that are saved.

use kernjob_array::Element;
use kernjob_opencl::protocol::{Access, Space};
use kernjob_runner::{Parameter, Signature, Takes, Type};
use regex::Regex;

const INIT_ADVICE: &str = "# If the kernel writes every element of an output, remove its `init`: a missed one then fails.";
const CHECK_ADVICE: &str =
    "# Say what the result must be. A buffer's name means its initial contents:";

/// Text that a job takes literally.
fn quoted(text: &str) -> String {
    toml::Value::from(text.replace('{', "{{").replace('}', "}}")).to_string()
}

/// The table of the program.
pub(super) fn program(stem: &str, file: &str, defines: &[String]) -> String {
    let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let define = |define: &String| {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        format!("defines.{} = {}\n", toml::Value::from(name), quoted(value))
    };
    format!(
        "[programs.{name}]\nsource = {}\n{}",
        quoted(file),
        defines.iter().map(define).collect::<String>()
    )
}

/// The whole job, with a case for each kernel if there are several.
pub(super) fn job(program: &str, signatures: &[Signature], source: &str) -> String {
    if let [only] = signatures {
        return format!("{program}{}", Draft::new(only, source).render(""));
    }
    let case = |signature: &Signature| {
        format!(
            "\n[[cases]]\nname = \"{}\"\n{}",
            signature.name,
            Draft::new(signature, source).render("cases.")
        )
    };
    format!("{program}{}", signatures.iter().map(case).collect::<String>())
}

/// The lines of each table for one kernel.
#[derive(Default)]
struct Draft<'a> {
    source: &'a str,
    /// The name of the size that everything else is given in.
    size: String,
    params: Vec<String>,
    types: Vec<(String, Vec<String>)>,
    buffers: Vec<String>,
    step: Vec<String>,
    args: Vec<String>,
    /// The first buffer that the kernel only reads.
    input: Option<String>,
    /// Each buffer that the kernel may write, and whether it holds floats.
    outputs: Vec<(String, bool)>,
}

impl<'a> Draft<'a> {
    fn new(signature: &Signature, source: &'a str) -> Self {
        let parameters = &signature.parameters;
        let is_integer = |parameter: &&Parameter| matches!(parameter.takes, Takes::Value(Type::Numeric(Element::Numeric(scalar, 1))) if !scalar.is_float() && scalar.size() > 1);
        let size = ["n", "size", "side", "job_size"].into_iter().find(|name| {
            parameters.iter().all(|parameter| parameter.name != *name || is_integer(&parameter))
        });
        let mut draft = Self { source, size: size.unwrap_or("n_").to_owned(), ..Self::default() };
        let required = signature.required_work_group_size;
        let rank = work_rank(body(source, &signature.name)).max(
            required.map_or(1, |sizes| sizes.iter().rposition(|&size| size > 1).unwrap_or(0) + 1),
        );
        // Two sizes on one axis are likely to be a matrix's.
        let buffer_rank = rank.max(parameters.iter().filter(is_integer).count().min(2));
        let side = [1024, 64, 16][buffer_rank - 1]
            .max(required.map_or(0, |sizes| sizes.iter().product::<usize>().min(256)));
        draft.params.push(format!("{} = {side}", draft.size));
        let sizes = |rank| {
            if rank == 1 {
                format!("\"{}\"", draft.size)
            } else {
                format!("{:?}", vec![&draft.size; rank])
            }
        };
        let shapes = [1, 2, 3].map(sizes);
        draft.step = vec![
            format!("kernel = \"{}\"", signature.name),
            format!("global = {}", shapes[rank - 1]),
        ];
        if required.is_none()
            && parameters
                .iter()
                .any(|parameter| matches!(parameter.takes, Takes::Pointer(Space::Local, _)))
        {
            draft.step.push(format!("local = {}", ["64", "[8, 8]", "[4, 4, 4]"][rank - 1]));
        }
        parameters.iter().for_each(|parameter| {
            draft.parameter(parameter, &shapes, buffer_rank, is_integer(&parameter))
        });
        draft
    }

    fn parameter(
        &mut self,
        parameter: &Parameter,
        shapes: &[String; 3],
        rank: usize,
        is_size: bool,
    ) {
        let name = &parameter.name;
        match &parameter.takes {
            _ if *name == self.size => {}
            _ if is_size => self.args.push(format!("{name} = \"{}\"", self.size)),
            Takes::Value(Type::Numeric(Element::Numeric(scalar, lanes))) => {
                let one = if scalar.is_float() { "1.0" } else { "1" };
                self.params.push(if *lanes == 1 {
                    format!("{name} = {one}")
                } else {
                    format!("{name} = [{}]", vec![one; *lanes].join(", "))
                });
            }
            Takes::Value(ty) => {
                self.declare(ty);
                self.args.push(format!("{name} = {{ fields = {{}} }}"));
            }
            Takes::Pointer(Space::Local, ty) => {
                let size = self.declare(ty).map_or("64".to_owned(), |ty| format!("sizeof({ty})"));
                self.args.push(format!("{name} = {{ local = \"64 * {size}\" }}"));
            }
            Takes::Pointer(space, ty) => self.buffer(
                name,
                ty,
                &shapes[rank - 1],
                parameter.is_const || *space == Space::Constant,
            ),
            Takes::Image(ty, access) => {
                let shape = &shapes[["image1", "image2", "image3"]
                    .iter()
                    .position(|prefix| ty.starts_with(prefix))
                    .unwrap_or(1)];
                let contents = if *access == Some(Access::ReadOnly) {
                    "init = \"uniform(0, 1)\"".to_owned()
                } else {
                    self.output(name, true)
                };
                self.buffers.push(format!("{name} = {{ image = {{ order = \"rgba\", channel = \"float\" }}, shape = {shape}, {contents} }}"));
            }
            Takes::Sampler | Takes::Unknown => self
                .args
                .push(format!("{name} = {{ sampler = {{ addressing = \"clamp_to_edge\" }} }}")),
        }
    }

    fn buffer(&mut self, name: &str, ty: &Type, shape: &str, is_input: bool) {
        let element = self.declare(ty).unwrap_or_else(|| {
            self.args.push(format!("{name} = {{ buffer = \"{name}\", reinterpret = true }}"));
            "uint16".to_owned()
        });
        let scalar =
            if let Type::Numeric(Element::Numeric(scalar, _)) = ty { Some(*scalar) } else { None };
        if is_input && scalar.is_some() {
            self.input.get_or_insert(name.to_owned());
        }
        let contents = match scalar {
            _ if !is_input => self.output(name, scalar.is_some_and(|scalar| scalar.is_float())),
            Some(scalar) if scalar.is_float() => "init = \"uniform(0, 1)\"".to_owned(),
            // Small enough to be an index, and to fit any type.
            Some(_) => "init = \"integers(0, 16)\"".to_owned(),
            None => "init = 0".to_owned(),
        };
        self.buffers
            .push(format!("{name} = {{ type = \"{element}\", shape = {shape}, {contents} }}"));
    }

    fn output(&mut self, name: &str, is_float: bool) -> String {
        if self.outputs.is_empty() {
            self.buffers.push(INIT_ADVICE.to_owned());
        }
        self.outputs.push((name.to_owned(), is_float));
        format!("init = 0, save = \"{name}.npy\"")
    }

    /// The name of `ty` in the job, with a struct's fields read from the source if they are plain.
    fn declare(&mut self, ty: &Type) -> Option<String> {
        let name = match ty {
            Type::Numeric(element) => return Some(element.to_string()),
            Type::Other(name) => name.trim_start_matches("struct "),
            Type::Any => return None,
        };
        if self.types.iter().all(|(known, _)| known != name) {
            let fields = struct_fields(self.source, name)?;
            for (ty, _) in
                fields.iter().filter(|(ty, _)| Element::from_name(ty).is_none() && ty != name)
            {
                self.declare(&Type::Other(ty.clone()))?;
            }
            self.types.push((
                name.to_owned(),
                fields.iter().map(|(ty, field)| format!("{ty} {field}")).collect(),
            ));
        }
        Some(name.to_owned())
    }

    fn render(mut self, prefix: &str) -> String {
        let table = |header: String, lines: &[String]| {
            if lines.is_empty() {
                String::new()
            } else {
                format!("\n{header}\n{}\n", lines.join("\n"))
            }
        };
        self.step.extend(
            (!self.args.is_empty()).then(|| format!("args = {{ {} }}", self.args.join(", "))),
        );
        let mut text = table(format!("[{prefix}params]"), &self.params);
        text.extend(self.types.iter().map(|(name, fields)| {
            table(format!("[{prefix}types.{name}]"), &[format!("fields = {fields:?}")])
        }));
        text += &table(format!("[{prefix}buffers]"), &self.buffers);
        text += &table(format!("[[{prefix}steps]]"), &self.step);
        for (name, is_float) in &self.outputs {
            let check = format!("[[{prefix}checks]]\nbuffer = \"{name}\"\n");
            if *is_float {
                text += &format!("\n{check}verify = \"finite()\"\n");
            }
            let example = format!(
                "{check}expect = \"2 * {} + 1\"\n{}",
                self.input.as_ref().unwrap_or(name),
                if *is_float { "tolerance = { rel = 1e-6 }" } else { "" }
            );
            text += &format!(
                "\n{CHECK_ADVICE}\n{}",
                example.lines().map(|line| format!("# {line}\n")).collect::<String>()
            );
        }
        text
    }
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("names are escaped")
}

/// The source from a kernel's name to the next kernel.
fn body<'s>(source: &'s str, kernel: &str) -> &'s str {
    let rest = regex(&format!(r"\b{}\s*\(", regex::escape(kernel)))
        .find(source)
        .map_or(source, |name| &source[name.end()..]);
    regex(r"(?m)^\s*(__)?kernel\b").split(rest).next().unwrap_or(rest)
}

/// How many axes of work-items the code asks about.
fn work_rank(code: &str) -> usize {
    let asked = regex(r"get_(?:global|local|group)_id\s*\(\s*([12])");
    asked.captures_iter(code).filter_map(|axis| axis[1].parse::<usize>().ok()).max().unwrap_or(0)
        + 1
}

/// The type and the declarator of each field. Running the job holds them against the compiler's.
fn struct_fields(source: &str, name: &str) -> Option<Vec<(String, String)>> {
    let code = regex(r"//.*|/\*(?s:.*?)\*/").replace_all(source, " ");
    let name = regex::escape(name);
    let found = regex(&format!(
        r"struct\s+{name}\s*\{{([^{{}}]*)\}}|typedef\s+struct\s*\w*\s*\{{([^{{}}]*)\}}\s*{name}\s*;"
    ))
    .captures(&code)?;
    let declaration = regex(
        r"^(?:struct\s+)?((?:unsigned\s+)?\w+)\s+(\w+(?:\[\d+\])*(?:\s*,\s*\w+(?:\[\d+\])*)*)$",
    );
    let mut fields = Vec::new();
    for line in found
        .get(1)
        .or(found.get(2))?
        .as_str()
        .split(';')
        .map(str::trim)
        .filter(|line| !line.is_empty())
    {
        let parts = declaration.captures(line)?;
        fields.extend(
            parts[2]
                .split(',')
                .map(|field| (parts[1].replace("unsigned ", "u"), field.trim().to_owned())),
        );
    }
    Some(fields)
}
