//! What a device's compiler makes of OpenCL C: its version, extensions and macros.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

/// Drivers give these different values, so they stay names.
const OPAQUE_MACROS: [&str; 12] = [
    "LOCAL_MEM_FENCE",
    "GLOBAL_MEM_FENCE",
    "IMAGE_MEM_FENCE",
    "ADDRESS_NONE",
    "ADDRESS_CLAMP_TO_EDGE",
    "ADDRESS_CLAMP",
    "ADDRESS_REPEAT",
    "ADDRESS_MIRRORED_REPEAT",
    "NORMALIZED_COORDS_FALSE",
    "NORMALIZED_COORDS_TRUE",
    "FILTER_NEAREST",
    "FILTER_LINEAR",
];

/// A name, with its value if it is defined.
pub type Macro = (String, Option<String>);

/// The language as one device has it.
#[derive(Clone, Debug)]
pub struct Dialect {
    /// Such as `CL1.2`.
    pub standard: String,
    /// Its extensions and features, such as `cl_khr_fp64`.
    pub extensions: Vec<String>,
    /// Whether its addresses have 64 bits.
    pub is_64_bit: bool,
    /// The macros that it was asked about.
    pub macros: Vec<Macro>,
}

/// OpenCL C 1.2, with `double` and `half`.
impl Default for Dialect {
    fn default() -> Self {
        let extensions = ["all".to_owned()].into();
        Self { standard: "CL1.2".to_owned(), extensions, is_64_bit: true, macros: Vec::new() }
    }
}

impl Dialect {
    pub(crate) fn arguments(&self) -> Vec<String> {
        let extensions: String = self.extensions.iter().map(|name| format!(",+{name}")).collect();
        vec![
            format!("--target={}", if self.is_64_bit { "spir64" } else { "spir" }),
            format!("-cl-std={}", self.standard),
            "-Xclang".to_owned(),
            format!("-cl-ext=-all{extensions}"),
        ]
    }

    /// Directives that put the device's macros in the place of Clang's.
    pub(crate) fn prelude(&self) -> String {
        let own = self.macros.iter().map(|(name, value)| match value {
            // PoCL renames each built-in with a macro.
            Some(value) if value.trim_start_matches("_cl_") == name => {
                format!("#ifndef {name}\n#define {name} {name}\n#endif\n")
            }
            Some(value) => format!("#undef {name}\n#define {name} {value}\n"),
            None => format!("#undef {name}\n"),
        });
        own.chain(
            OPAQUE_MACROS.map(|name| format!("#undef CLK_{name}\n#define CLK_{name} CLK_{name}\n")),
        )
        .collect()
    }
}

/// The macros in `texts` whose values may differ from one device to the next.
pub fn tested_macros<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> BTreeSet<String> {
    fn pattern(text: &str) -> Regex {
        Regex::new(text).expect("the pattern is valid")
    }
    static CONDITION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^[ \t]*#[ \t]*(?:el)?if(?:n?def)?((?:.*\\\r?\n)*.*)"));
    static DEFINITION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"#[ \t]*define[ \t]+([A-Za-z0-9_]+)"));
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"/\*.*?\*/|//.*|[0-9][A-Za-z0-9_]*|([A-Za-z_][A-Za-z0-9_]*)"));
    static VERSION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(__OPENCL_(?:C_)?VERSION__|FP_ILOGB(?:0|NAN))"));
    let found = |pattern: &'static Regex, text: &'a str| {
        pattern.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
    };
    let all = |pattern| texts.clone().flat_map(move |text| found(pattern, text));
    // The source's own macros, such as its include guards, are none of the driver's.
    let own: BTreeSet<_> = all(&DEFINITION).collect();
    let tested = all(&CONDITION).flat_map(|condition| found(&WORD, condition));
    let is_asked =
        |name: &&str| *name != "defined" && !name.starts_with("__has_") && !own.contains(name);
    tested.filter(is_asked).chain(all(&VERSION)).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_a_driver_could_define_is_asked() {
        let source = "#ifndef GUARD\n#define GUARD\n# if defined(cl_khr_fp16) && \\\n N > 0x1f // WHY\n#elif __has_include(<a>)\nint v = __OPENCL_VERSION__;";
        let asked = super::tested_macros([source].into_iter());
        assert_eq!(Vec::from_iter(asked), ["N", "__OPENCL_VERSION__", "a", "cl_khr_fp16"]);
    }
}
