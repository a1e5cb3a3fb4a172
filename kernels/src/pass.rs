//! Passes: equations that give some values at each point of a box, from arrays that are read around that point.
//!
//! A [`Pass`] is put together at run time from [`Operator`]s. A GPU compiles it as one kernel. The CPU has each operator
//! compiled on its own, and calls them in turn along a row. So a scheme's choices add up in its code, and do not multiply.

use std::array;

use crate::graph::Listing;
use crate::{Expr, Function, Precision};

/// The arguments of an [`Operator`], which it takes in their order.
#[derive(Default)]
pub struct Arguments {
    given: Vec<Expr>,
    taken: usize,
}

impl Arguments {
    /// The next one. When an operator's arguments are being counted, there is no last.
    pub fn one(&mut self) -> Expr {
        self.taken += 1;
        self.given.get(self.taken - 1).copied().unwrap_or_else(|| Expr::input(self.taken.to_string()))
    }

    /// The next `N`.
    pub fn array<const N: usize>(&mut self) -> [Expr; N] {
        array::from_fn(|_| self.one())
    }

    /// The next `count`.
    pub fn list(&mut self, count: usize) -> Vec<Expr> {
        (0..count).map(|_| self.one()).collect()
    }
}

/// A function of a few values. `simd/build.rs` must list it for the CPU.
#[derive(Clone, Copy, Debug)]
pub struct Operator {
    name: &'static str,
    variant: usize,
    equations: fn(&mut Arguments, usize) -> Vec<Expr>,
}

impl Operator {
    /// The first variant of some equations, which are given the variant's number.
    pub const fn new(name: &'static str, equations: fn(&mut Arguments, usize) -> Vec<Expr>) -> Self {
        Self { name, variant: 0, equations }
    }

    /// Another variant, such as that for a number of dimensions.
    pub const fn variant(self, variant: usize) -> Self {
        Self { variant, ..self }
    }

    /// What tells it from all others.
    pub fn name(self) -> String {
        format!("{}_{}", self.name, self.variant)
    }

    /// The numbers of its arguments and of its results.
    pub fn arity(self) -> [usize; 2] {
        let mut arguments = Arguments::default();
        let mut results = 0;
        Listing::record(|| {
            results = (self.equations)(&mut arguments, self.variant).len();
            Vec::new()
        });
        [arguments.taken, results]
    }

    /// It as a function of one array.
    pub fn function(self) -> Function {
        let [count, _] = self.arity();
        Function::record(self.name(), Precision::F64, |inputs| self.apply(inputs.list("values", count)))
    }

    fn apply(self, given: Vec<Expr>) -> Vec<Expr> {
        (self.equations)(&mut Arguments { given, taken: 0 }, self.variant)
    }
}

/// A value that a pass has at each point. Its number is its place in [`Pass::origins`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub usize);

/// An array that a pass reads, by its place in the list that a run is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input(pub usize);

/// Where a slot's value comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// An array, so many points away along each of the pass's axes.
    Read(Input, [isize; 3]),
    /// The constant of this number, among those that a run is given.
    Constant(usize),
    /// A number that never changes.
    Literal(f64),
    /// A [`Call`].
    Result,
}

/// One use of an operator.
#[derive(Clone, Debug)]
pub struct Call {
    /// What is computed.
    pub operator: Operator,
    /// What it takes.
    pub arguments: Vec<Slot>,
    /// What it gives.
    pub results: Vec<Slot>,
}

/// See the [module](self).
#[derive(Clone, Debug, Default)]
pub struct Pass {
    /// What tells it from all others. It is part of a file name.
    pub name: String,
    /// The number of arrays that it reads.
    pub inputs: usize,
    /// The number of its constants.
    pub constants: usize,
    /// For each slot, where its value comes from.
    pub origins: Vec<Origin>,
    /// The calls, in an order in which they can run.
    pub calls: Vec<Call>,
    /// The value for each array that it writes.
    pub outputs: Vec<Slot>,
}

impl Pass {
    /// Records `wiring`, which asks for the inputs and constants in their order, and returns the outputs.
    /// Equal calls are made once, and those that no output needs are dropped.
    pub fn record(name: impl Into<String>, wiring: impl FnOnce(&mut Self) -> Vec<Slot>) -> Self {
        let mut pass = Self { name: name.into(), ..Self::default() };
        pass.outputs = wiring(&mut pass);
        let mut needed = pass.outputs.clone();
        pass.calls.reverse();
        pass.calls.retain(|call| {
            let is_needed = call.results.iter().any(|result| needed.contains(result));
            needed.extend(call.arguments.iter().filter(|_| is_needed));
            is_needed
        });
        pass.calls.reverse();
        pass
    }

    /// The next array.
    pub fn input(&mut self) -> Input {
        self.inputs += 1;
        Input(self.inputs - 1)
    }

    /// The next `count` arrays.
    pub fn inputs(&mut self, count: usize) -> Vec<Input> {
        (0..count).map(|_| self.input()).collect()
    }

    /// The next array, at the point itself.
    pub fn value(&mut self) -> Slot {
        let input = self.input();
        self.read(input, 0, 0)
    }

    /// The next `count` arrays, at the point itself.
    pub fn values(&mut self, count: usize) -> Vec<Slot> {
        (0..count).map(|_| self.value()).collect()
    }

    /// An array's value at so many points along an axis.
    pub fn read(&mut self, input: Input, axis: usize, distance: isize) -> Slot {
        self.slot(Origin::Read(input, array::from_fn(|each| if each == axis { distance } else { 0 })))
    }

    /// The next constant.
    pub fn constant(&mut self) -> Slot {
        self.constants += 1;
        self.slot(Origin::Constant(self.constants - 1))
    }

    /// The next `count` constants.
    pub fn constants(&mut self, count: usize) -> Vec<Slot> {
        (0..count).map(|_| self.constant()).collect()
    }

    /// A number that never changes.
    pub fn literal(&mut self, value: f64) -> Slot {
        self.slot(Origin::Literal(value))
    }

    /// The results of an operator, whose arguments are these lists, one after another.
    pub fn call(&mut self, operator: Operator, arguments: &[&[Slot]]) -> Vec<Slot> {
        let arguments = arguments.concat();
        let is_same = |call: &&Call| call.arguments == arguments && call.operator.name() == operator.name();
        if let Some(earlier) = self.calls.iter().find(is_same) {
            return earlier.results.clone();
        }
        let [argument_count, result_count] = operator.arity();
        assert_eq!(arguments.len(), argument_count, "the arguments of {}", operator.name());
        let results = Vec::from_iter((0..result_count).map(|n| Slot(self.origins.len() + n)));
        self.origins.extend(results.iter().map(|_| Origin::Result));
        self.calls.push(Call { operator, arguments, results: results.clone() });
        results
    }

    /// The one result of an operator.
    pub fn scalar(&mut self, operator: Operator, arguments: &[&[Slot]]) -> Slot {
        self.call(operator, arguments)[0]
    }

    fn slot(&mut self, origin: Origin) -> Slot {
        Slot(self.origins.iter().position(|known| *known == origin).unwrap_or_else(|| {
            self.origins.push(origin);
            self.origins.len() - 1
        }))
    }

    /// Each read, in the order of the slots.
    pub fn reads(&self) -> impl Iterator<Item = (Input, [isize; 3])> {
        self.origins.iter().filter_map(|origin| match *origin {
            Origin::Read(input, offset) => Some((input, offset)),
            _ => None,
        })
    }

    /// The whole pass as one listing, which uses `READ(number, input)`, `CONSTANT(number)` and `WRITE(number, value)`.
    pub fn listing(&self) -> Listing {
        Listing::record(|| {
            let mut reads = 0..;
            let mut values = Vec::from_iter(self.origins.iter().map(|origin| match *origin {
                Origin::Read(Input(input), _) => {
                    Expr::input(format!("READ({}, {input})", reads.next().unwrap_or(0)))
                }
                Origin::Constant(number) => Expr::input(format!("CONSTANT({number})")),
                Origin::Literal(value) => value.into(),
                Origin::Result => 0.0.into(),
            }));
            for Call { operator, arguments, results } in &self.calls {
                let computed = operator.apply(arguments.iter().map(|slot| values[slot.0]).collect());
                results.iter().zip(computed).for_each(|(slot, value)| values[slot.0] = value);
            }
            let outputs = self.outputs.iter().enumerate();
            outputs.map(|(number, slot)| (format!("WRITE({number}, {{}})"), values[slot.0])).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SUM: Operator = Operator::new("sum", |arguments, _| vec![arguments.one() + arguments.one()]);

    #[test]
    fn equal_calls_are_made_once_and_unused_ones_never() {
        let pass = Pass::record("test", |pass| {
            let values = pass.values(2);
            let [first, second] = [(); 2].map(|()| pass.scalar(SUM, &[&values]));
            pass.scalar(SUM, &[&[first, values[0]]]);
            vec![pass.scalar(SUM, &[&[first, second]])]
        });
        assert_eq!(pass.calls.len(), 2);
        assert_eq!(pass.calls[1].arguments, [pass.calls[0].results[0]; 2]);
    }
}
