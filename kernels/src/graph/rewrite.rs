//! Rearranges recorded equations for a printer, so that they can be written for a reader.

use std::collections::HashMap;

use super::expr::{Expr, Node};

/// Splits expressions that are affine in a set of inputs.
///
/// This lets a printer cut one equation into passes that each fit the registers.
pub struct Split {
    parts: HashMap<Expr, (Expr, Expr)>,
}

impl Split {
    /// Prepares to separate the terms that contain one of `inputs`.
    pub fn by(inputs: impl IntoIterator<Item = Expr>) -> Self {
        Self { parts: inputs.into_iter().map(|input| (input, (input, 0.0.into()))).collect() }
    }

    /// The part of `whole` that is linear in the inputs, and the rest.
    ///
    /// # Panics
    /// If `whole` is not affine in the inputs.
    pub fn parts(&mut self, whole: Expr) -> (Expr, Expr) {
        if let Some(&parts) = self.parts.get(&whole) {
            return parts;
        }
        let (node, zero) = (whole.node(), Expr::from(0.0));
        let operands: Vec<_> = node.operands().into_iter().map(|operand| self.parts(operand)).collect();
        let parts = match (node, &operands[..]) {
            _ if operands.iter().all(|&(linear, _)| linear == zero) => (zero, whole),
            (Node::Neg(_), &[a]) => (-a.0, -a.1),
            (Node::Add(..), &[a, b]) => (a.0 + b.0, a.1 + b.1),
            (Node::Mul(..), &[a, b]) if a.0 == zero || b.0 == zero => (a.0 * b.1 + a.1 * b.0, a.1 * b.1),
            (Node::Div(..), &[a, b]) if b.0 == zero => (a.0 / b.1, a.1 / b.1),
            (node, _) => panic!("{node:?} is not affine in the chosen inputs"),
        };
        self.parts.insert(whole, parts);
        parts
    }
}

/// Replaces some inputs of expressions by other values.
pub struct Substitution(HashMap<Expr, Expr>);

impl Substitution {
    /// Prepares to replace the first of each pair by the second.
    pub fn of(pairs: impl IntoIterator<Item = (Expr, Expr)>) -> Self {
        Self(pairs.into_iter().collect())
    }

    /// `whole`, with the replacements made.
    pub fn apply(&mut self, whole: Expr) -> Expr {
        if let Some(&known) = self.0.get(&whole) {
            return known;
        }
        let result = Expr::new(match whole.node() {
            leaf @ (Node::Constant(_) | Node::Input(_)) => leaf,
            Node::Neg(a) => Node::Neg(self.apply(a)),
            Node::Add(a, b) => Node::Add(self.apply(a), self.apply(b)),
            Node::Mul(a, b) => Node::Mul(self.apply(a), self.apply(b)),
            Node::Div(a, b) => Node::Div(self.apply(a), self.apply(b)),
            Node::Less(a, b) => Node::Less(self.apply(a), self.apply(b)),
            Node::Select(mask, a, b) => Node::Select(self.apply(mask), self.apply(a), self.apply(b)),
            Node::Call(name, a) => Node::Call(name, self.apply(a)),
        });
        self.0.insert(whole, result);
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separates_the_linear_terms() {
        let [x, a, b] = ["x", "a", "b"].map(Expr::input);
        assert_eq!(Split::by([x]).parts(a * (b - x) + a.exp()), (-(a * x), a * b + a.exp()));
    }

    #[test]
    #[should_panic(expected = "not affine")]
    fn refuses_a_square() {
        let x = Expr::input("x");
        Split::by([x]).parts(x * x);
    }
}
