//! Guesses a job that runs: sizes that agree, random inputs, and outputs that are saved.

use kernjob_array::Element;
use kernjob_engine::{Parameter, Signature, Takes, Type};
use kernjob_import::kernels::{Kernel, Kernels};
use kernjob_import::write::{Keys, Tables, list, plain, section, string, table};
use kernjob_protocol::{Access, Space};

const INIT_ADVICE: &str = "# If the kernel writes every element of an output, remove its `init`.\n# An element that it leaves unwritten then fails the case.";
const CHECK_ADVICE: &str =
    "# Say what the result must be. A buffer's name means its initial contents:";

/// The table of the program.
pub(super) fn program(stem: &str, file: &str, defines: &[String]) -> String {
    let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let define = |define: &String| {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        (format!("defines.{}", string(name)), plain(value))
    };
    let keys = [("source".to_owned(), plain(file))].into_iter().chain(defines.iter().map(define));
    section(&format!("[programs.{name}]"), &keys.collect::<Vec<_>>()).trim_start().to_owned()
}

/// A drafted job.
pub(super) struct Job {
    pub text: String,
    /// Whether each kernel has a check that is not commented out.
    pub is_checked: bool,
}

/// The whole job, with a case for each kernel if there are several. The `signatures` are the
/// driver's; `kernels` adds what only the source tells.
pub(super) fn job(program: &str, signatures: &[Signature], kernels: &Kernels) -> Job {
    let mut job = Job { text: program.to_owned(), is_checked: true };
    for signature in signatures {
        let draft = Draft::new(signature, kernels.get(&signature.name));
        job.is_checked &= !draft.tables.checks.is_empty();
        job.text += &draft.write((signatures.len() > 1).then_some(&signature.name));
    }
    job
}

/// The tables for one kernel.
#[derive(Default)]
struct Draft<'a> {
    kernel: Option<&'a Kernel>,
    /// The name of the size that everything else is given in.
    size: String,
    tables: Tables,
    args: Vec<(String, String)>,
    /// The first buffer that the kernel only reads.
    input: Option<String>,
    /// Each buffer that the kernel may write, and whether it holds floats.
    outputs: Vec<(String, bool)>,
}

impl<'a> Draft<'a> {
    fn new(signature: &Signature, kernel: Option<&'a Kernel>) -> Self {
        let parameters = &signature.parameters;
        let is_integer = |parameter: &&Parameter| matches!(parameter.takes, Takes::Value(Type::Numeric(Element::Numeric(scalar, 1))) if !scalar.is_float() && scalar.size() > 1);
        let size = ["n", "size", "side", "job_size"].into_iter().find(|name| {
            parameters.iter().all(|parameter| parameter.name != *name || is_integer(&parameter))
        });
        let mut draft = Self { kernel, size: size.unwrap_or("n_").to_owned(), ..Self::default() };
        let required = signature.required_work_group_size;
        let rank = kernel.map_or(1, |kernel| kernel.rank).max(
            required.map_or(1, |sizes| sizes.iter().rposition(|&size| size > 1).unwrap_or(0) + 1),
        );
        // Two sizes on one axis are likely to be a matrix's.
        let buffer_rank = rank.max(parameters.iter().filter(is_integer).count().min(2));
        let side = [1024, 64, 16][buffer_rank - 1]
            .max(required.map_or(0, |sizes| sizes.iter().product::<usize>().min(256)));
        draft.tables.params.push((draft.size.clone(), side.to_string()));
        let size = string(&draft.size);
        let shapes = [size.clone(), list(vec![size.clone(); 2]), list(vec![size; 3])];
        draft.tables.step =
            vec![("kernel", string(&signature.name)), ("global", shapes[rank - 1].clone())];
        if required.is_none()
            && parameters
                .iter()
                .any(|parameter| matches!(parameter.takes, Takes::Pointer(Space::Local, _)))
        {
            draft.tables.step.push(("local", ["64", "[8, 8]", "[4, 4, 4]"][rank - 1].to_owned()));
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
            _ if is_size => self.args.push((name.clone(), string(&self.size))),
            Takes::Value(Type::Numeric(Element::Numeric(scalar, lanes))) => {
                let one = if scalar.is_float() { "1.0" } else { "1" }.to_owned();
                let value = if *lanes == 1 { one } else { list(vec![one; *lanes]) };
                self.tables.params.push((name.clone(), value));
            }
            Takes::Value(ty) => {
                self.declare(name, ty);
                self.pass(name, &[("fields", "{}".to_owned())]);
            }
            Takes::Pointer(Space::Local, ty) => {
                let size =
                    self.declare(name, ty).map_or("64".to_owned(), |ty| format!("sizeof({ty})"));
                self.pass(name, &[("local", string(&format!("64 * {size}")))]);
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
                let is_input = *access == Some(Access::ReadOnly);
                let contents = if is_input { random(true) } else { self.output(name, true) };
                let format = table(&[("order", string("rgba")), ("channel", string("float"))]);
                let keys = vec![("image", format), ("shape", shape.clone())];
                self.tables.buffers.push((name.clone(), [keys, contents].concat()));
            }
            Takes::Sampler | Takes::Unknown => {
                self.pass(name, &[("sampler", table(&[("addressing", string("clamp_to_edge"))]))]);
            }
        }
    }

    fn pass(&mut self, name: &str, keys: &[(&str, String)]) {
        self.args.push((name.to_owned(), table(keys)));
    }

    fn buffer(&mut self, name: &str, ty: &Type, shape: &str, is_input: bool) {
        let element = self.declare(name, ty).unwrap_or_else(|| {
            self.pass(name, &[("buffer", string(name)), ("reinterpret", true.to_string())]);
            "uint16".to_owned()
        });
        let scalar =
            if let Type::Numeric(Element::Numeric(scalar, _)) = ty { Some(*scalar) } else { None };
        if is_input && scalar.is_some() {
            self.input.get_or_insert(name.to_owned());
        }
        let contents = match scalar {
            _ if !is_input => self.output(name, scalar.is_some_and(|scalar| scalar.is_float())),
            Some(scalar) => random(scalar.is_float()),
            None => vec![("init", 0.to_string())],
        };
        let keys = vec![("type", string(&element)), ("shape", shape.to_owned())];
        self.tables.buffers.push((name.to_owned(), [keys, contents].concat()));
    }

    fn output(&mut self, name: &str, is_float: bool) -> Keys {
        self.outputs.push((name.to_owned(), is_float));
        if is_float {
            self.tables.checks.push(vec![("buffer", string(name)), ("verify", string("finite()"))]);
        }
        vec![("init", 0.to_string()), ("save", string(&format!("{name}.npy")))]
    }

    /// The name in the job of `ty`, which `parameter` has or points to, if a job can describe it.
    fn declare(&mut self, parameter: &str, ty: &Type) -> Option<String> {
        match ty {
            Type::Numeric(element) => Some(element.to_string()),
            Type::Any => None,
            Type::Other(spelt) => {
                let own = self.kernel?.parameters.iter().find(|own| own.name == parameter)?;
                let Some(Element::Struct(layout)) = &own.ty.element else { return None };
                // A value finds its type by the driver's name for it, if that is a name.
                let name = if spelt.contains('(') { &layout.name } else { spelt };
                let name = name.trim_start_matches("struct ");
                self.tables.declare(name, layout);
                Some(name.to_owned())
            }
        }
    }

    fn write(mut self, case: Option<&str>) -> String {
        self.tables.step.extend((!self.args.is_empty()).then(|| ("args", table(&self.args))));
        let mut text = self.tables.write(case);
        text.extend(self.outputs.first().map(|_| format!("\n{INIT_ADVICE}\n")));
        for (name, is_float) in &self.outputs {
            let formula = format!("2 * {} + 1", self.input.as_ref().unwrap_or(name));
            let mut keys = vec![("buffer", string(name)), ("expect", string(&formula))];
            keys.extend(is_float.then(|| ("tolerance", "{ rel = 1e-6 }".to_owned())));
            let example = section(case.map_or("[[checks]]", |_| "[[cases.checks]]"), &keys);
            text += &format!("\n{CHECK_ADVICE}{}\n", example.trim_end().replace('\n', "\n# "));
        }
        text
    }
}

/// The integers are small enough to be an index, and to fit any type.
fn random(is_float: bool) -> Keys {
    vec![("init", string(if is_float { "uniform(0, 1)" } else { "integers(0, 16)" }))]
}
