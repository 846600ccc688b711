//! Reductions and scans across a subgroup. A device may combine the lanes in any order.

use super::Operation;
use super::addends::{Addends, digits, exactly, grain, number};
use super::estimate::Estimate;
use super::precision::Precision;
use super::subgroup::Across;
use crate::lift::{Argument, combine};
use crate::value::{History, Leaf, Value};
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use spirv::{GroupOperation, Op};
use std::borrow::Cow;

/// What some lanes come to. It begins as the operation's identity.
trait Total: Clone {
    /// `estimate` is that of a computed float.
    fn take(&mut self, set: &Allowed, estimate: Option<&Estimate>);
    fn result(&self) -> (Allowed, History);
}

impl Operation<'_> {
    /// An operand as the instruction may see it, with all that a computed float may come to.
    pub(super) fn as_seen(&self, Argument { leaf, scalar }: &Argument) -> Argument {
        let (env, places) = (self.env(), 0..leaf.column.len());
        let leaf = match scalar.format() {
            _ if self.is_relaxed() => Leaf::uniform(Allowed::Any),
            None => leaf.clone(),
            Some(format) => {
                let outcomes = |place| match leaf.estimate_at(place) {
                    Some(_) => {
                        Estimate::operand(&leaf.at(place), leaf.estimate_at(place), Precision::usual(format)).allowed()
                    }
                    None => leaf.at(place).into_owned(),
                };
                env.loosen(places.map(outcomes).collect::<Column>().into(), format, true)
            }
        };
        Argument { leaf, scalar: *scalar }
    }

    pub(super) fn reduction(&mut self, across: Across) -> Option<Value> {
        let (opcode, scalar, cluster) = (self.opcode(), self.result[0], self.cluster(1, across));
        let scan = Scan { across, cluster, operation: self.group_operation()? };
        let component = |one: &Argument| {
            let seen = self.as_seen(one).leaf;
            let Some(format) = scalar.format() else { return scan.of(Bits::identity(opcode, scalar), &seen, &seen) };
            let leaf = match opcode {
                Op::GroupNonUniformFAdd => scan.of(Arithmetic::new(Exactness::NO_TERMS, format), &seen, &one.leaf),
                Op::GroupNonUniformFMul => scan.of(Arithmetic::new(Exactness::NO_FACTORS, format), &seen, &one.leaf),
                _ => scan.of(Extreme::new(opcode == Op::GroupNonUniformFMax, format), &seen, &seen),
            };
            let is_fed_onward = self.instruction.result_id.is_some_and(|id| self.context.is_fed_onward(id));
            leaf.map(|leaf| self.env().loosen(if is_fed_onward { leaf } else { leaf.into_given() }, format, true))
        };
        self.operands[0].iter().map(component).collect()
    }
}

#[derive(Clone, Copy)]
struct Scan<'t> {
    across: Across<'t>,
    cluster: u32,
    operation: GroupOperation,
}

impl Scan<'_> {
    /// `None` for a partitioned operation.
    fn of(self, identity: impl Total, sets: &Leaf, estimates: &Leaf) -> Option<Leaf> {
        use GroupOperation::{ClusteredReduce, ExclusiveScan, InclusiveScan, Reduce};
        [Reduce, InclusiveScan, ExclusiveScan, ClusteredReduce].contains(&self.operation).then_some(())?;
        let mut results = vec![(Allowed::Any, History::default()); self.across.count];
        let tangles = self.across.tangles.iter();
        for lanes in tangles.flat_map(|tangle| tangle.lanes.chunk_by(|a, b| a.0 / self.cluster == b.0 / self.cluster)) {
            let mut total = identity.clone();
            for &(_, place) in lanes {
                if self.operation == ExclusiveScan {
                    results[place] = total.result();
                }
                total.take(&sets.at(place), estimates.estimate_at(place));
                if self.operation == InclusiveScan {
                    results[place] = total.result();
                }
            }
            if matches!(self.operation, Reduce | ClusteredReduce) {
                let whole = total.result();
                lanes.iter().for_each(|(_, place)| results[*place] = whole.clone());
            }
        }
        let (sets, histories): (Vec<Allowed>, Vec<History>) = results.into_iter().unzip();
        Some(Leaf::from(sets.into_iter().collect::<Column>()).with_histories(histories.into_iter()))
    }
}

/// Of integers or bools.
#[derive(Clone)]
struct Bits {
    opcode: Op,
    scalar: Scalar,
    total: Allowed,
}

impl Bits {
    fn identity(opcode: Op, scalar: Scalar) -> Self {
        let identity = match opcode {
            Op::GroupNonUniformIMul => 1,
            Op::GroupNonUniformUMin | Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => scalar.mask(),
            Op::GroupNonUniformSMin => scalar.sign_bit() - 1,
            Op::GroupNonUniformSMax => scalar.sign_bit(),
            _ => 0,
        };
        Self { opcode, scalar, total: Allowed::Exact(identity) }
    }

    fn combined(&self, a: u64, b: u64) -> Allowed {
        let signed = |bits: &u64| self.scalar.sign_extend(*bits);
        let bits = match self.opcode {
            Op::GroupNonUniformIAdd => a.wrapping_add(b),
            Op::GroupNonUniformIMul => a.wrapping_mul(b),
            Op::GroupNonUniformUMin => a.min(b),
            Op::GroupNonUniformUMax => a.max(b),
            Op::GroupNonUniformSMin => std::cmp::min_by_key(a, b, signed),
            Op::GroupNonUniformSMax => std::cmp::max_by_key(a, b, signed),
            Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => a & b,
            Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => a | b,
            _ => a ^ b,
        };
        Allowed::Exact(bits & self.scalar.mask())
    }
}

impl Total for Bits {
    fn take(&mut self, set: &Allowed, _: Option<&Estimate>) {
        self.total = match (self.total.exact(), set.exact()) {
            (Some(a), Some(b)) => self.combined(a, b),
            _ => {
                let both = [&self.total, set].into_iter().map(|one| (Cow::Borrowed(one), self.scalar));
                combine(both, &|v| Ok(self.combined(v[0], v[1]))).and_then(Result::ok).unwrap_or(Allowed::Any)
            }
        };
    }

    fn result(&self) -> (Allowed, History) {
        (self.total.clone(), History::default())
    }
}

/// A float sum or product.
#[derive(Clone)]
struct Arithmetic {
    format: FloatFormat,
    exactness: Exactness,
    /// The result, as long as no order rounds.
    exact: f64,
    estimate: Option<Estimate>,
}

#[derive(Clone, Copy)]
enum Exactness {
    Sum(Addends),
    /// The products of the factors' odd parts, of the magnitudes above one, and of those below.
    Product {
        odd: f64,
        large: f64,
        small: f64,
    },
}

impl Exactness {
    const NO_TERMS: Self = Self::Sum(Addends::NONE);
    const NO_FACTORS: Self = Self::Product { odd: 1.0, large: 1.0, small: 1.0 };

    fn with(self, operand: Option<f64>) -> Self {
        match (self, operand.map(f64::abs)) {
            (Self::Sum(addends), _) => Self::Sum(addends.with_number(operand)),
            (_, Some(0.0)) => self,
            (Self::Product { odd, large, small }, Some(size)) => Self::Product {
                odd: odd * (size / grain(size)),
                large: large * size.max(1.0),
                small: small * size.min(1.0),
            },
            (Self::Product { large, small, .. }, None) => Self::Product { odd: f64::INFINITY, large, small },
        }
    }

    fn holds(self, format: FloatFormat) -> bool {
        match self {
            Self::Sum(addends) => addends.never_round(format),
            Self::Product { odd, large, small } => {
                odd < libm::scalbn(1.0, digits(format))
                    && large <= format.to_f64(format.max_finite())
                    && small >= format.to_f64(format.min_normal())
            }
        }
    }
}

impl Arithmetic {
    fn new(exactness: Exactness, format: FloatFormat) -> Self {
        Self {
            format,
            exactness,
            exact: if matches!(exactness, Exactness::Sum(_)) { 0.0 } else { 1.0 },
            estimate: None,
        }
    }
}

impl Total for Arithmetic {
    fn take(&mut self, set: &Allowed, estimate: Option<&Estimate>) {
        let (value, own) = (number(set, self.format), Estimate::operand(set, estimate, Precision::usual(self.format)));
        self.exactness = self.exactness.with(value);
        let value = value.unwrap_or(f64::NAN);
        (self.exact, self.estimate) = match self.exactness {
            Exactness::Sum(_) => (self.exact + value, Some(self.estimate.map_or(own, |before| before + own))),
            Exactness::Product { .. } => (self.exact * value, Some(self.estimate.map_or(own, |before| before * own))),
        };
    }

    fn result(&self) -> (Allowed, History) {
        match self.estimate.filter(|_| !self.exactness.holds(self.format)) {
            Some(estimate) => (estimate.allowed(), estimate.into()),
            None => (exactly(self.exact, self.format), History::default()),
        }
    }
}

/// A float minimum or maximum. It is one of the operands, and passes over NaNs.
#[derive(Clone)]
struct Extreme {
    format: FloatFormat,
    /// -1 for a maximum, which is then a minimum too.
    direction: f64,
    /// Each operand that may be the least, with the least that it may be.
    candidates: Vec<(f64, Allowed)>,
    /// Some operand is surely no greater.
    bound: f64,
    has_nan: bool,
    is_poison: bool,
}

impl Extreme {
    fn new(is_maximum: bool, format: FloatFormat) -> Self {
        let direction = if is_maximum { -1.0 } else { 1.0 };
        Self { format, direction, candidates: Vec::new(), bound: f64::INFINITY, has_nan: false, is_poison: false }
    }
}

impl Total for Extreme {
    fn take(&mut self, set: &Allowed, _: Option<&Estimate>) {
        let nans = Allowed::any_nan(self.format);
        if set.overlaps(&nans) {
            self.has_nan = true;
            self.is_poison |= !set.is_subset_of(&nans);
            return;
        }
        let ends =
            set.ranges().flat_map(|(low, high)| [low, high]).map(|bits| self.direction * self.format.to_f64(bits));
        let (least, most) =
            ends.fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), end| (least.min(end), most.max(end)));
        self.bound = self.bound.min(most);
        self.candidates.push((least, set.clone()));
        self.candidates.retain(|(least, _)| *least <= self.bound);
    }

    fn result(&self) -> (Allowed, History) {
        let identity = Allowed::Exact(self.format.with_sign(self.format.infinity(), self.direction < 0.0));
        let result = match self.candidates.iter().map(|(_, set)| set.clone()).reduce(|all, one| all.union(&one)) {
            _ if self.is_poison => Allowed::Any,
            Some(one_of) => one_of,
            // "If all Value(s) that are used by the current invocation are NaN, then the result is an undefined value."
            None if self.has_nan => Allowed::Any,
            None => identity,
        };
        (result, History::default())
    }
}
