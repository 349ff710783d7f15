//! Checks an expression's types and compiles it, in one pass.

mod functions;
mod token;

pub use token::is_name;

use super::scope::{Compiled, Scope};
use super::written::File;
use super::{Sort, Value};
use tickgate_core::query::{Binary, Instruction, Register};
use token::{Literal, Token};

const MAX_DEPTH: usize = 32;
/// The operators between two values, from those that bind least.
const LEVELS: [&[&str]; 6] =
    [&["or"], &["and"], &["<", "<=", ">", ">=", "==", "!="], &["+", "-"], &["*", "/"], &["^"]];
const COMPARISONS: usize = 2;
const POWERS: usize = 5;

struct Parser<'p, 'r> {
    file: &'p File<'p>,
    scope: &'p mut Scope<'r>,
    /// The next is last.
    tokens: Vec<(Token<'p>, &'p str)>,
    depth: usize,
}

pub fn compile(text: &str, file: &File, scope: &mut Scope) -> Compiled<Value> {
    let mut tokens = token::tokens(text, |name| file.literal(name))?;
    tokens.reverse();
    let mut parser = Parser { file, scope, tokens, depth: 0 };
    let value = parser.expression(0)?;
    parser.expect(Token::End, "an operator")?;
    Ok(value)
}

impl Sort {
    fn words(self) -> &'static str {
        match self {
            Self::Number | Self::Count => "a number",
            Self::Condition => "a condition",
            Self::TimeOfDay => "a time of day",
        }
    }
}

impl Value {
    /// Its register, if it is what `user` needs.
    pub fn of(self, sort: Sort, user: &str) -> Compiled<Register> {
        let (wanted, got) = (sort.words(), self.sort.words());
        (wanted == got)
            .then_some(self.register)
            .ok_or_else(|| format!("{user} needs {wanted}, and this is {got}"))
    }
}

fn number(register: Register) -> Value {
    Value { register, sort: Sort::Number }
}

fn condition(register: Register) -> Value {
    Value { register, sort: Sort::Condition }
}

impl<'p> Parser<'p, '_> {
    fn peek(&self) -> (Token<'p>, &'p str) {
        self.tokens.last().copied().unwrap_or((Token::End, "its end"))
    }

    fn eat(&mut self, token: Token) -> bool {
        self.tokens.pop_if(|next| next.0 == token).is_some()
    }

    fn expect(&mut self, token: Token, what: &str) -> Compiled<()> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(format!("{what} must come before {}", self.peek().1))
        }
    }

    /// One whose operators bind at least as much as `least_level`.
    fn expression(&mut self, least_level: usize) -> Compiled<Value> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("it is nested over {MAX_DEPTH} deep"));
        }
        let mut left = self.operand()?;
        while let (Token::Mark(mark), _) = self.peek()
            && let Some(level) =
                (least_level..LEVELS.len()).find(|level| LEVELS[*level].contains(&mark))
        {
            self.tokens.pop();
            let right = self.expression(if level == POWERS { level } else { level + 1 })?;
            left = self.combine(mark, left, right)?;
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Compiled<Value> {
        let (token, text) = self.peek();
        self.tokens.pop();
        match token {
            Token::Literal(literal) => {
                let (value, sort) = match literal {
                    Literal::Number(value) => (value, Sort::Number),
                    Literal::DurationNs(ns) => (ns as f64 / 1e9, Sort::Number),
                    Literal::TimeOfDayNs(ns) => (ns as f64 / 1e9, Sort::TimeOfDay),
                };
                if matches!(literal, Literal::DurationNs(_)) {
                    self.file.doubt_seconds(text, value);
                }
                Ok(Value { register: self.scope.constant(value)?, sort })
            }
            Token::Name(name) if self.eat(Token::Mark("(")) => {
                let value = self.call(name)?;
                self.expect(Token::Mark(")"), &format!("the ) of {name}")).map(|()| value)
            }
            Token::Name(name) => match (self.scope.find(name), name) {
                (Some(value), _) => Ok(value),
                (None, "elapsed") => {
                    self.scope.emit(1, |to| Instruction::Elapsed { to }).map(number)
                }
                (None, "trading_days") => {
                    self.scope.emit(1, |to| Instruction::TradingDays { to }).map(number)
                }
                (None, "time_of_day") => {
                    let register = self.scope.emit(1, |to| Instruction::TimeOfDay { to })?;
                    Ok(Value { register, sort: Sort::TimeOfDay })
                }
                (None, "ts") => {
                    Err("ts is no number: use time_of_day or elapsed, or a source's dates"
                        .to_owned())
                }
                (None, "symbol") => {
                    Err("symbol is no number: choose symbols in a source".to_owned())
                }
                (None, _) => Err(self.scope.unknown(name)),
            },
            Token::Mark("(") => {
                let value = self.expression(0)?;
                self.expect(Token::Mark(")"), "a )").map(|()| value)
            }
            Token::Mark("-") => {
                let value = self.expression(POWERS)?.of(Sort::Number, "-")?;
                let zero = self.scope.constant(0.0)?;
                self.scope.binary(Binary::Subtract, zero, value).map(number)
            }
            Token::Mark("not") => {
                let value = self.expression(COMPARISONS)?.of(Sort::Condition, "not")?;
                self.negate(value)
            }
            Token::Mark(_) | Token::End => Err(format!("a value must come before {text}")),
        }
    }

    fn negate(&mut self, truth: Register) -> Compiled<Value> {
        let one = self.scope.constant(1.0)?;
        self.scope.binary(Binary::Subtract, one, truth).map(condition)
    }

    fn combine(&mut self, mark: &str, left: Value, right: Value) -> Compiled<Value> {
        let compared = if left.sort == Sort::TimeOfDay { left.sort } else { Sort::Number };
        let (op, takes, gives) = match mark {
            "or" => (Binary::Or, Sort::Condition, Sort::Condition),
            "and" => (Binary::And, Sort::Condition, Sort::Condition),
            "<" | ">" => (Binary::Below, compared, Sort::Condition),
            "<=" | ">=" => (Binary::AtMost, compared, Sort::Condition),
            "==" | "!=" => (Binary::Equal, left.sort, Sort::Condition),
            "+" => (Binary::Add, Sort::Number, Sort::Number),
            "-" => (Binary::Subtract, compared, Sort::Number),
            "*" => (Binary::Multiply, Sort::Number, Sort::Number),
            "/" => (Binary::Divide, Sort::Number, Sort::Number),
            _ => (Binary::Power, Sort::Number, Sort::Number),
        };
        let (a, b) = (left.of(takes, mark)?, right.of(takes, mark)?);
        let (a, b) = if mark.starts_with('>') { (b, a) } else { (a, b) };
        let register = self.scope.binary(op, a, b)?;
        if mark == "!=" { self.negate(register) } else { Ok(Value { register, sort: gives }) }
    }
}
