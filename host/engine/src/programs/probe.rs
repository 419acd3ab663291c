//! Asks the device's compiler about a program's types and macros, by adding a kernel that writes the answers.

use std::collections::BTreeSet;
use std::time::Instant;

use kernjob_array::{Element, Scalar};
use kernjob_cache::Key;
use kernjob_clc::Macro;
use kernjob_protocol::{Argument, Code, Id, NdRange, Request, Unit};
use kernjob_protocol::{Transport, WorkerError};

use super::request::driver_key;
use super::{Order, Programs, compile};
use crate::stop::Result;
use kernjob_devices::{BUILD_LIMIT, Lease};

const KERNEL: &str = "kernjob_probe";
/// The room for the value of one macro, on average.
const MACRO_BYTES: usize = 64;
/// The embedded profile need not have `long`.
const INT64: &str = "#if !defined(__EMBEDDED_PROFILE__) || defined(cles_khr_int64)\n\
    #define KERNJOB_INT64(x) x\n#else\n#define KERNJOB_INT64(x) 0\n#endif\n";

/// A C expression that tells which scalar or vector type `c_type` is, for [`element_for_code`].
pub(crate) fn type_code(c_type: &str) -> String {
    format!("KERNJOB_CODE({c_type})")
}

/// Nothing for a struct, or any other type that has no OpenCL name.
pub(crate) fn element_for_code(code: u64) -> Option<Element> {
    Element::all_numeric().nth((code as usize).checked_sub(1)?)
}

fn probe_source(questions: &[String]) -> String {
    let term = |(code, element): (usize, Element)| {
        let test = format!("{code} * __builtin_types_compatible_p(T, {element})");
        match element {
            Element::Numeric(Scalar::Double, _) => format!("KERNJOB_FP64({test})"),
            Element::Numeric(Scalar::Long | Scalar::Ulong, _) => format!("KERNJOB_INT64({test})"),
            Element::Numeric(Scalar::Half, 2..) => format!("KERNJOB_FP16({test})"),
            _ => test,
        }
    };
    let terms: Vec<_> = (1..).zip(Element::all_numeric()).map(term).collect();
    let optional = |extension: &str, name: &str| {
        format!(
            "#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n#define {name}(x) x\n#else\n#define {name}(x) 0\n#endif\n"
        )
    };
    let answers = questions
        .iter()
        .enumerate()
        .map(|(index, question)| format!("kernjob_out[{index}] = {question};\n"));
    format!(
        "\n#line 1 \"{KERNEL}\"\n{}{}{}{INT64}#define KERNJOB_CODE(T) (__builtin_types_compatible_p(T, signed char) + {})\n\
         __kernel void {KERNEL}(__global unsigned int *kernjob_out) {{\n{}}}\n",
        Scalar::OPENCL.map(|scalar| format!("#undef {scalar}\n")).concat(),
        optional("cl_khr_fp64", "KERNJOB_FP64"),
        optional("cl_khr_fp16", "KERNJOB_FP16"),
        terms.join(" + "),
        answers.collect::<String>(),
    )
}

impl Programs<'_> {
    /// The values of constant C expressions at the end of a program's source. The inner error is
    /// the compiler's complaint, or empty where there is no source to ask.
    pub(crate) fn ask(
        &self,
        index: usize,
        questions: &[String],
        lease: &mut Lease<'_>,
    ) -> Result<Result<Vec<u64>, String>> {
        let Order { code: Code::Source(units), key, .. } = Order::new(self.all, index, self.device)
        else {
            return Ok(Err(String::new()));
        };
        // The kernel that has these types may be in any of the linked units.
        let probes = (0..units.len()).map(|position| {
            let mut units = units.clone();
            units[position].text += &probe_source(questions);
            units[position].options += " -w";
            units
        });
        let key = key.map(|key| Key::new("probe", &(key, questions)));
        self.answers(index, key, probes, questions.len(), lease)
    }

    /// What the device's compiler has for the macros `names` under these `options`.
    pub(super) fn macros(
        &self,
        index: usize,
        names: BTreeSet<String>,
        options: &str,
        lease: &mut Lease<'_>,
    ) -> Result<Result<Vec<Macro>, String>> {
        if names.is_empty() {
            return Ok(Ok(Vec::new()));
        }
        let line = |name| format!("#ifdef {name}\n\"=\" KERNJOB_TEXT({name})\n#endif\n\"\\n\"\n");
        let (lines, count) =
            (String::from_iter(names.iter().map(line)), MACRO_BYTES * (names.len() + 8));
        let text = format!(
            "#define KERNJOB_QUOTE(x) #x\n#define KERNJOB_TEXT(x) KERNJOB_QUOTE(x)\n__constant char kernjob_text[] =\n{lines};\n\
             __kernel void {KERNEL}(__global unsigned int *kernjob_out) {{\n\
             for (int i = 0; i < {count}; i++) kernjob_out[i] = i < sizeof(kernjob_text) ? kernjob_text[i] : 0;\n}}\n"
        );
        let unit =
            Unit { text, options: format!("{options} -w"), include: Vec::new(), headers: None };
        let key = Key::new("macros", &(&unit, driver_key(self.device)));
        let answers = self.answers(index, Some(key), [vec![unit]], count, lease)?;
        Ok(answers.map(|bytes| {
            let text: String = bytes.into_iter().map(|byte| char::from(byte as u8)).collect();
            let values = text.lines().map(|line| line.strip_prefix('=').map(str::to_owned));
            names.into_iter().zip(values).collect()
        }))
    }

    /// The `count` numbers from the first of the `probes` that builds.
    fn answers(
        &self,
        index: usize,
        key: Option<Key>,
        probes: impl IntoIterator<Item = Vec<Unit>>,
        count: usize,
        lease: &mut Lease<'_>,
    ) -> Result<Result<Vec<u64>, String>> {
        if let Some(answers) = key.and_then(|key| {
            lease.programs.answers.get(&key).cloned().or_else(|| self.cache.load(key))
        }) {
            return Ok(Ok(answers));
        }
        let mut complaint = String::new();
        for (position, units) in probes.into_iter().enumerate() {
            let lost = |error, lease: &mut Lease<'_>| self.lost(&self.all[index], &error, lease);
            match compile(Code::Source(units), lease).map_err(|error| lost(error, lease))? {
                Ok((program, _)) => {
                    let answers = run(program, count, &mut *lease.worker)
                        .map_err(|error| lost(error, lease))?;
                    if let Some(key) = key {
                        self.cache.save(key, &answers);
                        lease.programs.answers.insert(key, answers.clone());
                    }
                    return Ok(Ok(answers));
                }
                Err(log) if position == 0 => complaint = first_complaint(&log),
                Err(_) => {}
            }
        }
        Ok(Err(complaint))
    }
}

pub(super) fn first_complaint(log: &str) -> String {
    let line = log.lines().find(|line| line.contains("error")).unwrap_or(log);
    line.rsplit(": ").next().unwrap_or(line).to_owned()
}

fn run(program: Id, count: usize, worker: &mut dyn Transport) -> Result<Vec<u64>, WorkerError> {
    let (kernel, buffer, len) = (worker.new_id(), worker.new_id(), count * size_of::<u32>());
    let started = Instant::now();
    let deadline = worker.set_deadline(started + BUILD_LIMIT);
    for request in [
        Request::Allocate { id: buffer, size: len },
        Request::Kernel { id: kernel, program, name: KERNEL.to_owned() },
        Request::Argument { kernel, index: 0, value: Argument::Object(buffer) },
        Request::Launch { kernel, range: NdRange { global: vec![1], local: None, offset: None } },
        Request::Read { buffer, offset: 0, len },
        Request::Release(kernel),
        Request::Release(buffer),
        Request::Release(program),
    ] {
        worker.send(&request)?;
    }
    let bytes = Some(worker.receive_bytes()?)
        .filter(|bytes| bytes.len() == len)
        .ok_or(WorkerError::Garbled)?;
    worker.set_deadline(deadline + started.elapsed());
    Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).map(u64::from).collect())
}
