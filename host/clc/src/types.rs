//! Types, as Clang spells them.

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[expect(missing_docs, reason = "the names are OpenCL's")]
pub enum Space {
    Private,
    Global,
    Local,
    Constant,
    Generic,
}

/// The type of an expression or a declaration.
#[derive(Clone, Debug, Default)]
pub struct Type {
    /// As the source has it, with address spaces spelt out.
    pub written: String,
    /// With the outermost typedefs resolved, and without attributes.
    pub resolved: String,
    /// For a vector, its number of lanes; otherwise 1.
    pub lanes: usize,
}

impl Type {
    pub(crate) fn new(written: String, resolved: Option<String>) -> Self {
        let (mut resolved, mut lanes) = (resolved.unwrap_or_else(|| written.clone()), 1);
        if let Some((before, after)) = resolved.split_once(" __attribute__((ext_vector_type(")
            && let Some((count, after)) = after.split_once(")))")
        {
            lanes = if after.contains(['*', '[']) { 1 } else { count.parse().unwrap_or(1) };
            resolved = format!("{before}{after}");
        }
        // An unnamed struct is called after its place, which may hold any character.
        if let Some(start) = ["(unnamed", "(anonymous"].iter().find_map(|word| resolved.find(word))
            && let Some(len) = resolved[start..].find(')')
        {
            resolved.replace_range(start..=start + len, "unnamed");
        }
        Self { written, resolved, lanes }
    }

    /// The part that qualifies the value itself, and not what it points to.
    fn own(&self) -> &str {
        self.resolved.rsplit('*').next().unwrap_or_default()
    }

    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c: char| !c.is_alphanumeric() && c != '_')
    }

    fn space_in(text: &str) -> Option<Space> {
        Self::words(text).find_map(|word| match word {
            "__global" => Some(Space::Global),
            "__local" => Some(Space::Local),
            "__constant" => Some(Space::Constant),
            "__generic" => Some(Space::Generic),
            "__private" => Some(Space::Private),
            _ => None,
        })
    }

    /// Whether it is an array, of whatever.
    pub fn is_array(&self) -> bool {
        self.len().is_some()
    }

    /// For an array, its first size; 0 where that is not given.
    #[expect(clippy::len_without_is_empty, reason = "it is not a collection")]
    pub fn len(&self) -> Option<usize> {
        let (before, after) = self.own().split_once('[')?;
        // In `float (*p)[4]` the brackets belong to what is pointed to.
        (!before.contains(')')).then(|| after.split(']').next()?.parse().ok().or(Some(0)))?
    }

    /// Whether it is a pointer.
    pub fn is_pointer(&self) -> bool {
        self.resolved.contains('*') && !self.is_array()
    }

    /// Whether it is an image.
    pub fn is_image(&self) -> bool {
        Self::words(self.own()).any(|word| {
            word.starts_with("image")
                && word.ends_with("_t")
                && word[5..].starts_with(['1', '2', '3'])
        })
    }

    /// Whether `word` is among those of the value itself, as `volatile` or `sampler_t` may be.
    pub fn has(&self, word: &str) -> bool {
        Self::words(self.own()).any(|own| own == word)
    }

    /// Whether it is an integer, or a vector of them.
    pub fn is_integer(&self) -> bool {
        !self.is_array()
            && ["char", "short", "int", "long", "bool"].iter().any(|word| self.has(word))
    }

    /// Where an object of this type lies.
    pub fn space(&self) -> Space {
        Self::space_in(self.own()).unwrap_or(Space::Private)
    }

    /// Where a pointer of this type points.
    pub fn target_space(&self) -> Space {
        self.resolved.rsplit('*').nth(1).and_then(Self::space_in).unwrap_or(Space::Private)
    }

    /// Whether a pointer of this type points to `const`.
    pub fn points_to_const(&self) -> bool {
        self.resolved
            .rsplit('*')
            .nth(1)
            .is_some_and(|target| Self::words(target).any(|word| word == "const"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pointers_and_arrays_are_told_apart() {
        let of = |text: &str| Type::new(text.to_owned(), None);
        let row = of("__local float (*__private)[16]");
        assert!(
            row.is_pointer() && row.target_space() == Space::Local && row.space() == Space::Private
        );
        assert_eq!(of("__global int *__private[3]").len(), Some(3));
        assert_eq!(of("float __global __attribute__((ext_vector_type(4)))").lanes, 4);
        assert!(of("__global struct (unnamed struct at a*b.cl:1:2)").space() == Space::Global);
        assert!(
            !of("const __global int *").is_integer()
                && of("const __global int *").points_to_const()
        );
    }
}
