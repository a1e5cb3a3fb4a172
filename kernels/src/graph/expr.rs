//! A number that records the arithmetic done to it.
//!
//! Equal subexpressions are shared, constants are folded, and signs move outwards so that `a * -b`
//! shares `a * b`. Nothing is reassociated: the printed code rounds as the equation is written.

use std::cell::RefCell;
use std::collections::HashMap;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

/// A real value in the recording under way. It means nothing once that recording has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expr(usize);

/// The result of a comparison. Any comparison with a NaN is false.
#[derive(Clone, Copy, Debug)]
pub struct Mask(Expr);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Constant(u64),
    /// Holds the text that reads the value in the printed code.
    Input(String),
    Neg(Expr),
    Add(Expr, Expr),
    Mul(Expr, Expr),
    Div(Expr, Expr),
    Less(Expr, Expr),
    Select(Expr, Expr, Expr),
    /// Holds the name of the function in C's `math.h`.
    Call(&'static str, Expr),
}

impl Node {
    pub(super) fn operands(&self) -> Vec<Expr> {
        match *self {
            Self::Constant(_) | Self::Input(_) => vec![],
            Self::Neg(a) | Self::Call(_, a) => vec![a],
            Self::Add(a, b) | Self::Mul(a, b) | Self::Div(a, b) | Self::Less(a, b) => vec![a, b],
            Self::Select(mask, a, b) => vec![mask, a, b],
        }
    }
}

#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    known: HashMap<Node, Expr>,
}

thread_local!(static GRAPH: RefCell<Graph> = RefCell::default());

/// Runs `work` on an empty graph, so that what it prints does not depend on earlier recordings.
pub(super) fn in_fresh_graph<T>(work: impl FnOnce() -> T) -> T {
    let outer = GRAPH.take();
    let result = work();
    GRAPH.set(outer);
    result
}

impl Expr {
    pub(super) fn new(node: Node) -> Self {
        GRAPH.with_borrow_mut(|Graph { nodes, known }| {
            *known.entry(node).or_insert_with_key(|node| {
                nodes.push(node.clone());
                Self(nodes.len() - 1)
            })
        })
    }

    pub(super) fn node(self) -> Node {
        GRAPH.with_borrow(|graph| graph.nodes[self.0].clone())
    }

    /// A value that the printed code reads by evaluating `text`.
    pub fn input(text: impl Into<String>) -> Self {
        Self::new(Node::Input(text.into()))
    }

    /// The value, if it is known while recording.
    pub fn constant(self) -> Option<f64> {
        match self.node() {
            Node::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Takes off a leading minus, and says whether there was one.
    pub(super) fn unsigned(self) -> (bool, Self) {
        match (self.node(), self.constant()) {
            (Node::Neg(inner), _) => (true, inner),
            (_, Some(value)) if value < 0.0 => (true, Self::from(-value)),
            _ => (false, self),
        }
    }

    fn negated_if(self, negate: bool) -> Self {
        if negate { -self } else { self }
    }

    fn plus(self, other: Self) -> Self {
        match (self.constant(), other.constant(), self.node(), other.node()) {
            (Some(a), Some(b), ..) => Self::from(a + b),
            (Some(0.0), ..) => other,
            (_, Some(0.0), ..) => self,
            (.., Node::Neg(a), Node::Neg(b)) => -(a + b),
            _ => Self::new(Node::Add(self.min(other), self.max(other))),
        }
    }

    fn times(self, other: Self) -> Self {
        let ((minus_a, a), (minus_b, b)) = (self.unsigned(), other.unsigned());
        let product = match (a.constant(), b.constant()) {
            (Some(a), Some(b)) => Self::from(a * b),
            (Some(0.0), _) | (_, Some(1.0)) => a,
            (_, Some(0.0)) | (Some(1.0), _) => b,
            _ => Self::new(Node::Mul(a.min(b), a.max(b))),
        };
        product.negated_if(minus_a != minus_b)
    }

    fn minus(self, other: Self) -> Self {
        self + -other
    }

    fn over(self, other: Self) -> Self {
        let ((minus_a, a), (minus_b, b)) = (self.unsigned(), other.unsigned());
        let quotient = match (a.constant(), b.constant()) {
            (Some(0.0), _) => a,
            (_, Some(b)) => a * (1.0 / b),
            _ => Self::new(Node::Div(a, b)),
        };
        quotient.negated_if(minus_a != minus_b)
    }

    /// `self * self`.
    pub fn squared(self) -> Self {
        self * self
    }

    /// Whether `self < other`.
    pub fn below(self, other: impl Into<Self>) -> Mask {
        let other = other.into();
        Mask(match (self.constant(), other.constant()) {
            (Some(a), Some(b)) => Self::from(f64::from(a < b)),
            _ => Self::new(Node::Less(self, other)),
        })
    }

    /// Whether `self > other`.
    pub fn above(self, other: impl Into<Self>) -> Mask {
        other.into().below(self)
    }

    /// The larger of the two. A NaN in `self` stays.
    pub fn at_least(self, floor: impl Into<Self>) -> Self {
        let floor = floor.into();
        self.below(floor).select(floor, self)
    }

    /// The smaller of the two. A NaN in `self` stays.
    pub fn at_most(self, ceiling: impl Into<Self>) -> Self {
        let ceiling = ceiling.into();
        self.above(ceiling).select(ceiling, self)
    }
}

macro_rules! calls {
    ($($(#[$doc:meta])* $method:ident => $name:literal,)*) => {
        impl Expr {$(
            $(#[$doc])*
            pub fn $method(self) -> Self {
                Self::new(Node::Call($name, self))
            }
        )*}
    };
}

calls! {
    /// The absolute value.
    abs => "fabs",
    /// The square root.
    sqrt => "sqrt",
    /// The reciprocal of the cube root.
    rcbrt => "rcbrt",
    /// A power of two that takes a positive number to between ½ and 1. It rescales with no rounding and no division.
    normaliser => "normaliser",
    /// The exponential.
    exp => "exp",
    /// The natural logarithm.
    ln => "log",
    /// The arc tangent.
    atan => "atan",
}

impl Mask {
    /// `yes` where the comparison holds, and `no` elsewhere. Both are evaluated.
    pub fn select(self, yes: impl Into<Expr>, no: impl Into<Expr>) -> Expr {
        let (yes, no) = (yes.into(), no.into());
        match self.0.constant() {
            Some(0.0) => no,
            Some(_) => yes,
            None if yes == no => yes,
            None => Expr::new(Node::Select(self.0, yes, no)),
        }
    }
}

impl From<f64> for Expr {
    fn from(value: f64) -> Self {
        assert!(value.is_finite(), "a constant of {value} cannot be printed");
        // Adding zero turns -0 into +0.
        Self::new(Node::Constant((value + 0.0).to_bits()))
    }
}

impl Neg for Expr {
    type Output = Self;

    fn neg(self) -> Self {
        match (self.node(), self.constant()) {
            (_, Some(value)) => Self::from(-value),
            (Node::Neg(inner), _) => inner,
            _ => Self::new(Node::Neg(self)),
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident => $rule:ident,)*) => {$(
        impl<T: Into<Expr>> $trait<T> for Expr {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                self.$rule(other.into())
            }
        }

        impl $trait<Expr> for f64 {
            type Output = Expr;

            fn $method(self, other: Expr) -> Expr {
                Expr::from(self).$rule(other)
            }
        }
    )*};
}

operators! {
    Add add => plus,
    Sub sub => minus,
    Mul mul => times,
    Div div => over,
}

impl AddAssign for Expr {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Expr {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Expr {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::from(0.0), Self::plus)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_subexpressions_are_shared_whatever_their_order_and_sign() {
        let [a, b] = ["a", "b"].map(Expr::input);
        assert_eq!(a * b, b * a);
        assert_eq!(-a * b, -(b * a));
        assert_eq!(-a - b, -(b + a));
        assert_ne!(a - b, b - a);
    }

    #[test]
    fn constants_fold() {
        let a = Expr::input("a");
        assert_eq!(a * 1.0 + 0.0 * a.exp(), a);
        assert_eq!((Expr::from(3.0) / 4.0 - 1.0).constant(), Some(-0.25));
        assert_eq!(Expr::from(1.0).below(2.0).select(a, 5.0), a);
    }
}
