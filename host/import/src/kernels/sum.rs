//! Integer expressions as sums of products, which show the axes of an index.

/// Longer ones tell nothing about a shape.
const MOST_PARTS: usize = 16;

/// A number that is known only when the kernel runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symbol {
    /// The kernel's parameter at this position.
    Parameter(usize),
    /// A loop's variable, which stays below the parameter at this position.
    Counter(usize),
    /// `get_global_id` of this axis.
    Id(usize),
    /// `get_group_id` of this axis.
    Group(usize),
    /// `get_local_id` of this axis.
    LocalId(usize),
    /// `get_local_size` of this axis.
    GroupSize(usize),
    /// `get_global_size` of this axis.
    GlobalSize(usize),
}

/// Terms, each a constant times some symbols.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sum(pub Vec<(i64, Vec<Symbol>)>);

impl Sum {
    pub(super) fn constant(value: i64) -> Self {
        Self(Vec::from_iter((value != 0).then_some((value, Vec::new()))))
    }

    pub(super) fn of(symbol: Symbol) -> Self {
        Self(vec![(1, vec![symbol])])
    }

    /// The symbol that is all of it.
    pub(super) fn symbol(&self) -> Option<Symbol> {
        let [(1, symbols)] = &self.0[..] else { return None };
        symbols.first().copied().filter(|_| symbols.len() == 1)
    }

    /// Its value, if it has no symbol.
    pub(super) fn number(&self) -> Option<i64> {
        let add = |sum: i64, (scale, symbols): &(i64, Vec<_>)| {
            sum.checked_add(*scale).filter(|_| symbols.is_empty())
        };
        self.0.iter().try_fold(0, add)
    }

    /// Whether `symbol` is in one of its terms.
    pub fn has(&self, symbol: Symbol) -> bool {
        self.0.iter().any(|(_, symbols)| symbols.contains(&symbol))
    }

    pub(super) fn plus(&self, other: &Self) -> Option<Self> {
        let mut terms = [&self.0[..], &other.0].concat();
        terms.sort();
        if let [(1, first), (1, second)] = &terms[..]
            && let (&[Symbol::Group(axis), size], &[id]) = (&first[..], &second[..])
            && (size, id) == (Symbol::GroupSize(axis), Symbol::LocalId(axis))
        {
            return Some(Self::of(Symbol::Id(axis)));
        }
        (terms.len() <= MOST_PARTS).then_some(Self(terms))
    }

    pub(super) fn times(&self, other: &Self) -> Option<Self> {
        let mut pairs = self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a, b)));
        pairs.try_fold(Self::default(), |sum, (a, b)| {
            let mut symbols = [&a.1[..], &b.1].concat();
            symbols.sort();
            let scale = a.0.checked_mul(b.0).filter(|_| symbols.len() <= MOST_PARTS)?;
            sum.plus(&Self(vec![(scale, symbols)]))
        })
    }
}
