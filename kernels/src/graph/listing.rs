//! Turns a graph into straight-line statements, and prints them.

use std::collections::HashMap;

use super::expr::{Expr, Node, in_fresh_graph};

/// The width of the numbers in printed code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// `float`.
    F32,
    /// `double`.
    F64,
}

/// What to print.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Rust over the lanes of `gridgraft-simd`. A token named `simd` must be in scope.
    Rust,
    /// CUDA C++.
    Cuda,
}

impl Language {
    /// The name of the number type.
    pub fn real(self, precision: Precision) -> &'static str {
        match (self, precision) {
            (Self::Rust, Precision::F32) => "F32::<S>",
            (Self::Rust, Precision::F64) => "F64::<S>",
            (Self::Cuda, Precision::F32) => "float",
            (Self::Cuda, Precision::F64) => "double",
        }
    }
}

/// One statement. Operands are the numbers of earlier statements.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Statement {
    Constant(f64),
    Input(String),
    Neg(usize),
    /// Holds the operator, and the method that stands for it in Rust.
    Binary(&'static str, &'static str, usize, usize),
    MulAdd(usize, usize, usize),
    Select(usize, usize, usize),
    Call(&'static str, usize),
    /// Holds the statement's text, with `{}` for the value.
    Output(String, usize),
}

/// The statements that compute some outputs, and nothing else.
#[derive(Clone, Debug)]
pub struct Listing(Vec<Statement>);

impl Listing {
    /// Records `equations`. Each output comes with the text that stores it, with `{}` for the value.
    ///
    /// A value is computed just before its first use, which keeps few of them live.
    pub fn record(equations: impl FnOnce() -> Vec<(String, Expr)>) -> Self {
        in_fresh_graph(|| {
            let outputs = equations();
            let mut scheduler = Scheduler::default();
            outputs.iter().for_each(|&(_, value)| scheduler.note_use(value, false));
            for (store, value) in outputs {
                let value = scheduler.emit(value);
                scheduler.push(Statement::Output(store, value));
            }
            Self(scheduler.statements)
        })
    }

    /// The statements, in order.
    pub fn statements(&self) -> &[Statement] {
        &self.0
    }

    /// Whether some output needs the input that is read by `text`.
    pub fn reads(&self, text: &str) -> bool {
        self.0.iter().any(|statement| matches!(statement, Statement::Input(input) if input == text))
    }

    /// The statements, one on each line.
    pub fn print(&self, language: Language, precision: Precision) -> String {
        self.0
            .iter()
            .enumerate()
            .map(|(number, statement)| statement.line(number, language, precision))
            .collect()
    }

    /// The statements in CUDA, as declarations and then assignments. So an output's text may end a scope, or be a label.
    pub fn print_unscoped(&self, precision: Precision) -> [String; 2] {
        let (mut declarations, mut assignments) = (String::new(), String::new());
        for (number, statement) in self.0.iter().enumerate() {
            match statement {
                Statement::Constant(_) => declarations += &statement.line(number, Language::Cuda, precision),
                Statement::Output(..) => assignments += &statement.line(number, Language::Cuda, precision),
                _ => {
                    let is_mask = matches!(statement, Statement::Binary("<", ..));
                    let kind = if is_mask { "bool" } else { Language::Cuda.real(precision) };
                    declarations += &format!("    {kind} t{number};\n");
                    assignments += &format!("    t{number} = {};\n", statement.cuda(precision));
                }
            }
        }
        [declarations, assignments]
    }
}

impl Statement {
    fn line(&self, number: usize, language: Language, precision: Precision) -> String {
        match (self, language) {
            (Self::Output(store, value), _) => {
                format!("    {};\n", store.replace("{}", &format!("t{value}")))
            }
            // clippy follows each `let` to its initial value, which takes exponential time in a graph.
            (_, Language::Rust) => format!("    let t{number}; t{number} = {};\n", self.rust(precision)),
            (_, Language::Cuda) => format!("    const auto t{number} = {};\n", self.cuda(precision)),
        }
    }

    fn rust(&self, precision: Precision) -> String {
        let real = Language::Rust.real(precision);
        match self {
            Self::Constant(value) => format!("{real}::splat(simd, {value:?})"),
            Self::Input(text) | Self::Output(text, _) => text.clone(),
            Self::Neg(a) => format!("t{a}.neg()"),
            Self::Binary(_, method, a, b) => format!("t{a}.{method}(t{b})"),
            Self::MulAdd(a, b, c) => format!("t{a}.mul_add(t{b}, t{c})"),
            Self::Select(mask, a, b) => format!("{real}::select(t{mask}, t{a}, t{b})"),
            Self::Call(name, a) => format!("t{a}.{name}()"),
        }
    }

    fn cuda(&self, precision: Precision) -> String {
        let f = if precision == Precision::F32 { "f" } else { "" };
        match self {
            Self::Constant(value) => format!("{value:?}{f}"),
            Self::Input(text) | Self::Output(text, _) => text.clone(),
            Self::Neg(a) => format!("-t{a}"),
            Self::Binary(operator, _, a, b) => format!("t{a} {operator} t{b}"),
            Self::MulAdd(a, b, c) => format!("fma{f}(t{a}, t{b}, t{c})"),
            Self::Select(mask, a, b) => format!("t{mask} ? t{a} : t{b}"),
            Self::Call("normaliser", a) => {
                format!("__hiloint2double(0x7fd00000 - (__double2hiint(t{a}) & 0x7ff00000), 0)")
            }
            Self::Call(name, a) => format!("{name}{f}(t{a})"),
        }
    }
}

#[derive(Default)]
struct Scheduler {
    /// Whether only sums use a value.
    only_summed: HashMap<Expr, bool>,
    emitted: HashMap<Expr, usize>,
    statements: Vec<Statement>,
}

impl Scheduler {
    /// Notes one use of `value`. A minus sign is free, so it counts towards what it negates.
    fn note_use(&mut self, value: Expr, in_sum: bool) {
        let value = value.unsigned().1;
        if let Some(only_summed) = self.only_summed.get_mut(&value) {
            *only_summed &= in_sum;
            return;
        }
        self.only_summed.insert(value, in_sum);
        let node = value.node();
        node.operands().into_iter().for_each(|operand| self.note_use(operand, matches!(node, Node::Add(..))));
    }

    fn push(&mut self, statement: Statement) -> usize {
        self.statements.push(statement);
        self.statements.len() - 1
    }

    fn emit(&mut self, value: Expr) -> usize {
        if let Some(&number) = self.emitted.get(&value) {
            return number;
        }
        let statement = match value.node() {
            Node::Constant(bits) => Statement::Constant(f64::from_bits(bits)),
            Node::Input(text) => Statement::Input(text),
            Node::Neg(a) => Statement::Neg(self.emit(a)),
            Node::Add(a, b) => self.addition(a, b),
            Node::Mul(a, b) => Statement::Binary("*", "mul", self.emit(a), self.emit(b)),
            Node::Div(a, b) => Statement::Binary("/", "div", self.emit(a), self.emit(b)),
            Node::Less(a, b) => Statement::Binary("<", "less", self.emit(a), self.emit(b)),
            Node::Select(mask, a, b) => Statement::Select(self.emit(mask), self.emit(a), self.emit(b)),
            Node::Call(name, a) => Statement::Call(name, self.emit(a)),
        };
        let number = self.push(statement);
        self.emitted.insert(value, number);
        number
    }

    /// Fuses a product into the sum, unless it has to be worked out anyway. Sharing it among several
    /// sums would save no instruction, and would take a register.
    fn addition(&mut self, a: Expr, b: Expr) -> Statement {
        for (term, rest) in [(b, a), (a, b)] {
            let (negated, product) = term.unsigned();
            if let Node::Mul(x, y) = product.node()
                && self.only_summed[&product]
                && !self.emitted.contains_key(&product)
            {
                let rest = self.emit(rest);
                let (x, y) = (self.emit(x), self.emit(y));
                let x = if negated { self.push(Statement::Neg(x)) } else { x };
                return Statement::MulAdd(x, y, rest);
            }
        }
        Statement::Binary("+", "add", self.emit(a), self.emit(b))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The numbers of multiplications and of fused multiply-adds that give these outputs.
    fn products(outputs: impl FnOnce([Expr; 4]) -> [Expr; 2]) -> [usize; 2] {
        let outputs = || outputs(["a", "b", "c", "d"].map(Expr::input)).map(|value| ("{}".into(), value));
        let text = Listing::record(|| outputs().into()).print(Language::Cuda, Precision::F64);
        [" * ", "fma("].map(|operation| text.matches(operation).count())
    }

    #[test]
    fn a_product_is_fused_into_each_sum_unless_it_is_needed_alone() {
        assert_eq!(products(|[a, b, c, d]| [a * b + c, d - a * b]), [0, 2]);
        assert_eq!(products(|[a, b, c, _]| [a * b + c, a * b]), [1, 0]);
        assert_eq!(products(|[a, b, c, d]| [a * b + c, a * b * d]), [2, 0]);
    }
}
