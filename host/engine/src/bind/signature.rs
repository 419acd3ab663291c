//! What a kernel's parameters take, with typedefs resolved.

use kernjob_array::Element;
use kernjob_expr::Result;
use kernjob_protocol::{self as protocol, Access, Space};

use super::Kernels;
use super::kernels::Found;
use crate::programs::{element_for_code, type_code};

/// A kernel as a job sees it.
#[derive(Clone, Debug)]
pub struct Signature {
    /// Its name.
    pub name: String,
    /// Its parameters.
    pub parameters: Vec<Parameter>,
    /// Its `reqd_work_group_size`.
    pub required_work_group_size: Option<[usize; 3]>,
}

/// One parameter of a kernel.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name, or its position where the program tells none.
    pub name: String,
    /// Its declaration, for messages.
    pub declared: String,
    /// What it takes.
    pub takes: Takes,
    /// Whether it points to `const`.
    pub is_const: bool,
}

/// What a parameter takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Takes {
    /// A scalar, a vector or a struct.
    Value(Type),
    /// A buffer or local memory.
    Pointer(Space, Type),
    /// An image, with the name of its type, such as `image2d_t`.
    Image(String, Option<Access>),
    /// A sampler.
    Sampler,
    /// The program carries no signature.
    Unknown,
}

/// The type of a value, or of what a pointer points to.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// A scalar or a vector.
    Numeric(Element),
    /// A struct or the like, as C spells it.
    Other(String),
    /// `void`, or a typedef in a program that has no source to ask.
    Any,
}

impl Type {
    fn named(name: &str) -> Self {
        let plain = name.trim_start_matches("atomic_").replace("unsigned ", "u");
        match Element::from_opencl_name(&plain) {
            Some(element) => Self::Numeric(element),
            None if name == "void" => Self::Any,
            None => Self::Other(name.to_owned()),
        }
    }
}

impl Parameter {
    fn new(position: usize, declared: Option<&protocol::Parameter>) -> Self {
        let name = declared
            .map(|declared| declared.name.clone())
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| format!("#{position}"));
        let Some(protocol::Parameter { type_name, space, access, is_const, .. }) = declared else {
            return Self { declared: name.clone(), name, takes: Takes::Unknown, is_const: false };
        };
        let is_qualifier = |word: &&str| {
            matches!(
                word.trim_start_matches('_'),
                "const" | "volatile" | "restrict" | "global" | "constant" | "local" | "private"
            )
        };
        let bare = type_name
            .split_whitespace()
            .filter(|word| !is_qualifier(word))
            .collect::<Vec<_>>()
            .join(" ");
        let takes = match (bare.strip_suffix('*'), space) {
            (Some(pointee), _) => {
                Takes::Pointer(space.unwrap_or(Space::Global), Type::named(pointee.trim()))
            }
            (None, _)
                if access.is_some()
                    || bare.starts_with("image") && bare.ends_with("_t") && space.is_some() =>
            {
                Takes::Image(bare.clone(), *access)
            }
            (None, _) if bare == "sampler_t" => Takes::Sampler,
            // A typedef of the pointer itself.
            (None, Some(space)) => {
                Takes::Pointer(*space, Type::Other(format!("__typeof__(*({bare})0)")))
            }
            (None, None) => Takes::Value(Type::named(&bare)),
        };
        let declared = match (&takes, bare.strip_suffix('*')) {
            (Takes::Pointer(space, _), Some(pointee)) => {
                format!(
                    "{}{} {} *{name}",
                    format!("{space:?}").to_lowercase(),
                    if *is_const && *space != Space::Constant { " const" } else { "" },
                    pointee.trim()
                )
            }
            _ => format!("{bare} {name}"),
        };
        let declared =
            declared.replace(&format!("#{position}"), &format!("(parameter {})", position + 1));
        Self { name, declared, takes, is_const: *is_const }
    }

    /// How a job gives it, where a buffer or a number will not do.
    pub(super) fn how_to_give(&self) -> Option<String> {
        Some(match &self.takes {
            Takes::Pointer(Space::Local, pointee) => {
                let each = if let Type::Numeric(element) = pointee {
                    format!("sizeof({element})")
                } else {
                    "4".to_owned()
                };
                format!(
                    "give its size in bytes in `args`: `{} = {{ local = \"256 * {each}\" }}`",
                    self.name
                )
            }
            Takes::Sampler => format!(
                "write in `args`: `{} = {{ sampler = {{ addressing = \"clamp\", filter = \"nearest\" }} }}`",
                self.name
            ),
            Takes::Image(..) => {
                "it takes a buffer with `image = { order = \"rgba\", channel = \"float\" }`"
                    .to_owned()
            }
            _ => return None,
        })
    }

    /// Whether the kernel promises not to write what it gets.
    pub(crate) fn only_reads(&self) -> bool {
        self.is_const
            || matches!(
                self.takes,
                Takes::Pointer(Space::Constant, _) | Takes::Image(_, Some(Access::ReadOnly))
            )
    }

    fn unresolved(&mut self) -> Option<&mut Type> {
        match &mut self.takes {
            Takes::Value(ty @ Type::Other(_)) | Takes::Pointer(_, ty @ Type::Other(_)) => Some(ty),
            _ => None,
        }
    }
}

impl Kernels<'_, '_> {
    pub(super) fn ask(
        &self,
        found: Found<'_>,
        questions: &[String],
    ) -> Result<std::result::Result<Vec<u64>, String>> {
        Ok(self.programs.ask(found.program, questions, &mut self.lease.borrow_mut())?)
    }

    /// The signature of every kernel.
    pub(crate) fn signatures(&self) -> Result<Vec<Signature>> {
        let signature = |found: Found<'_>| {
            let (name, required_work_group_size) =
                (found.kernel.name.clone(), found.kernel.required_work_group_size);
            Ok(Signature { name, parameters: self.parameters(found)?, required_work_group_size })
        };
        self.all().map(signature).collect()
    }

    /// The parameters of a kernel. Only a name that is not OpenCL's own costs a question.
    pub(super) fn parameters(&self, found: Found<'_>) -> Result<Vec<Parameter>> {
        let declared = found.kernel.parameters.iter().enumerate();
        let mut parameters: Vec<_> = declared
            .map(|(position, declared)| Parameter::new(position, declared.as_ref()))
            .collect();
        let mut unresolved: Vec<_> =
            parameters.iter_mut().filter_map(Parameter::unresolved).collect();
        let question =
            |ty: &Type| if let Type::Other(name) = ty { type_code(name) } else { String::new() };
        let mut questions: Vec<_> = unresolved.iter().map(|ty| question(ty)).collect();
        questions.sort();
        questions.dedup();
        if !questions.is_empty() {
            let answers = self.ask(found, &questions)?;
            for ty in &mut unresolved {
                let position = questions.partition_point(|asked| *asked < question(ty));
                match answers.as_ref().map(|answers| element_for_code(answers[position])) {
                    Ok(Some(element)) => **ty = Type::Numeric(element),
                    Err(complaint) if complaint.is_empty() => **ty = Type::Any,
                    Ok(None) | Err(_) => {}
                }
            }
        }
        Ok(parameters)
    }
}
